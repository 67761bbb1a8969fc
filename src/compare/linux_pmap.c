/* pmap, which adds up the process's mappings. */
#include "compare/tool.h"
#include "units.h"

static bool parse(const struct command *command, struct span output, struct claims *claims)
{
    (void)command;
    /* The first line holds the command line, which may imitate any other. The last one counts. */
    struct span total = {0};
    int64_t vsyscall = 0;
    for (struct span line; span_take_line(&output, &line);) {
        if (span_starts(line, "ffffffffff600000 "))
            vsyscall = integer_or(span_number(span_word(line, 1), KIB), 0);
        else if (span_starts(line, "total"))
            total = line;
    }
    span_take_word(&total);
    /* Only the pmap of procps prints the unit, and RSS; the others have PSS in its place. */
    const bool has_rss = span_is(span_word(total, 0), "kB");
    if (has_rss)
        span_take_word(&total);
    if (!add_claim(claims, MEMORY_VIRTUAL, read_kib, &total))
        return false;
    claims->items[0].excess = vsyscall;
    claims->items[0].why_excess = "its total is larger by exactly the vsyscall page";
    return !has_rss || add_claim(claims, MEMORY_RSS, read_kib, &total);
}

const struct tool linux_pmap = {"pmap", SYSTEM_LINUX, 3, {{"-x {}", .parse = parse}}};
