#include <sched.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "os/linux/process.h"

const enum system os_system = SYSTEM_LINUX;

enum applies_to { ANY_PROCESS, LIVE_PROCESS, PROCESS_WITH_MEMORY };

static const struct {
    reader *read;
    enum applies_to applies_to;
} readers[SOURCE_COUNT] = {
    [L_STAT] = {read_identity, ANY_PROCESS},
    [L_CPU_CLOCK] = {read_cpu_clock, ANY_PROCESS},
    [L_STATUS] = {read_status, ANY_PROCESS},
    [L_TASKS] = {read_threads, ANY_PROCESS},
    [L_IO] = {read_io, ANY_PROCESS},
    [L_WAIT] = {read_waits, LIVE_PROCESS},
    [L_PIDFD] = {read_pidfd, ANY_PROCESS},
    [L_PARENT] = {read_parent, ANY_PROCESS},
    [L_TERMINAL] = {read_terminal, ANY_PROCESS},
    [L_LIMITS] = {read_limits, LIVE_PROCESS},
    [L_FD_COUNT] = {read_descriptor_count, LIVE_PROCESS},
    [L_FD_FREE] = {read_free_descriptors, LIVE_PROCESS},
    [L_OOM_SCORE] = {read_oom_score, PROCESS_WITH_MEMORY},
    [L_OOM_ADJUSTMENT] = {read_oom_adjustment, PROCESS_WITH_MEMORY},
    [L_CGROUP] = {read_cgroups, LIVE_PROCESS},
    [L_CGROUP_MEMORY] = {read_cgroup_memory, ANY_PROCESS},
    [L_CGROUP_CPU] = {read_cgroup_cpu, ANY_PROCESS},
    [L_CGROUP_TASKS] = {read_cgroup_tasks, ANY_PROCESS},
    [L_CGROUP_FREEZER] = {read_cgroup_freezer, ANY_PROCESS},
    [L_CWD] = {read_cwd, LIVE_PROCESS},
    [L_EXE] = {read_exe, PROCESS_WITH_MEMORY},
    [L_FDS] = {read_descriptors, LIVE_PROCESS},
    [L_CMDLINE] = {read_arguments, PROCESS_WITH_MEMORY},
    [L_ROLLUP] = {read_rollup, PROCESS_WITH_MEMORY},
    [L_SMAPS] = {read_mappings, PROCESS_WITH_MEMORY},
    [L_HOST] = {read_host, ANY_PROCESS},
    [L_BOOT] = {read_boot, ANY_PROCESS},
    [L_MEMINFO] = {read_meminfo, ANY_PROCESS},
    [L_LOADAVG] = {read_load, ANY_PROCESS},
    [L_PRESSURE] = {read_pressure, ANY_PROCESS},
};

size_t os_room_for_workers(void)
{
    /* They would take the last descriptors from each other. Those below /proc's are in use. */
    enum { FEW_DESCRIPTORS = 32 };
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0 &&
        files.rlim_cur < (rlim_t)procfs.dir + FEW_DESCRIPTORS)
        return 1;
    cpu_set_t allowed;
    /* It fails where there are more CPUs than the set can hold. */
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (size_t)CPU_COUNT(&allowed)
                                                               : CPU_SETSIZE;
}

struct os_process *os_create(int32_t pid, source_set wanted)
{
    struct os_process *const process = reallocate(NULL, sizeof *process);
    *process = (struct os_process){
        .pid = pid, .wanted = wanted, .dir = -1, .live_dir = -1, .scratch_dir = -1};
    return process;
}

static void close_scratch_dir(struct os_process *process)
{
    if (process->scratch_dir >= 0)
        close(process->scratch_dir);
    process->scratch_dir = -1;
}

enum state open_scratch_dir(struct os_process *process, int parent, const char *name)
{
    close_scratch_dir(process);
    return open_directory(parent, name, &process->scratch_dir);
}

void os_destroy(struct os_process *process)
{
    close_scratch_dir(process);
    if (process->live_dir >= 0 && process->live_dir != process->dir)
        close(process->live_dir);
    if (process->dir >= 0)
        close(process->dir);
    free(process);
}

bool has_memory(const struct os_process *process)
{
    return !process->has_stat || (!process->zombie && !process->kernel_thread &&
                                  process->live_stat.numbers[STAT_VIRTUAL_BYTES] != 0);
}

bool is_masked(const struct os_process *process)
{
    return process->live_stat.numbers[STAT_CODE_START] == 1;
}

enum state os_read(struct os_process *process, enum source source, struct snapshot *snapshot)
{
    if (process != NULL && source != L_STAT && process->live_dir < 0)
        return TIMEOUT;
    const enum applies_to applies_to = readers[source].applies_to;
    if (process != NULL && ((applies_to == LIVE_PROCESS && process->zombie) ||
                            (applies_to == PROCESS_WITH_MEMORY && !has_memory(process))))
        return NONE;
    return readers[source].read(process, snapshot);
}

enum state os_glance(struct glance *glance, struct arena *arena)
{
    char path[ID_PATH_BYTES];
    struct stat_line line;
    const enum state state = read_stat_line(procfs.dir, id_path(path, glance->pid, "stat"), &line);
    if (state != PRESENT)
        return state;
    glance->ppid = (int32_t)line.numbers[STAT_PPID];
    glance->sid = (int32_t)line.numbers[STAT_SID];
    glance->start = line.numbers[STAT_START_TICKS];
    glance->zombie = letter_is_dead(line.state) && line.numbers[STAT_THREADS] <= 1;
    span_copy_into(span_of(line.name), glance->name, sizeof glance->name);

    struct span groups;
    if (arena != NULL && !glance->zombie &&
        read_file(procfs.dir, id_path(path, glance->pid, "cgroup"), &groups) == PRESENT)
        glance->groups = arena_copy(arena, groups.at, groups.length);
    return PRESENT;
}
