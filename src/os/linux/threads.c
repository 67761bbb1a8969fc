/* The rows of --threads, and the sums that /proc/PID gives for the main thread alone. */
#include "os/linux/status.h"
#include "os/store.h"
#include "units.h"
#include "work.h"

struct thread_scan {
    const struct os_process *process;
    struct snapshot *snapshot;
};

static void store_switches(struct value *row, struct value voluntary, struct value involuntary)
{
    row[THREAD_VOLUNTARY] = voluntary;
    row[THREAD_INVOLUNTARY] = involuntary;
    row[THREAD_SWITCHES] = sum_of(voluntary, involuntary);
}

static void store_stat(struct snapshot *snapshot, struct value *row, const struct stat_line *line)
{
    row[THREAD_NAME] = snapshot_text(snapshot, span_of(line->name));
    row[THREAD_STATE] = text_value(state_word(line->state));
    row[THREAD_PRIORITY] = stat_number(line, STAT_PRIORITY);
    if (!is_present(row[THREAD_CPU]))
        row[THREAD_CPU] = stat_cpu_time(line);
}

static void read_schedstat(int dir, const char *name, struct value *row)
{
    struct span text;
    enum state state = read_file(dir, name, &text);
    if (state == PRESENT && span_starts(text, "0 0 0")) /* the kernel keeps no count */
        state = UNSUPPORTED;
    row[THREAD_CPU] = state == PRESENT ? span_number(text, 1) : absent(state);
    row[THREAD_WAIT] = state == PRESENT ? span_number(span_word(text, 1), 1) : absent(state);
}

static enum state read_thread_status(const struct thread_scan *scan, struct value *row)
{
    static const char *const keys[] = {
        "Name:", "State:", "voluntary_ctxt_switches:", "nonvoluntary_ctxt_switches:"};
    char path[ID_PATH_BYTES];
    struct span text;
    const enum state state = read_file(scan->process->scratch_dir,
                                       id_path(path, row[THREAD_TID].integer, "status"), &text);
    struct span lines[COUNT_OF(keys)];
    span_find_keys(text, keys, COUNT_OF(keys), lines);
    const struct span letter = span_word(lines[1], 0);
    if (letter.length == 0) {
        store_switches(row, absent(state == PRESENT ? FAILED : state), absent(FAILED));
        row[THREAD_INVOLUNTARY] = row[THREAD_VOLUNTARY];
        return row[THREAD_VOLUNTARY].state;
    }
    row[THREAD_NAME] = status_name(scan->snapshot, lines[0]);
    row[THREAD_STATE] = text_value(state_word(letter.at[0]));
    store_switches(row, span_number(lines[2], 1), span_number(lines[3], 1));
    return PRESENT;
}

static void read_thread(void *context, size_t item)
{
    const struct thread_scan *const scan = context;
    const source_set wanted = scan->process->wanted;
    const int dir = scan->process->scratch_dir;
    struct value *const row = scan->snapshot->tables[TABLE_THREADS].rows[item];
    const int64_t tid = row[THREAD_TID].integer;
    char path[ID_PATH_BYTES];

    /* The read that decides whether the thread still exists comes last. */
    const bool wants_times = wanted & BIT(L_TASK_SCHEDSTAT);
    if (wants_times)
        read_schedstat(dir, id_path(path, tid, "schedstat"), row);
    enum state state = wanted & BIT(L_TASK_STATUS) ? read_thread_status(scan, row) : UNREAD;
    const bool wants_stat = state != PRESENT || (wanted & BIT(L_TASK_STAT)) ||
                            (wants_times && !is_present(row[THREAD_CPU]));
    if (wants_stat && scan->process->has_stat) {
        struct stat_line line;
        if ((state = read_stat_line(dir, id_path(path, tid, "stat"), &line)) == PRESENT)
            store_stat(scan->snapshot, row, &line);
    }
    if (state == GONE || state == UNSUPPORTED)
        row[THREAD_TID] = absent(GONE);
    else if (state != PRESENT)
        row[THREAD_STATE] = absent(state == UNREAD ? TIMEOUT : state);
}

static bool mark_stalled(void *context, size_t item)
{
    const struct thread_scan *const scan = context;
    scan->snapshot->tables[TABLE_THREADS].rows[item][THREAD_STATE] = absent(TIMEOUT);
    return false;
}

/* What has been read of the process is already that of its only thread. */
static void add_only_thread(const struct os_process *process, struct snapshot *snapshot)
{
    struct value *const row = table_add_row(snapshot, TABLE_THREADS);
    row[THREAD_TID] = integer_value(process->pid);
    if (process->wanted & BIT(L_TASK_SCHEDSTAT))
        read_schedstat(process->dir, "schedstat", row);
    store_stat(snapshot, row, &process->stat);
    store_switches(row, process->voluntary_switches, process->involuntary_switches);
}

static enum state add_threads(struct os_process *process, struct snapshot *snapshot)
{
    struct id_list tids;
    enum state state = list_ids(process->dir, "task", 0, &snapshot->arena, &tids);
    if (state != PRESENT || (state = open_scratch_dir(process, process->dir, "task")) != PRESENT)
        return state;
    for (size_t i = 0; i < tids.count; i++)
        table_add_row(snapshot, TABLE_THREADS)[THREAD_TID] = integer_value(tids.ids[i]);
    work_run(&(struct work){.count = tids.count,
                            .items_per_thread = 12,
                            .may_run_in_place = true,
                            .context = &(struct thread_scan){process, snapshot},
                            .run = read_thread,
                            .stalled = mark_stalled});
    struct table *const threads = &snapshot->tables[TABLE_THREADS];
    table_drop_vanished(threads);
    EACH_ROW (row, threads)
        if (!is_present(row[THREAD_STATE]))
            return row[THREAD_STATE].state;
    return threads->count > 0 ? PRESENT : procfs.live ? GONE : UNSUPPORTED;
}

static struct value sum_over_threads(const struct table *threads, size_t column)
{
    EACH_ROW (row, threads)
        if (is_unreadable(row[column].state))
            return row[column];
    return table_sum(threads, 0, column);
}

enum state read_threads(struct os_process *process, struct snapshot *snapshot)
{
    if (process->has_stat && process->stat.numbers[STAT_THREADS] <= 1) {
        add_only_thread(process, snapshot);
    } else {
        const enum state state = add_threads(process, snapshot);
        if (state != PRESENT)
            return state;
    }
    const struct table *const threads = &snapshot->tables[TABLE_THREADS];
    struct value *const values = snapshot->values;
    store_thread_states(snapshot);
    values[ORIGIN_THREADS] = integer_value(thread_set_token(threads, threads->count));
    values[CPU_WAIT] = sum_over_threads(threads, THREAD_WAIT);
    values[SCHED_SWITCHES] = sum_over_threads(threads, THREAD_SWITCHES);
    values[SCHED_VOLUNTARY] = sum_over_threads(threads, THREAD_VOLUNTARY);
    values[SCHED_INVOLUNTARY] = sum_over_threads(threads, THREAD_INVOLUNTARY);
    return PRESENT;
}
