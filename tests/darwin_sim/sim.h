/* The simulated machine and its processes. Only touch them between sim_enter and sim_leave. */
#ifndef DARWIN_SIM_H
#define DARWIN_SIM_H

#include "host.h"

#include <errno.h>
#include <libproc.h>
#include <stdbool.h>
#include <string.h>
#include <sys/proc.h>

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define KIB UINT64_C(1024)
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)
#define BILLION UINT64_C(1000000000)

/* Everything that a terminal must not be sent: ESC, newline, U+202E and an invalid byte. */
#define HOSTILE "e\x1b[31m\n\xe2\x80\xae\xffvil"

enum { CLION = 62913, SHELL = 700, USER_UID = 501, USER_GID = 20, BOOT_TIME = 1735689600 };
enum { MAX_PROCS = 200, DEV_TTYS003 = 0x10000003, DEV_NULL = 0x03000002 };

enum machine { APPLE, INTEL, ROSETTA, VIRTUAL_MACHINE };
enum macos { OS_10_12, OS_10_13, OS_10_14, OS_10_15, OS_11, OS_12, OS_13, OS_15 };
enum stall { STALL_NONE, STALL_FDINFO, STALL_ARGS, STALL_MAP, STALL_SOCKET };
enum event { EVENT_EXEC, EVENT_EXITING, EVENT_ZOMBIE, EVENT_EXIT, EVENT_REUSE, EVENT_COUNT };
enum list { LIST_THREADS, LIST_FDS, LIST_PROCS, LIST_COUNT };
enum motion { STILL, SPINS, STARVES, LEAKS };

struct scenario {
    enum machine machine;
    enum macos macos;
    enum stall stall;
    uid_t uid;
    uint32_t pressure;
    bool private_calls, name_ports, grow;
};

/* Times are in ticks and sizes in bytes. An exec keeps those before N_RESIDENT. */
enum counter {
    N_USER,
    N_SYSTEM,
    N_USER_P,
    N_SYSTEM_P,
    N_RUNNABLE,
    N_BILLED,
    N_SERVICED,
    N_SWITCHES,
    N_FAULTS,
    N_PAGEINS,
    N_COW_FAULTS,
    N_SENT,
    N_RECEIVED,
    N_MACH_CALLS,
    N_UNIX_CALLS,
    N_IDLE_WAKEUPS,
    N_INTERRUPT_WAKEUPS,
    N_DISK_READ,
    N_DISK_WRITTEN,
    N_LOGICAL_WRITES,
    N_INSTRUCTIONS,
    N_INSTRUCTIONS_P,
    N_CYCLES,
    N_CYCLES_P,
    N_ENERGY,
    N_ENERGY_P,
    N_BILLED_ENERGY,
    N_SERVICED_ENERGY,
    N_CHILD_USER,
    N_CHILD_SYSTEM,
    N_CHILD_ELAPSED,
    N_CHILD_PAGEINS,
    N_CHILD_IDLE_WAKEUPS,
    N_CHILD_INTERRUPT_WAKEUPS,
    N_DECOMPRESSIONS,
    N_SWAPINS,
    N_RESIDENT,
    N_RESIDENT_PEAK,
    N_FOOTPRINT,
    N_FOOTPRINT_PEAK,
    N_FOOTPRINT_INTERVAL_PEAK,
    N_WIRED,
    N_INTERNAL,
    N_EXTERNAL,
    N_REUSABLE,
    N_PURGEABLE,
    N_GRAPHICS,
    N_NEURAL,
    N_NEURAL_PEAK,
    N_COMPRESSED,
    N_COMPRESSED_PEAK,
    N_COMPRESSED_LIFETIME,
    N_VIRTUAL,
    N_PORTS,
    N_COUNT
};

struct process {
    pid_t pid, ppid, pgid, sid;
    pid_t original_ppid; /* non-zero while traced */
    pid_t leader;        /* the responsible process, which also names the coalition */
    const char *path, *cwd, *argv[4];
    bool root, has_tty, intel_binary, path_deleted, path_replaced, gone;
    bool exiting;         /* found only by the calls that find zombies, but not yet one */
    bool joins_arguments; /* it has turned the NULs between them into spaces */
    char status, nice;
    uint32_t xstat; /* a wait status for a zombie, a bare signal number for a stopped process */
    struct timeval start;
    uint64_t unique_id;
    uint32_t task; /* below MAX_PROCS; an exec makes a new one */
    uint32_t threads, late_threads, late_fds;
    int32_t worker_state; /* of the second thread, when it is not waiting */
    enum motion motion;
    uint64_t worker_ticks; /* the part of N_USER that motion has added */
    uint32_t divisor;      /* a figure left at zero is clion's divided by this */
    uint64_t n[N_COUNT];
};

/* scenario.c */
extern struct scenario sim;
void sim_enter(void);
int sim_leave(int error); /* stores a non-zero error in errno, and returns it */
_Noreturn void sim_stall(void);
uint64_t sim_tick_rate(void);
uint64_t sim_ticks_to_us(uint64_t ticks);
uint32_t sim_page_size(bool translated);

/* processes.c */
void sim_create_processes(void);
void sim_apply(enum event event);
void sim_advance(uint64_t elapsed_ns);
void sim_grow(enum list list, pid_t pid);
size_t sim_list(const struct process *list[MAX_PROCS]);
const struct process *sim_find(pid_t pid, bool zombies_too);
const char *sim_name(const struct process *p);
uid_t sim_uid(const struct process *p);
gid_t sim_gid(const struct process *p);
bool sim_may_inspect(const struct process *p);
bool sim_translated(const struct process *p);
void sim_uuid(const struct process *p, uint8_t uuid[16]);

/* threads.c */
uint64_t sim_exited_ticks(const struct process *p, enum counter which);
void sim_task_info(const struct process *p, struct proc_taskinfo *info);
size_t sim_list_threads(const struct process *p, bool by_id, void *buffer, size_t size);
int sim_thread_info(const struct process *p, bool by_id, uint64_t key, struct proc_threadinfo *out);

/* regions.c */
extern const int32_t sim_region_count;
int sim_region(const struct process *p, uint64_t address, bool files_only,
               struct proc_regionwithpathinfo *out);

/* descriptors.c */
uint32_t sim_fd_slots(const struct process *p);
size_t sim_list_fds(const struct process *p, void *buffer, size_t size);
void sim_vnode(const char *path, mode_t mode, off_t size, bool deleted,
               struct vnode_info_path *out);

/* mach.c */
void sim_check_ports(void);

static inline bool has_left(const struct process *p)
{
    return p->exiting || p->status == SZOMB;
}

/* Cuts by bytes, as the kernel does. The destination is already zeroed. */
static inline void copy_text(char *to, size_t size, const char *from)
{
    memcpy(to, from, MIN(strlen(from), size - 1));
}

#endif
