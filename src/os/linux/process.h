/* What the Linux readers share about the process being read, and the readers themselves. */
#pragma once

#include "os/linux/procfs.h"
#include "os/linux/stat_line.h"

struct os_process {
    int32_t pid;
    source_set wanted;
    /* Held open, so that a process which takes over the PID is never read by mistake. */
    int dir;
    /* Where memory and files are read: `dir`, or a live thread's if the main one has exited. */
    int live_dir;
    /* A subdirectory that a reader has open, kept here in case the reader is abandoned. */
    int scratch_dir;
    struct stat_line stat, live_stat;
    bool has_stat, zombie, kernel_thread;
    /* The kernel imitates Linux, as gVisor and WSL1 do, and writes 0 for what it does not keep. */
    bool imitated;
    /* Of the main thread, from status. */
    struct value voluntary_switches, involuntary_switches, descriptor_slots;
};

/* Whether stat hides addresses from us, and so wchan hides its answer. */
bool is_masked(const struct os_process *process);
/* Kernel threads, zombies and processes about to become zombies have none. */
bool has_memory(const struct os_process *process);
enum state open_scratch_dir(struct os_process *process, int parent, const char *name);

typedef enum state reader(struct os_process *process, struct snapshot *snapshot);
reader read_identity, read_cpu_clock, read_pidfd, read_parent, read_terminal;
reader read_status, read_io, read_limits, read_oom_score, read_oom_adjustment;
reader read_threads, read_waits;
reader read_cgroups, read_cgroup_memory, read_cgroup_cpu, read_cgroup_tasks, read_cgroup_freezer;
reader read_cwd, read_exe, read_arguments;
reader read_descriptor_count, read_free_descriptors, read_descriptors;
reader read_rollup, read_mappings;
reader read_host, read_boot, read_meminfo, read_load, read_pressure;

/* "pipe", "socket", "file" and so on, or NULL. */
const char *descriptor_kind(const struct os_process *process, int64_t fd);
