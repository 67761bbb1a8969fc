/*
 * What the macOS readers share. These files are also compiled on Linux, against Apple's headers,
 * for the simulator: so they call only Apple's process API, str* and mem*, and pstat's own code.
 */
#pragma once

#include <sys/proc_info.h>
#include <sys/sysctl.h>

#include "os/os.h"

/* Flavours of proc_pidinfo that xnu has and the SDK does not declare. */
enum {
    FLAVOUR_UNIQUE_IDS = 17,
    FLAVOUR_ARCHITECTURE = 19,
    FLAVOUR_COALITION = 20,
    FLAVOUR_NEXT_MAPPED_FILE = 22,
    FLAVOUR_THREAD_IDS = 28,
    FLAVOUR_PORT_TABLE = 32,
};

struct unique_ids {
    uint8_t executable_uuid[16];
    uint64_t process, parent;
    int32_t version, parent_version; /* the version changes at each exec */
    uint64_t reserved[2];
};

struct identity {
    struct kinfo_proc info;
    struct unique_ids ids;
    bool has_ids;
};

struct os_process {
    int32_t pid;
    source_set wanted;
    struct identity identity;
    const struct proc_fdinfo *fds;
    size_t fd_count;
    enum state failure_to_list;
};

struct machine {
    /* From hw.tbfrequency: mach_timebase_info is wrong under Rosetta. */
    uint64_t ticks_per_second;
    bool has_efficiency_cores;
};

extern struct machine machine;

enum state state_of_errno(int error);
/* A sysctl that holds an integer of either width. */
struct value sysctl_number(const char *name);
/* A flavour that fills exactly one struct. */
enum state pid_info(int32_t pid, int flavour, uint64_t argument, void *info, size_t size);
/* A flavour that lists things, which it cuts short in silence if there is too little room. */
enum state pid_list(int32_t pid, int flavour, size_t item_size, size_t expected,
                    struct arena *arena, const void **items, size_t *count);
enum state read_kinfo(int32_t pid, struct kinfo_proc *info);
bool is_zombie(const struct kinfo_proc *info);
/* It has begun to exit. Closing its files can take long, and most calls no longer find it. */
bool is_exiting(const struct kinfo_proc *info);
bool is_translated(const struct kinfo_proc *info);
/* Fails if the kernel could not stat the file, which it hides by leaving every figure 0. */
struct value is_unlinked(const struct vinfo_stat *file);
struct value coalition_of(int32_t pid);
/* Text from a fixed array that may lack its NUL. */
#define SPAN_OF_ARRAY(array) ((struct span){(array), strnlen((array), sizeof(array))})

typedef enum state reader(struct os_process *process, struct snapshot *snapshot);
reader read_identity, read_parent, read_terminal, read_architecture, read_coalition;
reader read_responsible, read_jetsam, read_path, read_cwd, read_arguments;
reader read_rusage, read_task_info, read_vm_info, read_ports, read_threads;
reader read_descriptor_list, read_descriptors, read_regions, read_host;
