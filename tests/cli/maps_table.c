/* --maps, on a process that mapped known things. */
#include <sys/mman.h>
#include <unistd.h>

#include "support/staging.h"

static void map_a_file_twice(void)
{
    const int fd = create_filled("mapped", 8 * MIB);
    char *const first = mmap(NULL, 2 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
    target_needs(first != MAP_FAILED &&
                 mmap(NULL, 4 * MIB, PROT_READ, MAP_SHARED, fd, 4 * MIB) != MAP_FAILED);
    memset(first, 1, 2 * MIB);
    touch_memory(48 * MIB);
}

Test(maps_table, one_row_a_file_largest_first_and_the_total_is_their_sum)
{
    json_t *const report = REPORT("--maps", decimal(start_target(map_a_file_twice)));
    json_t *const file = row_with(report, "maps", "name", scratch_path("mapped"));
    EXPECT_TEXT(file, "kind", "file");
    EXPECT_INTEGER(file, "regions", 2);
    EXPECT_INTEGER(file, "virtual_bytes", 6 * MIB);
    cr_assert_geq(integer_at(file, "dirty_bytes"), 2 * MIB);
    cr_assert_geq(integer_at(report, "maps_total.dirty_bytes"), 50 * MIB);

    const char *const columns[] = {"regions", "virtual_bytes", "rss_bytes", "dirty_bytes"};
    for (size_t i = 0; i < sizeof columns / sizeof *columns; i++) {
        int64_t sum = 0;
        for (size_t row = 0; row < count_at(report, "maps"); row++)
            sum += integer_at(report, format("maps.%zu.%s", row, columns[i]));
        EXPECT_INTEGER(json_at(report, "maps_total"), columns[i], sum);
    }
    for (size_t row = 1; row < count_at(report, "maps"); row++)
        cr_assert_geq(integer_at(report, format("maps.%zu.rss_bytes", row - 1)),
                      integer_at(report, format("maps.%zu.rss_bytes", row)));
}
