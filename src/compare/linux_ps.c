/* ps on Linux: procps, or else toybox's or busybox's. */
#include "compare/linux_cells.h"

static bool read_cpu_time(struct span *row, struct claim *claim)
{
    return claim_clock(claim, span_take_word(row), TWO_TICKS);
}

/* ? also stands for a terminal that is missing from this /dev. */
static bool read_tty(struct span *row, struct claim *claim)
{
    struct span word = span_take_word(row);
    return span_is(word, "?") || (word.length > 0 && read_name(&word, claim));
}

static bool read_class(struct span *row, struct claim *claim)
{
    static const char *const classes[][2] = {{"TS", "other"}, {"FF", "fifo"},  {"RR", "rr"},
                                             {"B", "batch"},  {"IDL", "idle"}, {"DLN", "deadline"}};
    const struct span word = span_take_word(row);
    claim->theirs = meaning_of(word, classes, COUNT_OF(classes));
    return word.length > 0;
}

/* Rounded down, and with no decimal from 100 up. */
static bool read_percent(struct span *row, struct claim *claim)
{
    const struct span word = span_take_word(row);
    double percent = 0;
    return span_real(word, &percent) &&
           claim_interval(claim, percent, 0, span_contains(word, ".") ? 0.1 : 1);
}

/* Four characters, rounded down: 3508, 17m, 8.5g */
static bool read_busybox_size(struct span *row, struct claim *claim)
{
    double bytes = 0;
    double step = 0;
    return parse_size(span_take_word(row), KIB, &bytes, &step) &&
           claim_interval(claim, bytes, step / 2, step);
}

static bool parse_procps(const struct command *command, struct span output, struct claims *claims)
{
    if (!parse_bare_row(command, output, claims))
        return false;
    /* %CPU is time over age, so it inherits the grain of both. */
    struct claim *const share = find_claim(claims, CPU_LIFETIME_PERCENT);
    const struct claim *const age = find_claim(claims, PROCESS_ELAPSED);
    if (share == NULL || age == NULL || age->low < SECOND) {
        drop_claim(claims, CPU_LIFETIME_PERCENT);
        return true;
    }
    share->low = (share->low * age->low - 100 * TWO_TICKS) / (age->low + SECOND);
    share->high = (share->high * (age->low + SECOND) + 100 * TWO_TICKS) / age->low;
    return true;
}

/* Not args, for which ps may print the first variable of the environment. */
static const struct column procps_columns[] = {
    {"pid", "PID", PROCESS_PID, read_integer},
    {"ppid", "PPID", PROCESS_PPID, read_integer},
    {"pgid", "PGID", PROCESS_PGID, read_integer},
    {"sid", "SID", PROCESS_SID, read_integer},
    {"euid", "EUID", PROCESS_UID, read_uid},
    {"ruid", "RUID", PROCESS_REAL_UID, read_uid},
    {"stat", "STAT", PROCESS_STATE, read_state_letter},
    {"ni", "NI", SCHED_NICE, read_integer},
    {"priority", "PRI", SCHED_PRIORITY, read_integer},
    {"cls", "CLS", SCHED_POLICY, read_class},
    {"nlwp", "NLWP", PROCESS_THREADS, read_integer},
    {"vsz", "VSZ", MEMORY_VIRTUAL, read_kib},
    {"rss", "RSS", MEMORY_RSS, read_kib},
    {"pmem", "%MEM", MEMORY_PERCENT, read_percent},
    {"time", "TIME", CPU_TOTAL, read_cpu_time},
    {"pcpu", "%CPU", CPU_LIFETIME_PERCENT, read_percent},
    {"etime", "ELAPSED", PROCESS_ELAPSED, read_elapsed},
    {"min_flt", "MINFL", MEMORY_MINOR_FAULTS, read_integer},
    {"maj_flt", "MAJFL", MEMORY_MAJOR_FAULTS, read_integer},
    {"tty:32", "TT", PROCESS_TTY, read_tty},
    {"lstart", "STARTED", PROCESS_STARTED, read_start_time},
    {"user:32", "USER", PROCESS_USER, read_user_name}, /* last, since it may hold spaces */
    {0},
};

/* Neither is asked for RSS, which they take from a rough count in stat. */
static const struct column toybox_columns[] = {
    {.header = "PID", PROCESS_PID, read_integer},
    {.header = "PPID", PROCESS_PPID, read_integer},
    {.header = "PGID", PROCESS_PGID, read_integer},
    {.header = "STAT", PROCESS_STATE, read_state_letter},
    {.header = "VSZ", MEMORY_VIRTUAL, read_kib},
    {.header = "TIME+", CPU_TOTAL, read_cpu_time},
    {0},
};

static const struct column busybox_columns[] = {
    {.header = "PID", PROCESS_PID, read_integer},
    {.header = "PPID", PROCESS_PPID, read_integer},
    {.header = "PGID", PROCESS_PGID, read_integer},
    {.header = "STAT", PROCESS_STATE, read_state_letter},
    {.header = "VSZ", MEMORY_VIRTUAL, read_busybox_size},
    {0},
};

const struct tool linux_ps = {
    "ps",
    SYSTEM_LINUX,
    2,
    {
        /* -q, because -p reads every process, and hangs on any that is stuck. */
        {"-ww -q {} -o{}", procps_columns, parse_procps},
        {"-w -p {} -o pid,ppid,pgid,stat,vsz,time+", toybox_columns, parse_table},
        {"-o pid,ppid,pgid,stat,vsz", busybox_columns, parse_table},
    },
};
