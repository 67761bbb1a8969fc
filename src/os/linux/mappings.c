/* smaps and smaps_rollup. Reading either walks the target's page tables, and stalls it meanwhile.
 */
#include <stdio.h>

#include "index.h"
#include "os/linux/files.h"
#include "units.h"

enum rollup_line { RSS, PSS, PRIVATE_CLEAN, PRIVATE_DIRTY, TRANSPARENT_HUGE, ROLLUP_LINES };

static bool add_rollup_line(void *context, struct span line)
{
    static const char *const keys[ROLLUP_LINES] = {
        "Rss:", "Pss:", "Private_Clean:", "Private_Dirty:", "AnonHugePages:"};
    for (size_t i = 0; i < ROLLUP_LINES; i++)
        if (span_take_prefix(&line, keys[i]))
            accumulate((struct value *)context + i, span_number(line, KIB));
    return true;
}

enum state read_rollup(struct os_process *process, struct snapshot *snapshot)
{
    struct value sums[ROLLUP_LINES] = {0};
    struct span text;
    enum state state = read_file(process->live_dir, "smaps_rollup", &text);
    for (struct span line; span_take_line(&text, &line);)
        add_rollup_line(sums, line);
    if (state == UNSUPPORTED) /* before Linux 4.14 */
        state = read_lines(process->live_dir, "smaps", add_rollup_line, sums);
    if (state != PRESENT)
        return state;
    snapshot->values[MEMORY_COUNTED_RSS] = sums[RSS];
    snapshot->values[MEMORY_PSS] = sums[PSS];
    snapshot->values[MEMORY_USS] = sum_of(sums[PRIVATE_CLEAN], sums[PRIVATE_DIRTY]);
    snapshot->values[MEMORY_TRANSPARENT_HUGE] = sums[TRANSPARENT_HUGE];
    return PRESENT;
}

/* A row whose name can be settled only by asking about one of its regions. */
struct doubt {
    struct doubt *next;
    struct value *row;
    uint64_t start, end, inode;
};

struct map_scan {
    struct snapshot *snapshot;
    struct index rows;
    /* Of the region whose lines are being read, or NULL. */
    struct value *row;
    struct doubt *doubts;
};

