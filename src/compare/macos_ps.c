/* Apple's ps. */
#include "compare/macos_cells.h"
#include "units.h"

/* M:SS.cc, rounded; the minutes never turn into hours. */
static bool read_cpu_time(struct span *row, struct claim *claim)
{
    double time = 0;
    double step = 0;
    return parse_clock(span_take_word(row), &time, &step) &&
           claim_interval(claim, time, step / 2, step / 2 + THREAD_ROUNDING);
}

static const struct column columns[] = {
    {"pid", "PID", PROCESS_PID, read_integer},
    {"ppid", "PPID", PROCESS_PPID, read_integer},
    {"pgid", "PGID", PROCESS_PGID, read_integer},
    {"uid", "UID", PROCESS_UID, read_uid},
    {"state", "STAT", PROCESS_STATE, read_state_letter},
    {"nice", "NI", SCHED_NICE, read_integer},
    {"time", "TIME", CPU_TOTAL, read_cpu_time},
    {"utime", "UTIME", CPU_USER, read_cpu_time},
    {"stime", "STIME", CPU_SYSTEM, read_cpu_time},
    {"rss", "RSS", MEMORY_RSS, read_kib},
    {"vsz", "VSZ", MEMORY_VIRTUAL, read_kib},
    {"etime", "ELAPSED", PROCESS_ELAPSED, read_elapsed},
    {"%mem", "%MEM", MEMORY_PERCENT, read_rounded_percent},
    {"lstart", "STARTED", PROCESS_STARTED, read_start_time},
    {0},
};

static bool parse(const struct command *command, struct span output, struct claims *claims)
{
    static const enum field_id from_task[] = {CPU_TOTAL,  CPU_USER,       CPU_SYSTEM,
                                              MEMORY_RSS, MEMORY_VIRTUAL, MEMORY_PERCENT};
    if (!parse_bare_row(command, output, claims))
        return false;
    /* Without the task's port ps prints 0 for all of these, and only the state gives it away. */
    const struct claim *const state = find_claim(claims, PROCESS_STATE);
    if (state == NULL || is_text(state->theirs, STATE_ZOMBIE))
        for (size_t i = 0; i < COUNT_OF(from_task); i++)
            drop_claim(claims, from_task[i]);
    return true;
}

const struct tool macos_ps = {"ps", SYSTEM_MACOS, 4, {{"-ww -p {} -o{}", columns, parse}}};
