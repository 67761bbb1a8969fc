/* The rows of --threads, from which the state of the process follows. */
#include <libproc.h>
#include <mach/thread_info.h>

#include "os/darwin/process.h"
#include "os/store.h"
#include "units.h"

static const char *state_word(int32_t run_state)
{
    switch (run_state) {
    case TH_STATE_RUNNING:
        return STATE_RUNNING;
    case TH_STATE_UNINTERRUPTIBLE:
        return STATE_UNINTERRUPTIBLE;
    case TH_STATE_WAITING:
        return STATE_SLEEPING;
    default:
        return STATE_STOPPED;
    }
}

static void add_thread(struct snapshot *snapshot, uint64_t id, const struct proc_threadinfo *thread)
{
    struct value *const row = table_add_row(snapshot, TABLE_THREADS);
    const struct span name = SPAN_OF_ARRAY(thread->pth_name);
    row[THREAD_TID] = unsigned_value(id);
    row[THREAD_STATE] = text_value(state_word(thread->pth_run_state));
    /* Unlike the task's times, these are already nanoseconds. */
    row[THREAD_CPU] =
        sum_of(unsigned_value(thread->pth_user_time), unsigned_value(thread->pth_system_time));
    row[THREAD_MACH_PRIORITY] = integer_value(thread->pth_curpri);
    row[THREAD_NAME] = name.length > 0 ? snapshot_text(snapshot, name) : absent(NONE);
}

enum state read_threads(struct os_process *process, struct snapshot *snapshot)
{
    const size_t expected = (size_t)integer_or(snapshot->values[PROCESS_THREADS], 0);
    const void *ids = NULL;
    size_t count = 0;
    int flavour = PROC_PIDTHREADID64INFO;
    enum state state = pid_list(process->pid, FLAVOUR_THREAD_IDS, sizeof(uint64_t), expected,
                                &snapshot->arena, &ids, &count);
    if (state == UNSUPPORTED) { /* before macOS 10.14 there are only handles */
        flavour = PROC_PIDTHREADINFO;
        state = pid_list(process->pid, PROC_PIDLISTTHREADS, sizeof(uint64_t), expected,
                         &snapshot->arena, &ids, &count);
    }
    for (size_t i = 0; state == PRESENT && i < count; i++) {
        const uint64_t id = ((const uint64_t *)ids)[i];
        struct proc_threadinfo thread;
        /* Kernel threads all have the handle 0, so one would stand for them all. */
        const enum state found =
            id == 0 ? UNSUPPORTED : pid_info(process->pid, flavour, id, &thread, sizeof thread);
        if (found == PRESENT && thread.pth_run_state != TH_STATE_HALTED)
            add_thread(snapshot, id, &thread);
        else if (found != PRESENT && found != GONE)
            state = found;
    }
    if (state != PRESENT || snapshot->tables[TABLE_THREADS].count == 0)
        return state != PRESENT ? state : GONE;
    /* The threads of a stopped process may still look asleep. */
    if (is_text(snapshot->values[PROCESS_STATE], STATE_STOPPED))
        EACH_ROW (row, &snapshot->tables[TABLE_THREADS])
            row[THREAD_STATE] = text_value(STATE_STOPPED);
    store_thread_states(snapshot);
    return PRESENT;
}