static const char *kind_of_name(struct span name)
{
    static const struct {
        const char *prefix, *kind;
    } kinds[] = {
        {"[heap]", "heap"},
        {"[stack", "stack"},
        {"[anon_shmem:", "shared"},
        {"[anon", "anonymous"},
        {"/anon_hugepage (deleted)", "anonymous"},
        {"/dev/zero (deleted)", "shared"},
        {"/SYSV", "shared"},
        {"/memfd:", "shared"},
        {"/dev/shm/", "shared"},
        {"/[aio]", "kernel"},
        {"/", "file"},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (span_starts(name, kinds[i].prefix))
            return kinds[i].kind;
    return "kernel";
}

static struct value *add_row(struct map_scan *scan, struct span name, struct doubt region)
{
    struct value *const row = table_add_row(scan->snapshot, TABLE_MAPS);
    const char *const kind = kind_of_name(name);
    const bool is_file = strcmp(kind, "file") == 0 || span_starts(name, "/dev/shm/");
    if (span_is(name, "/dev/zero (deleted)"))
        name = span_of("[shared]");
    if (!is_file)
        span_take_suffix(&name, " (deleted)");
    row[MAP_KIND] = text_value(kind);
    row[MAP_NAME] = snapshot_text(scan->snapshot, name);
    row[MAP_DELETED] = is_file ? integer_value(false) : absent(NONE);
    if (is_file && (span_contains(name, " (deleted)") || span_contains(name, "\\012"))) {
        region.next = scan->doubts;
        region.row = row;
        scan->doubts =
            memcpy(arena_allocate(scan->rows.arena, sizeof region), &region, sizeof region);
    }
    return row;
}

/* START-END PERMISSIONS OFFSET DEVICE INODE NAME */
static void start_region(struct map_scan *scan, struct span line)
{
    struct doubt region = {0};
    struct span range = span_take_word(&line);
    scan->row = NULL;
    if (!span_unsigned(span_take_until(&range, '-'), 16, &region.start) ||
        !span_unsigned(range, 16, &region.end) || region.end < region.start)
        return;
    for (int i = 0; i < 3; i++)
        span_take_word(&line);
    span_unsigned(span_take_word(&line), 10, &region.inode);
    while (span_take_prefix(&line, " "))
        continue;
    /* That page is the kernel's, and no part of the process's virtual size. */
    if (span_is(line, "[vsyscall]"))
        return;
    const struct span name = line.length > 0 ? line : span_of("[anonymous]");
    void **const slot = index_slot(&scan->rows, name);
    if (*slot == NULL)
        *slot = add_row(scan, name, region);
    scan->row = *slot;
    accumulate(&scan->row[MAP_REGIONS], integer_value(1));
    accumulate(&scan->row[MAP_VIRTUAL], unsigned_value(region.end - region.start));
}

static bool visit_line(void *context, struct span line)
{
#define KEY(text, column) \
    { \
        text, sizeof(text) - 1, column \
    }
    static const struct {
        const char *key;
        size_t length, column;
    } figures[] = {
        KEY("Rss:", MAP_RSS),
        KEY("Pss:", MAP_PSS),
        KEY("Swap:", MAP_SWAP),
        KEY("Shared_Dirty:", MAP_DIRTY),
        KEY("Private_Dirty:", MAP_DIRTY),
        KEY("Shared_Hugetlb:", MAP_RESERVED_HUGE),
        KEY("Private_Hugetlb:", MAP_RESERVED_HUGE),
    };
    struct map_scan *const scan = context;
    if (line.length == 0)
        return true;
    const char first = line.at[0];
    if (first < 'A' || first > 'Z') {
        start_region(scan, line);
        return true;
    }
    if (scan->row == NULL || (first != 'R' && first != 'P' && first != 'S'))
        return true;
    /* The place of the colon rules out nearly every other line without a comparison. */
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        if (line.length > figures[i].length && line.at[figures[i].length - 1] == ':' &&
            span_take_prefix(&line, figures[i].key)) {
            accumulate(&scan->row[figures[i].column], span_number(line, KIB));
            break;
        }
    return true;
}

/* smaps prints a newline as \012, which is also how it prints those four characters. */
static void settle_name(const struct os_process *process, struct snapshot *snapshot,
                        const struct doubt *doubt)
{
    char link[ID_PATH_BYTES];
    snprintf(link, sizeof link, "map_files/%llx-%llx", (unsigned long long)doubt->start,
             (unsigned long long)doubt->end);
    struct span name = span_of(doubt->row[MAP_NAME].text);
    struct span exact;
    if (span_contains(name, "\\012") && read_link(process->dir, link, &exact) == PRESENT)
        name = exact;
    /* Only root may follow that link; without it, the path alone must tell. */
    struct file_facts facts = {.links = 1, .inode = doubt->inode};
    cached_facts(process->dir, link, &facts);
    doubt->row[MAP_DELETED] = integer_value(take_deleted_mark(process, &name, &facts));
    doubt->row[MAP_NAME] = snapshot_text(snapshot, name);
}

enum state read_mappings(struct os_process *process, struct snapshot *snapshot)
{
    struct map_scan scan = {.snapshot = snapshot, .rows = {.arena = &snapshot->arena}};
    const enum state state = read_lines(process->live_dir, "smaps", visit_line, &scan);
    if (state != PRESENT)
        return state;
    for (const struct doubt *doubt = scan.doubts; doubt != NULL; doubt = doubt->next)
        settle_name(process, snapshot, doubt);
    table_add_total(snapshot, TABLE_MAPS, 0);
    return PRESENT;
}
