/* Apple's top. Its MEM is the footprint, and it has no column for RSS. */
#include "compare/macos_cells.h"
#include "units.h"

enum { SHORT_NAME_BYTES = 16 };

/* MM:SS.cc, then HH:MM:SS, then "N hrs". All are rounded down. */
static bool read_cpu_time(struct span *row, struct claim *claim)
{
    const struct span word = span_take_word(row);
    double time = 0;
    double step = 3600.0 * SECOND;
    if (span_real(word, &time) && span_is(span_take_word(row), "hrs"))
        time *= step;
    else if (!parse_clock(word, &time, &step))
        return false;
    return claim_interval(claim, time, 0, step + THREAD_ROUNDING);
}

static bool read_size(struct span *row, struct claim *claim)
{
    struct span word = span_take_word(row);
    double bytes = 0;
    double step = 0;
    if (!span_take_suffix(&word, "+"))
        span_take_suffix(&word, "-");
    return span_is(word, "N/A") ||
           (parse_size(word, 1, &bytes, &step) && claim_interval(claim, bytes, step / 2, step / 2));
}

/* N, or N/R with R of them running. */
static bool read_threads(struct span *row, struct claim *claim)
{
    struct span word = span_take_word(row);
    struct span count = span_take_until(&word, '/');
    return read_integer(&count, claim);
}

static bool read_state(struct span *row, struct claim *claim)
{
    static const char *const states[][2] = {{"running", STATE_RUNNING},
                                            {"stuck", STATE_UNINTERRUPTIBLE},
                                            {"sleeping", STATE_SLEEPING},
                                            {"stopped", STATE_STOPPED}};
    const struct span word = span_take_word(row);
    claim->theirs = meaning_of(word, states, COUNT_OF(states));
    if (is_text(claim->theirs, STATE_SLEEPING)) {
        claim->also_means = STATE_STOPPED;
        claim->why_also = "it looks only at the threads, which sleep while the process is stopped";
    }
    return word.length > 0;
}

static bool read_counter(struct span *row, struct claim *claim)
{
    const bool valid = read_integer(row, claim);
    if (integer_or(claim->theirs, 0) >= INT32_MAX || integer_or(claim->theirs, 0) < 0)
        claim->theirs = absent(UNREAD); /* clamped, or wrapped round */
    return valid;
}

static bool read_command(struct span *row, struct claim *claim)
{
    read_name(row, claim);
    /* The last of its bytes may have been a space. */
    claim->is_prefix =
        is_present(claim->theirs) && strlen(claim->theirs.text) >= SHORT_NAME_BYTES - 1;
    return true;
}

/* Not CMPRS, which leaves out volatile pages that the field counts. */
static const struct column columns[] = {
    {.header = "PID", PROCESS_PID, read_integer},
    {.header = "PPID", PROCESS_PPID, read_integer},
    {.header = "UID", PROCESS_UID, read_uid},
    {.header = "STATE", PROCESS_STATE, read_state},
    {.header = "TIME", CPU_TOTAL, read_cpu_time},
    {.header = "#TH", PROCESS_THREADS, read_threads},
    {.header = "#PORTS", IO_MACH_PORTS, read_integer},
    {.header = "MEM", MEMORY_FOOTPRINT, read_size},
    {.header = "CSW", SCHED_SWITCHES, read_counter},
    {.header = "PAGEINS", MEMORY_MAJOR_FAULTS, read_counter},
    {.header = "COMMAND", PROCESS_NAME, read_command},
    {0},
};

static bool parse(const struct command *command, struct span output, struct claims *claims)
{
    if (!parse_table(command, output, claims))
        return false;
    /* top leaves out the idle threads, which only the kernel has. */
    if (claims->pid == 0)
        drop_claim(claims, CPU_TOTAL);
    return true;
}

/* Without -l, a top that writes to a pipe never ends. */
const struct tool macos_top = {
    "top",
    SYSTEM_MACOS,
    15,
    {{"-l 1 -F -pid {} -stats pid,ppid,uid,state,time,threads,ports,mem,csw,pageins,command",
      columns, parse}},
};
