#include "os/darwin/procargs.h"

#include <criterion/criterion.h>
#include <stdlib.h>

#define ENVIRONMENT "SECRET=hunter2|HOME=/|"

/* `strings` has | for each NUL. The result has | after each argument, or is the reason. */
static const char *parsed(int32_t count, const char *strings, bool is_64_bit)
{
    static char result[256];
    const size_t size = sizeof count + strlen(strings);
    char *const area = memcpy(malloc(size), &count, sizeof count);
    for (size_t i = sizeof count; i < size; i++, strings++)
        area[i] = *strings == '|' ? '\0' : *strings;
    struct snapshot snapshot = {0};
    const struct value args = parse_procargs(&snapshot, (struct span){area, size}, is_64_bit);
    strcpy(result, is_present(args) ? "" : reason_name(args.state));
    for (size_t i = 0; is_present(args) && i < args.list->count; i++)
        strcat(strcat(result, args.list->items[i]), "|");
    snapshot_clear(&snapshot);
    free(area);
    return result;
}

#define EXPECT(count, strings, wanted) cr_expect_str_eq(parsed(count, strings, true), wanted)

Test(procargs, the_path_is_padded_to_a_word)
{
    EXPECT(2, "/bin/ls|ls|-l|" ENVIRONMENT, "ls|-l|");
    EXPECT(1, "/bin/cat||||||||cat|" ENVIRONMENT, "cat|");
    cr_expect_str_eq(parsed(1, "/bin/cat||||cat|" ENVIRONMENT, false), "cat|");
}

Test(procargs, empty_arguments_are_kept_in_place)
{
    EXPECT(2, "/bin/cat|||||||||real|" ENVIRONMENT, "|real|");
    EXPECT(1, "/bin/ls||" ENVIRONMENT, "|");
    EXPECT(4, "/bin/ls|ls||||" ENVIRONMENT, "ls||||");
    EXPECT(0, "/bin/ls|" ENVIRONMENT, "");
}

Test(procargs, arguments_may_look_like_variables)
{
    EXPECT(2, "/bin/dd|dd|if=a|" ENVIRONMENT, "dd|if=a|");
    EXPECT(2, "/a b/dd|/a b/dd|if=a|" ENVIRONMENT, "/a b/dd|if=a|");
    EXPECT(3, "/b/bash|sh|-c|A=1 b|" ENVIRONMENT, "sh|-c|A=1 b|");
    EXPECT(3, "/b/bash|/bin/sh|-c|A=1 b|" ENVIRONMENT, "/bin/sh|-c|A=1 b|");
    EXPECT(3, "/bin/vi|viewer|--x=1|a|" ENVIRONMENT, "viewer|--x=1|a|");
}

Test(procargs, a_title_does_not_run_into_the_environment)
{
    EXPECT(3, "/b/node|node a b|" ENVIRONMENT, "node a b|");
    EXPECT(3, "/b/node|my-title|" ENVIRONMENT, "my-title|");
    EXPECT(3, "/b/node|server|||" ENVIRONMENT, "server|");
    EXPECT(3, "/b/node|npm||||||" ENVIRONMENT, "npm|");
    EXPECT(2, "/b/node|node: a long one|hunter2|HOME=/|", "node: a long one|");
    EXPECT(2, "/b/node|node /b/node|" ENVIRONMENT, "node /b/node|");
}

Test(procargs, a_broken_area_fails)
{
    EXPECT(-1, "/bin/ls|ls|", "failed");
    EXPECT(INT32_MAX, "/bin/ls|ls|", "failed");
    EXPECT(3, "/bin/ls|ls|-l|", "failed");
    EXPECT(1, "/a/path/with/no/end", "failed");
    struct snapshot snapshot = {0};
    cr_expect_eq(parse_procargs(&snapshot, (struct span){"\1\0", 2}, true).state, FAILED);
}
