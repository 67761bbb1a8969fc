/* top from procps. Its columns depend on how it was built, so they are found by header. */
#include "compare/linux_cells.h"

static bool parse_coarse_time(struct span text, double *seconds, double *step)
{
    static const struct {
        const char *suffix;
        double seconds;
    } units[] = {{"w", 7 * 86400}, {"d", 86400}, {"h", 3600}};
    for (*seconds = 0; text.length > 0;) {
        struct span part = span_take_until(&text, '+');
        size_t unit = 0;
        while (unit < COUNT_OF(units) && !span_take_suffix(&part, units[unit].suffix))
            unit++;
        double count = 0;
        if (unit == COUNT_OF(units) || !span_real(part, &count))
            return false;
        *step = units[unit].seconds;
        *seconds += count * *step;
    }
    return *step > 0;
}

/* 360:59.50, then 6,01 for hours and minutes, then 4d+1h and 2w+1d. All are rounded down. */
static bool read_cpu_time(struct span *row, struct claim *claim)
{
    struct span word = span_take_word(row);
    if (claim_clock(claim, word, TWO_TICKS))
        return true;
    double time = 0;
    double minutes = 0;
    if (span_contains(word, ",") && span_real(span_take_until(&word, ','), &time) &&
        span_real(word, &minutes))
        return claim_interval(claim, (60 * time + minutes) * 60 * SECOND, TWO_TICKS,
                              60 * SECOND + TWO_TICKS);
    double step = 0;
    return parse_coarse_time(word, &time, &step) &&
           claim_interval(claim, time * SECOND, TWO_TICKS, step * SECOND + TWO_TICKS);
}

/* Whole KiB, or rounded with a letter: 976.6m */
static bool read_size(struct span *row, struct claim *claim)
{
    double bytes = 0;
    double step = 0;
    if (!parse_size(span_take_word(row), KIB, &bytes, &step))
        return false;
    const double half_step = 0.501 * step; /* top works in single precision */
    return claim_interval(claim, bytes, half_step, half_step);
}

static bool read_priority(struct span *row, struct claim *claim)
{
    /* The highest real-time priority, or the one above it that deadline tasks have. */
    if (!span_is(span_word(*row, 0), "rt"))
        return read_integer(row, claim);
    span_take_word(row);
    return claim_interval(claim, -100, 1, 0);
}

/* A name may hold spaces, so it runs to the priority. */
static bool read_user(struct span *row, struct claim *claim)
{
    struct span name = *row;
    int64_t priority = 0;
    struct span next;
    do {
        span_take_word(row);
        next = span_word(*row, 0);
    } while (next.length > 0 && !span_is(next, "rt") && !span_integer(next, &priority));
    name.length -= row->length;
    return read_user_name(&name, claim);
}

static const struct column columns[] = {
    {.header = "PID", PROCESS_PID, read_integer},
    {.header = "USER", PROCESS_USER, read_user},
    {.header = "PR", SCHED_PRIORITY, read_priority},
    {.header = "NI", SCHED_NICE, read_integer},
    {.header = "VIRT", MEMORY_VIRTUAL, read_size},
    {.header = "RES", MEMORY_RSS, read_size},
    {.header = "S", PROCESS_STATE, read_state_letter},
    {.header = "%MEM", MEMORY_PERCENT, read_rounded_percent},
    {.header = "TIME+", CPU_TOTAL, read_cpu_time},
    {.header = "COMMAND", PROCESS_NAME, read_name},
    {0},
};

static bool parse(const struct command *command, struct span output, struct claims *claims)
{
    if (!parse_table(command, output, claims))
        return false;
    /* The builds that have no SHR show the command line there, and not the name. */
    if (!span_contains(output, " SHR "))
        drop_claim(claims, PROCESS_NAME);
    return true;
}

const struct tool linux_top = {"top", SYSTEM_LINUX, 2, {{"-b -n1 -w512 -p {}", columns, parse}}};
