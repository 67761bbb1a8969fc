#include "run.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "clock.h"
#include "collect.h"
#include "findings/findings.h"
#include "output/escape.h"
#include "output/output.h"
#include "output/sink.h"
#include "saved.h"
#include "units.h"
#include "work.h"

/* Processes read together share the host's figures and the list of processes. */
enum { PROCESSES_PER_BATCH = 128 };

struct run {
    const struct options *options;
    struct plan plan;
    bool wants_findings;
    /* The first readings of --interval, one for each PID. */
    struct snapshot *firsts;
    struct saved saved;
    struct screen screen;
    size_t printed;
    int status;
};

static void plan_reading(const struct run *run, bool is_first, struct plan *plan)
{
    const struct options *const options = run->options;
    EACH_FIELD (id) {
        /* A costly field has no rate, so it is read twice only if its change is asked for. */
        const bool skipped = is_first && (fields[id].flags & COSTLY) && options->column_count == 0;
        if (!options->shown[id] || skipped || id == ORIGIN_THREADS)
            continue;
        plan_add_field(plan, id);
        if (!options->json && options->column_count == 0 && fields[id].usage != NO_FIELD)
            plan_add_field(plan, fields[id].usage);
    }
    EACH_TABLE (id)
        if (options->tables[id])
            plan_add_table(plan, id);
    if (run->wants_findings && options->column_count == 0)
        plan_add_findings(plan, wants_change(options));
    if (wants_change(options) || options->tools != 0)
        plan_add_origin(plan);
    /* A finding about a pipe needs every thread's wait, but only in the last reading. */
    if (options->all && options->column_count == 0 && !is_first)
        plan_add_sources(plan, BIT(L_TASK_WAITS));
    if (options->shown[ORIGIN_THREADS] && (!options->json || (plan->sources & BIT(L_TASKS))))
        plan_add_field(plan, ORIGIN_THREADS);
}

static bool has_tables(const struct options *options)
{
    return options->tables[TABLE_THREADS] || options->tables[TABLE_FDS] ||
           options->tables[TABLE_MAPS];
}

static void read_processes(const struct run *run, const struct plan *plan, size_t first,
                           struct snapshot *snapshots, size_t count)
{
    const struct options *const options = run->options;
    for (size_t i = 0; i < count; i++)
        snapshots[i].pid = options->pids[first + i];
    collect(plan, snapshots, count);
    if (!options->tables[TABLE_TREE])
        return;
    struct census census;
    census_take(&census, options->family == FAMILY_BY_GROUP);
    for (size_t i = 0; i < count; i++)
        if (snapshots[i].failure == NULL)
            family_store(&snapshots[i], &census, options->family, plan == &run->plan);
    arena_free(&census.arena);
}

static void wait_visibly(int64_t nanoseconds)
{
    const int64_t end = clock_monotonic() + nanoseconds;
    if (nanoseconds >= 2 * SECOND && isatty(STDERR_FILENO)) {
        for (int64_t left = (nanoseconds + SECOND - 1) / SECOND; left > 0; left--) {
            fprintf(stderr, "\rpstat: second reading in %lld s ", (long long)left);
            clock_sleep_until(end - (left - 1) * SECOND);
        }
        fprintf(stderr, "\r%40s\r", "");
    }
    clock_sleep_until(end);
}

static void take_first_readings(struct run *run)
{
    const size_t count = run->options->pid_count;
    struct plan plan = {0};
    plan_reading(run, true, &plan);
    run->firsts = allocate_zeroed(count, sizeof *run->firsts);
    read_processes(run, &plan, 0, run->firsts, count);
    for (size_t i = 0; i < count; i++) {
        if (run->firsts[i].failure == NULL) {
            wait_visibly(run->options->interval);
            break;
        }
    }
}

/* Returns why the process cannot be reported, or NULL. */
static const char *find_earlier(const struct run *run, size_t index, struct report *report)
{
    const struct snapshot *const now = report->now;
    if (run->firsts != NULL) {
        const struct snapshot *const first = report->earlier = &run->firsts[index];
        if (first->failure != NULL)
            return first->failure;
        if (now->failure != NULL)
            return now->is_gone ? "exited during the interval" : now->failure;
        return kinship_of(first, now) >= OTHER_PROCESS
                   ? "exited during the interval, and another process now has its PID"
                   : NULL;
    }
    if (now->failure != NULL || run->options->since == NULL)
        return now->failure;
    return saved_find(&run->saved, now, &report->earlier);
}

static void sort_tables(const struct options *options, struct snapshot *snapshot)
{
    if (options->tables[TABLE_THREADS])
        table_sort(snapshot, TABLE_THREADS, THREAD_CPU);
    if (options->tables[TABLE_THREADS] && wants_change(options))
        table_sort(snapshot, TABLE_THREADS, THREAD_CPU_PERCENT);
    if (options->tables[TABLE_MAPS])
        table_sort(snapshot, TABLE_MAPS, MAP_RSS);
}

