/* Rules about using, and not getting, a CPU. */
#include "findings/rule.h"
#include "os/os.h"
#include "units.h"

#define BUSY_PERCENT 80.0
#define STARVED_PERCENT 35.0
#define THROTTLED_PERCENT 10.0
#define ACTIVE_PERCENT 1.0

static double percent_or_zero(struct value percent)
{
    return is_present(percent) ? percent.real : 0;
}

bool check_busy_thread(struct inquiry *inquiry)
{
    const struct table *const threads = table_of(inquiry, TABLE_THREADS);
    size_t count = 0;
    say_words(inquiry, "About a whole core in use: ");
    EACH_ROW (thread, threads) {
        /* A saved snapshot may lack the rows, but an only thread's share is the process's. */
        const bool alone = threads->count == 1 && thread[THREAD_CPU_PERCENT].state == UNREAD &&
                           integer_or(inquiry->changes[PROCESS_THREADS], 1) == 0;
        const struct value percent =
            alone ? inquiry->values[CPU_PERCENT] : thread[THREAD_CPU_PERCENT];
        if (percent_or_zero(percent) < BUSY_PERCENT || !say_item(inquiry, count++))
            continue;
        say_thread(inquiry, thread);
        say(inquiry, " at {}", UNIT_PERCENT, percent);
    }
    say_rest(inquiry, count);
    return count > 0 &&
           suggest_tool(inquiry, os_system == SYSTEM_LINUX ? "perf top -p {}" : "sample {} 5");
}

static bool is_throttled(const struct inquiry *inquiry)
{
    /* An idle process in a throttled cgroup is not held back. */
    return 100 * rate_of(inquiry, CGROUP_THROTTLED) >= THROTTLED_PERCENT * SECOND &&
           (percent_or_zero(inquiry->values[CPU_PERCENT]) >= ACTIVE_PERCENT ||
            is_text(inquiry->values[PROCESS_STATE], STATE_RUNNING));
}

bool check_cpu_throttled(struct inquiry *inquiry)
{
    if (!is_throttled(inquiry))
        return false;
    say_field(inquiry, "Throttled by the CPU quota of {} cores", CGROUP_CPU_LIMIT);
    say_field(inquiry, " in cgroup {}:", CGROUP_CPU_LIMIT_PATH);
    say(inquiry, " held back for {}", UNIT_SECONDS, inquiry->changes[CGROUP_THROTTLED]);
    say(inquiry, " in the last {}", UNIT_SECONDS,
        integer_value(inquiry->report->change->nanoseconds));
    say_field(inquiry,
              ", while it used {} of a core. Free CPUs would not help; a larger quota would.",
              CPU_PERCENT);
    return suggest_pstat(inquiry, "--tree=cgroup");
}

/*
 * The kernel adds a wait to its count only when the wait ends. A thread that was runnable at both
 * readings and never slept has waited for all the time that it did not run.
 */
static double longest_unbroken_wait(struct inquiry *inquiry)
{
    double longest = 0;
    EACH_ROW (thread, table_of(inquiry, TABLE_THREADS)) {
        if (!is_text(thread[THREAD_STATE], STATE_RUNNING) ||
            !is_present(thread[THREAD_VOLUNTARY]) || !is_present(thread[THREAD_CPU_PERCENT]))
            continue;
        const struct value *const before = earlier_row(inquiry, TABLE_THREADS, thread);
        const double waited = 100 - thread[THREAD_CPU_PERCENT].real;
        if (before != NULL && is_text(before[THREAD_STATE], STATE_RUNNING) && waited > longest &&
            values_equal(UNIT_NUMBER, before[THREAD_VOLUNTARY], thread[THREAD_VOLUNTARY]))
            longest = waited;
    }
    return longest;
}

bool check_cpu_starved(struct inquiry *inquiry)
{
    enum { SHORTEST_INTERVAL = 200 }; /* ms; below it a scheduler tick is a large share */
    const double counted = percent_or_zero(inquiry->values[CPU_WAIT_PERCENT]);
    const double unbroken = inquiry->report->change->nanoseconds >= SHORTEST_INTERVAL * MILLISECOND
                                ? longest_unbroken_wait(inquiry)
                                : 0;
    const double waited = counted > unbroken ? counted : unbroken;
    const double ran = inquiry->values[CPU_PERCENT].real;
    if (waited < STARVED_PERCENT || 100 * waited < STARVED_PERCENT * (waited + ran) ||
        is_throttled(inquiry))
        return false;
    say(inquiry, "Runnable but waiting for a CPU {} of the time", UNIT_PERCENT, real_value(waited));
    say_field(inquiry, ", and running {} (100% is one thread).", CPU_PERCENT);
    say_field(inquiry, " The host has {} CPUs", HOST_CPUS);
    say_field(inquiry, "; it may use CPUs {}", SCHED_ALLOWED_CPUS);
    say_field(inquiry, "; nice {}.", SCHED_NICE);
    return suggest_pstat(inquiry, "--threads -i 1");
}
