/* Which process this is, from what anyone may read, and whether it stayed the same. */
#include <dlfcn.h>
#include <errno.h>
#include <libproc.h>
#include <mach/machine.h>
#include <stdlib.h>
#include <sys/proc.h>
#include <sys/stat.h>
#include <unistd.h>

#include "clock.h"
#include "os/darwin/process.h"
#include "os/store.h"
#include "units.h"
#include "work.h"

enum { WITH_ZOMBIES = 1, JETSAM_GET_PRIORITY_LIST = 1 };

static const char *const signal_names[] = {
    "SIGHUP",  "SIGINT",    "SIGQUIT", "SIGILL",   "SIGTRAP", "SIGABRT", "SIGEMT",  "SIGFPE",
    "SIGKILL", "SIGBUS",    "SIGSEGV", "SIGSYS",   "SIGPIPE", "SIGALRM", "SIGTERM", "SIGURG",
    "SIGSTOP", "SIGTSTP",   "SIGCONT", "SIGCHLD",  "SIGTTIN", "SIGTTOU", "SIGIO",   "SIGXCPU",
    "SIGXFSZ", "SIGVTALRM", "SIGPROF", "SIGWINCH", "SIGINFO", "SIGUSR1", "SIGUSR2",
};
static const struct bit_names signals = {signal_names, COUNT_OF(signal_names), "SIG", 1};

static int64_t start_of(const struct kinfo_proc *info)
{
    const struct timeval start = info->kp_proc.p_starttime;
    return (int64_t)start.tv_sec * SECOND + start.tv_usec * MICROSECOND;
}

static bool read_unique_ids(int32_t pid, struct unique_ids *ids)
{
    struct unique_ids answer;
    if (pid_info(pid, FLAVOUR_UNIQUE_IDS, WITH_ZOMBIES, &answer, sizeof answer) != PRESENT)
        return false;
    *ids = answer;
    return true;
}

/* KERN_PROC_PID keeps 16 bytes of the name; its owner can have 31. */
static struct value full_name(const struct kinfo_proc *info, struct snapshot *snapshot)
{
    const struct span name = SPAN_OF_ARRAY(info->kp_proc.p_comm);
    struct proc_bsdinfo bsd;
    if (name.length >= MAXCOMLEN &&
        pid_info(info->kp_proc.p_pid, PROC_PIDTBSDINFO, WITH_ZOMBIES, &bsd, sizeof bsd) ==
            PRESENT &&
        bsd.pbi_name[0] != '\0')
        return snapshot_text(snapshot, SPAN_OF_ARRAY(bsd.pbi_name));
    return snapshot_text(snapshot, name);
}

static struct value session_of(const struct kinfo_proc *info)
{
    /* getsid takes 0 for the caller, and does not find zombies. */
    if (info->kp_proc.p_pid == 0 || is_zombie(info))
        return absent(NONE);
    work_enter_call();
    const pid_t session = getsid(info->kp_proc.p_pid);
    work_leave_call();
    return session >= 0 ? integer_value(session) : absent(state_of_errno(errno));
}

/* KERN_PROC_PID clamps the status to 16 bits, which exit(256) and exit(-1) overflow. */
static struct value wait_status_of(const struct kinfo_proc *info)
{
    if (!is_zombie(info))
        return absent(NONE);
    if (info->kp_proc.p_xstat != UINT16_MAX)
        return integer_value(info->kp_proc.p_xstat);
    struct proc_bsdinfo bsd;
    const enum state state =
        pid_info(info->kp_proc.p_pid, PROC_PIDTBSDINFO, WITH_ZOMBIES, &bsd, sizeof bsd);
    return state == PRESENT ? integer_value(bsd.pbi_xstatus) : absent(state);
}

