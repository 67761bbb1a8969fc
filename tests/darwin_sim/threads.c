/* Task totals and the threads that they are shared among (xnu osfmk/kern/bsd_kern.c). */
#include "sim.h"

#include <mach/policy.h>

enum { WORKER = 1, DEFAULT_PRIORITY = 31 };

static uint32_t thread_count(const struct process *p)
{
    return p->threads + p->late_threads;
}

static uint64_t still_ticks(const struct process *p, enum counter which)
{
    return p->n[which] - (which == N_USER ? p->worker_ticks : 0);
}

/* A tenth of the time belongs to threads that have ended, so the living never add up to it all. */
uint64_t sim_exited_ticks(const struct process *p, enum counter which)
{
    return still_ticks(p, which) / 10;
}

/* Each thread has a little less than the one before it. */
static uint64_t thread_ns(const struct process *p, uint32_t index, enum counter which)
{
    if (index >= p->threads)
        return 0;
    const uint64_t shares = (uint64_t)p->threads * (p->threads + 1) / 2;
    const uint64_t live = still_ticks(p, which) - sim_exited_ticks(p, which);
    const uint64_t moved = which == N_USER && index == WORKER ? p->worker_ticks : 0;
    return sim_ticks_to_us(live / shares * (p->threads - index) + moved) * 1000;
}

static int32_t narrow(uint64_t value)
{
    return (int32_t)(sim.macos >= OS_12 ? MIN(value, INT32_MAX) : value);
}

void sim_task_info(const struct process *p, struct proc_taskinfo *info)
{
    *info = (struct proc_taskinfo){
        .pti_virtual_size = p->n[N_VIRTUAL],
        .pti_resident_size = p->n[N_RESIDENT],
        .pti_total_user = p->n[N_USER],
        .pti_total_system = p->n[N_SYSTEM],
        .pti_threads_user = p->n[N_USER] - sim_exited_ticks(p, N_USER),
        .pti_threads_system = p->n[N_SYSTEM] - sim_exited_ticks(p, N_SYSTEM),
        .pti_policy = p->pid == 0 ? POLICY_RR : POLICY_TIMESHARE,
        .pti_faults = narrow(p->n[N_FAULTS]),
        .pti_pageins = narrow(p->n[N_PAGEINS]),
        .pti_cow_faults = narrow(p->n[N_COW_FAULTS]),
        .pti_messages_sent = narrow(p->n[N_SENT]),
        .pti_messages_received = narrow(p->n[N_RECEIVED]),
        /* These three wrap at 2^32 before they are clamped. */
        .pti_syscalls_mach = narrow((uint32_t)p->n[N_MACH_CALLS]),
        .pti_syscalls_unix = narrow((uint32_t)p->n[N_UNIX_CALLS]),
        .pti_csw = narrow((uint32_t)p->n[N_SWITCHES]),
        .pti_threadnum = (int32_t)thread_count(p),
        .pti_numrunning = p->worker_state == TH_STATE_RUNNING,
        .pti_priority = DEFAULT_PRIORITY - p->nice,
    };
}

/* A handle is a user-space address, so every kernel thread has the same one: zero. */
static uint64_t thread_key(const struct process *p, uint32_t index, bool by_id)
{
    if (by_id)
        return 10000 * ((uint64_t)p->task + 1) + index;
    return p->pid == 0 ? 0 : 0x16f0000e0 + 0x8c000 * (uint64_t)index;
}

size_t sim_list_threads(const struct process *p, bool by_id, void *buffer, size_t size)
{
    sim_grow(LIST_THREADS, p->pid);
    const size_t listed = MIN(thread_count(p), size / sizeof(uint64_t));
    for (uint32_t i = 0; i < listed; i++) {
        const uint64_t key = thread_key(p, i, by_id);
        memcpy((char *)buffer + i * sizeof key, &key, sizeof key);
    }
    return listed * sizeof(uint64_t);
}

static const char *thread_name(const struct process *p, uint32_t index)
{
    static const char *const clion[] = {"", "AWT-EventQueue-0", "GC Thread#0", "Indexer"};
    if (strcmp(sim_name(p), "clion") == 0)
        return index < LENGTH(clion) ? clion[index] : "";
    if (strcmp(sim_name(p), HOSTILE) == 0)
        return HOSTILE;
    return index == WORKER && p->worker_state ? "worker" : "";
}

int sim_thread_info(const struct process *p, bool by_id, uint64_t key, struct proc_threadinfo *out)
{
    uint32_t index = 0;
    while (index < thread_count(p) && thread_key(p, index, by_id) != key)
        index++;
    if (index == thread_count(p))
        return ESRCH;

    *out = (struct proc_threadinfo){
        .pth_user_time = thread_ns(p, index, N_USER),
        .pth_system_time = thread_ns(p, index, N_SYSTEM),
        .pth_policy = POLICY_TIMESHARE,
        .pth_run_state = TH_STATE_WAITING, /* in a stopped process too */
        .pth_curpri = DEFAULT_PRIORITY - p->nice,
        .pth_priority = DEFAULT_PRIORITY - p->nice,
        .pth_maxpriority = 63,
    };
    if (index == WORKER && p->worker_state) {
        out->pth_run_state = p->worker_state;
        out->pth_cpu_usage = p->motion == SPINS ? 1000 : p->motion == STARVES ? 250 : 0;
    }
    copy_text(out->pth_name, sizeof out->pth_name, thread_name(p, index));
    return 0;
}