static void analyse(const struct run *run, size_t index, struct report *report)
{
    struct snapshot *const now = report->now;
    now->failure = find_earlier(run, index, report);
    if (now->failure != NULL)
        return;
    if (now->values[ORIGIN_THREADS].state == UNREAD)
        now->values[ORIGIN_THREADS] = absent(os_system == SYSTEM_LINUX ? NONE : UNSUPPORTED);
    if (report->earlier != NULL) {
        struct change *const change = arena_allocate(&now->arena, sizeof *change);
        change_between(report->earlier, now, change);
        report->change = change;
    }
    sort_tables(run->options, now);
}

static void fail(struct run *run, int status)
{
    run->status = status > run->status ? status : run->status;
}

/* Keeps messages in order with the reports where both go to one place. */
static void complain_about(int32_t pid, const char *message)
{
    sink_flush();
    complain("%d: %s", pid, message);
}

/* `text` is empty unless the report was printed ahead. */
static void put_out(struct run *run, const struct report *report, const struct buffer *text)
{
    const struct options *const options = run->options;
    if (run->printed++ > 0 && !options->json && options->column_count == 0)
        buffer_add(run->screen.out, "\n");
    if (text->length > 0)
        buffer_append(run->screen.out, text->bytes, text->length);
    else
        print_report(&run->screen, options, report);
    sink_flush_if_full(run->screen.out);
}

static void present(struct run *run, int32_t asked_pid, struct report report,
                    const struct buffer *text)
{
    const struct options *const options = run->options;
    struct snapshot *const now = report.now;
    if (now->failure != NULL) {
        complain_about(asked_pid, now->failure);
        fail(run, EXIT_UNREPORTED);
        return;
    }
    if (now->pid != asked_pid)
        complain_about(
            asked_pid,
            arena_printf(&now->arena, "is a thread of process %d, reported instead", now->pid));
    if (report.change != NULL && report.change->state != PRESENT)
        complain_about(now->pid, report.change->why_absent);

    struct comparison comparison = {0};
    if (options->tools != 0) {
        sink_flush();
        compare(&comparison, now, options);
        report.comparison = &comparison;
        if (comparison_count(&comparison, MISMATCH) > 0) {
            fail(run, EXIT_MISMATCH);
        } else if (comparison_count(&comparison, VERDICTS) == 0) {
            complain_about(now->pid, "nothing could be compared");
            fail(run, EXIT_UNREPORTED);
        }
    }
    put_out(run, &report, text);
    arena_free(&comparison.arena);
}

static void report_batch(struct run *run, size_t first, size_t count)
{
    struct snapshot *const snapshots = allocate_zeroed(count, sizeof *snapshots);
    struct report *const reports = allocate_zeroed(count, sizeof *reports);
    struct buffer *const texts = allocate_zeroed(count, sizeof *texts);
    read_processes(run, &run->plan, first, snapshots, count);
    for (size_t i = 0; i < count; i++) {
        reports[i].now = &snapshots[i];
        analyse(run, first + i, &reports[i]);
    }
    if (run->wants_findings)
        findings_store(&run->plan, run->options->procfs, reports, count);
    if (count > 1)
        print_ahead(&run->screen, run->options, reports, count, texts);
    for (size_t i = 0; i < count; i++) {
        present(run, run->options->pids[first + i], reports[i], &texts[i]);
        snapshot_clear(&snapshots[i]);
        if (run->firsts != NULL)
            snapshot_clear(&run->firsts[first + i]);
        buffer_free(&texts[i]);
    }
    sink_flush();
    free(texts);
    free(reports);
    free(snapshots);
}

static bool wants_color(const struct options *options)
{
    if (options->color != COLOR_AUTO)
        return options->color == COLOR_ALWAYS;
    const char *const no_color = getenv("NO_COLOR");
    return (no_color == NULL || *no_color == '\0') && isatty(STDOUT_FILENO);
}

static bool prepare(struct run *run)
{
    const struct options *const options = run->options;
    work_set_timeout(options->timeout);
    const enum state state = collect_start(options->procfs);
    if (state != PRESENT) {
        complain("%s: %s", options->procfs != NULL ? options->procfs : "/proc",
                 state == NONE     ? "no such directory, or nothing is mounted there"
                 : state == FAILED ? "not a readable directory"
                                   : reason_name(state));
        return false;
    }
    if (options->since != NULL) {
        saved_start(&run->saved, options->pids, options->pid_count);
        if (!saved_load(&run->saved, options->since)) {
            complain("--since %s: %s", options->since, run->saved.problem);
            return false;
        }
    }
    plan_reading(run, false, &run->plan);
    if (options->interval > 0)
        take_first_readings(run);
    return true;
}

int run_reports(const struct options *options)
{
    struct run run = {.options = options,
                      .wants_findings = options->json || options->column_count == 0,
                      .screen = {.out = sink_buffer()}};
    if (!options->json)
        run.screen = (struct screen){sink_buffer(), sink_columns(), wants_color(options)};
    if (prepare(&run)) {
        /* Tables can be large, so those are held for one process at a time. */
        const size_t batch = has_tables(options) || options->tools != 0 ? 1 : PROCESSES_PER_BATCH;
        for (size_t first = 0; first < options->pid_count; first += batch) {
            const size_t left = options->pid_count - first;
            report_batch(&run, first, left < batch ? left : batch);
        }
    } else {
        fail(&run, EXIT_UNREPORTED);
    }
    saved_free(&run.saved);
    free(run.firsts);
    return run.status;
}