static void store_identity(const struct identity *identity, struct snapshot *snapshot)
{
    const struct kinfo_proc *const info = &identity->info;
    const struct extern_proc *const proc = &info->kp_proc;
    const bool traced = proc->p_flag & P_TRACED;
    struct value *const values = snapshot->values;
    values[PROCESS_PID] = values[ORIGIN_PID] = integer_value(proc->p_pid);
    values[PROCESS_PPID] = integer_value(info->kp_eproc.e_ppid);
    values[PROCESS_PGID] = integer_value(info->kp_eproc.e_pgid);
    values[PROCESS_UID] = integer_value(info->kp_eproc.e_ucred.cr_uid);
    values[PROCESS_GID] = integer_value(info->kp_eproc.e_ucred.cr_groups[0]);
    values[PROCESS_REAL_UID] = integer_value(info->kp_eproc.e_pcred.p_ruid);
    values[PROCESS_REAL_GID] = integer_value(info->kp_eproc.e_pcred.p_rgid);
    values[PROCESS_KERNEL] = integer_value(proc->p_pid == 0);
    values[PROCESS_TRANSLATED] = integer_value(is_translated(info));
    values[PROCESS_TRACED] = integer_value(traced);
    /* A debugger adopts the process that it attaches to. */
    values[PROCESS_TRACER_PID] = traced ? values[PROCESS_PPID] : absent(NONE);
    values[PROCESS_SIGNALS_IGNORED] = bit_list(snapshot, proc->p_sigignore, &signals);
    values[PROCESS_SIGNALS_CAUGHT] = bit_list(snapshot, proc->p_sigcatch, &signals);
    values[SCHED_NICE] = integer_value(proc->p_nice);
    values[PROCESS_STARTED] = values[ORIGIN_START] = integer_value(start_of(info));
    const int64_t elapsed = clock_wall() - start_of(info);
    values[PROCESS_ELAPSED] = elapsed >= 0 ? integer_value(elapsed) : absent(FAILED);
    values[ORIGIN_UPTIME] = integer_value(clock_monotonic());
    if (identity->has_ids) {
        values[ORIGIN_INSTANCE] = integer_value((int64_t)identity->ids.process);
        values[ORIGIN_IMAGE] = integer_value((uint32_t)identity->ids.version);
    }
    /* Any other p_stat only means "alive": the rest must come from the threads. */
    if (is_zombie(info) || proc->p_stat == SSTOP)
        values[PROCESS_STATE] = text_value(is_zombie(info) ? STATE_ZOMBIE : STATE_STOPPED);
    store_exit_status(snapshot, wait_status_of(info));
    values[PROCESS_NAME] = full_name(info, snapshot);
    values[PROCESS_SID] = session_of(info);
}

enum state read_identity(struct os_process *process, struct snapshot *snapshot)
{
    /* The ids are read first and last, so that they enclose every other call. */
    struct identity *const identity = &process->identity;
    identity->has_ids = read_unique_ids(process->pid, &identity->ids);
    const enum state state = read_kinfo(process->pid, &identity->info);
    if (state == PRESENT)
        store_identity(identity, snapshot);
    return state;
}

enum sameness os_verify(struct os_process *process)
{
    const struct identity *const before = &process->identity;
    struct identity after = {0};
    const enum state state = read_kinfo(process->pid, &after.info);
    if (state == GONE || (state == PRESENT && start_of(&after.info) != start_of(&before->info)))
        return GONE_PROCESS;
    after.has_ids = read_unique_ids(process->pid, &after.ids);
    if (before->has_ids && after.has_ids && before->ids.process != after.ids.process)
        return GONE_PROCESS;
    const bool same = state == PRESENT && before->has_ids == after.has_ids &&
                      before->ids.version == after.ids.version &&
                      is_zombie(&before->info) == is_zombie(&after.info) &&
                      is_exiting(&before->info) == is_exiting(&after.info) &&
                      span_equal(SPAN_OF_ARRAY(before->info.kp_proc.p_comm),
                                 SPAN_OF_ARRAY(after.info.kp_proc.p_comm));
    return same ? SAME_PROCESS : CHANGED_PROCESS;
}

