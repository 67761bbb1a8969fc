#include <errno.h>
#include <libproc.h>
#include <stdlib.h>
#include <unistd.h>

#include "os/darwin/process.h"
#include "os/store.h"
#include "work.h"

const enum system os_system = SYSTEM_MACOS;
struct machine machine;

static const struct {
    reader *read;
    bool of_zombies;
} readers[SOURCE_COUNT] = {
    [M_KINFO] = {read_identity, true},
    [M_RUSAGE] = {read_rusage, true},
    [M_TASKINFO] = {read_task_info, false},
    [M_THREADS] = {read_threads, false},
    [M_VM_INFO] = {read_vm_info, false},
    [M_PARENT] = {read_parent, true},
    [M_TERMINAL] = {read_terminal, true},
    [M_ARCHITECTURE] = {read_architecture, false},
    [M_COALITION] = {read_coalition, false},
    [M_RESPONSIBLE] = {read_responsible, false},
    [M_JETSAM] = {read_jetsam, false},
    [M_PORTS] = {read_ports, false},
    [M_FD_LIST] = {read_descriptor_list, false},
    [M_PATH] = {read_path, false},
    [M_CWD] = {read_cwd, false},
    [M_FDS] = {read_descriptors, false},
    [M_ARGS] = {read_arguments, false},
    [M_REGIONS] = {read_regions, false},
    [M_HOST] = {read_host, true},
};

enum state os_start(const char *root)
{
    machine.ticks_per_second = (uint64_t)integer_or(sysctl_number("hw.tbfrequency"), 0);
    machine.has_efficiency_cores = integer_or(sysctl_number("hw.nperflevels"), 1) > 1;
    return root == NULL ? PRESENT : UNSUPPORTED;
}

bool os_is_live(void)
{
    return true;
}

int32_t os_own_pid(void)
{
    return getpid();
}

size_t os_room_for_workers(void)
{
    const long cpus = sysconf(_SC_NPROCESSORS_ONLN);
    return cpus > 1 ? (size_t)cpus : 1;
}

struct os_process *os_create(int32_t pid, source_set wanted)
{
    struct os_process *const process = allocate_zeroed(1, sizeof *process);
    process->pid = pid;
    process->wanted = wanted;
    return process;
}

void os_destroy(struct os_process *process)
{
    free(process);
}

enum state os_read(struct os_process *process, enum source source, struct snapshot *snapshot)
{
    if (!readers[source].of_zombies && is_zombie(&process->identity.info))
        return NONE;
    return readers[source].read(process, snapshot);
}

enum state os_list_processes(struct arena *arena, struct id_list *list)
{
    enum { MOST_PIDS = 100000, FIRST_GUESS = 2048 };
    /* The size goes in as bytes, and the answer is a count. */
    for (size_t room = FIRST_GUESS; room < (size_t)4 * MOST_PIDS; room *= 2) {
        char *const bytes = buffer_reserve(work_buffer(), room * sizeof(int32_t));
        errno = 0;
        work_enter_call();
        const int count = proc_listallpids(bytes, (int)(room * sizeof(int32_t)));
        work_leave_call();
        if (count <= 0)
            return state_of_errno(errno);
        if ((size_t)count < room) {
            list->count = (size_t)count;
            list->ids = arena_allocate(arena, list->count * sizeof(int32_t));
            memcpy(list->ids, bytes, list->count * sizeof(int32_t));
            sort_ids(list);
            return PRESENT;
        }
    }
    return FAILED;
}

/* macOS hides no process from the list of all. */
enum state os_list_children(int32_t pid, struct arena *arena, struct id_list *children)
{
    (void)pid, (void)arena, (void)children;
    return UNSUPPORTED;
}