enum state os_glance(struct glance *glance, struct arena *arena)
{
    struct kinfo_proc info;
    const enum state state = read_kinfo(glance->pid, &info);
    if (state != PRESENT)
        return state;
    glance->ppid = info.kp_eproc.e_ppid;
    glance->sid = (int32_t)integer_or(session_of(&info), -1);
    glance->start = start_of(&info);
    glance->zombie = is_zombie(&info);
    span_copy_into(SPAN_OF_ARRAY(info.kp_proc.p_comm), glance->name, sizeof glance->name);
    const struct value coalition = arena != NULL ? coalition_of(glance->pid) : absent(NONE);
    if (is_present(coalition))
        glance->groups = arena_printf(arena, "%lld", (long long)coalition.integer);
    return PRESENT;
}

enum state read_parent(struct os_process *process, struct snapshot *snapshot)
{
    struct kinfo_proc parent;
    const enum state state =
        process->pid == 0 ? NONE : read_kinfo(process->identity.info.kp_eproc.e_ppid, &parent);
    if (state == PRESENT)
        snapshot->values[PROCESS_PARENT_NAME] = full_name(&parent, snapshot);
    return state;
}

enum state read_terminal(struct os_process *process, struct snapshot *snapshot)
{
    const dev_t device = process->identity.info.kp_eproc.e_tdev;
    if (device == NODEV)
        return NONE;
    char name[MAXPATHLEN];
    work_enter_call();
    const char *const found = devname_r(device, S_IFCHR, name, sizeof name);
    work_leave_call();
    if (found == NULL)
        return FAILED;
    snapshot->values[PROCESS_TTY] = snapshot_text(snapshot, span_of(found));
    return PRESENT;
}

enum state read_architecture(struct os_process *process, struct snapshot *snapshot)
{
    struct {
        cpu_type_t type;
        cpu_subtype_t subtype;
    } code = {CPU_TYPE_X86_64, 0};
    const enum state state =
        is_translated(&process->identity.info)
            ? PRESENT
            : pid_info(process->pid, FLAVOUR_ARCHITECTURE, 0, &code, sizeof code);
    const char *const name = code.type == CPU_TYPE_ARM64    ? "arm64"
                             : code.type == CPU_TYPE_X86_64 ? "x86_64"
                             : code.type == CPU_TYPE_X86    ? "i386"
                                                            : NULL;
    if (state == PRESENT && name != NULL)
        snapshot->values[PROCESS_ARCHITECTURE] = text_value(name);
    return state;
}

enum state read_coalition(struct os_process *process, struct snapshot *snapshot)
{
    snapshot->values[PROCESS_COALITION] = coalition_of(process->pid);
    return PRESENT;
}

/* Private calls are looked up at run time, so that pstat starts on a system without them. */
static bool find_private(const char *name, void *function_pointer)
{
    const void *const address = dlsym(RTLD_DEFAULT, name);
    memcpy(function_pointer, &address, sizeof address);
    return address != NULL;
}

enum state read_responsible(struct os_process *process, struct snapshot *snapshot)
{
    pid_t (*responsible_for)(pid_t) = NULL;
    if (process->pid == 0)
        return NONE;
    if (!find_private("responsibility_get_pid_responsible_for_pid", &responsible_for))
        return UNSUPPORTED;
    errno = 0;
    work_enter_call();
    const pid_t responsible = responsible_for(process->pid);
    work_leave_call();
    if (responsible <= 0)
        return state_of_errno(errno);
    snapshot->values[PROCESS_RESPONSIBLE_PID] = integer_value(responsible);
    return PRESENT;
}

enum state read_jetsam(struct os_process *process, struct snapshot *snapshot)
{
    int (*control)(uint32_t command, int32_t pid, uint32_t flags, void *buffer, size_t size) = NULL;
    struct {
        int32_t pid, priority;
        uint64_t user_data;
        int32_t limit;
        uint32_t state;
    } entry;
    if (process->pid == 0) /* which would ask for the list of all */
        return NONE;
    if (!find_private("memorystatus_control", &control))
        return UNSUPPORTED;
    work_enter_call();
    const int written = control(JETSAM_GET_PRIORITY_LIST, process->pid, 0, &entry, sizeof entry);
    work_leave_call();
    if (written != sizeof entry || entry.pid != process->pid)
        return written < 0 ? state_of_errno(errno) : FAILED;
    snapshot->values[MEMORY_JETSAM_PRIORITY] = integer_value(entry.priority);
    return PRESENT;
}
