/* The executable, the working directory and the arguments. */
#include <errno.h>
#include <libproc.h>
#include <sys/proc.h>

#include "os/darwin/procargs.h"
#include "os/darwin/process.h"
#include "work.h"

static struct value bundle_name(struct snapshot *snapshot, struct span path)
{
    while (path.length > 0) {
        struct span part = span_take_until(&path, '/');
        if (path.length > 0 && span_take_suffix(&part, ".app"))
            return snapshot_text(snapshot, part);
    }
    return absent(NONE);
}

/*
 * proc_pidpath checks only that some file is at the path. The executable is normally the lowest
 * mapped file, and its owner can see whether that one still has a link.
 */
static bool was_replaced(int32_t pid, struct span path)
{
    struct proc_regionwithpathinfo first;
    return pid_info(pid, FLAVOUR_NEXT_MAPPED_FILE, 0, &first, sizeof first) == PRESENT &&
           span_equal(path, SPAN_OF_ARRAY(first.prp_vip.vip_path)) &&
           is_positive(is_unlinked(&first.prp_vip.vip_vi.vi_stat));
}

enum state read_path(struct os_process *process, struct snapshot *snapshot)
{
    if (process->pid == 0)
        return NONE;
    char path[PROC_PIDPATHINFO_MAXSIZE];
    work_enter_call();
    const int length = proc_pidpath(process->pid, path, sizeof path);
    work_leave_call();
    if (length <= 0) {
        /* For a live process, which os_verify makes sure of, these say that its file is gone. */
        if (is_exiting(&process->identity.info) || (errno != ENOENT && errno != ESRCH))
            return state_of_errno(errno);
        snapshot->values[PROCESS_EXE_DELETED] = integer_value(true);
        return NONE;
    }
    snapshot->values[PROCESS_EXE] = snapshot_text(snapshot, SPAN_OF_ARRAY(path));
    snapshot->values[PROCESS_BUNDLE] = bundle_name(snapshot, SPAN_OF_ARRAY(path));
    snapshot->values[PROCESS_EXE_DELETED] =
        integer_value(was_replaced(process->pid, SPAN_OF_ARRAY(path)));
    return PRESENT;
}

enum state read_cwd(struct os_process *process, struct snapshot *snapshot)
{
    struct proc_vnodepathinfo paths;
    const enum state state = pid_info(process->pid, PROC_PIDVNODEPATHINFO, 0, &paths, sizeof paths);
    if (state != PRESENT || paths.pvi_cdir.vip_path[0] == '\0')
        return state != PRESENT ? state : NONE;
    snapshot->values[PROCESS_CWD] = snapshot_text(snapshot, SPAN_OF_ARRAY(paths.pvi_cdir.vip_path));
    return PRESENT;
}

static enum state ask_procargs(int32_t pid, char *area, size_t *size)
{
    int name[] = {CTL_KERN, KERN_PROCARGS2, pid};
    work_enter_call();
    const int result = sysctl(name, COUNT_OF(name), area, size, NULL, 0);
    work_leave_call();
    if (result == 0)
        return PRESENT;
    if (errno != EINVAL)
        return state_of_errno(errno);
    /* EINVAL stands for every refusal; a call with the same rule says which this is. */
    struct proc_bsdinfo bsd;
    const enum state state = pid_info(pid, PROC_PIDTBSDINFO, 0, &bsd, sizeof bsd);
    return state == PRESENT ? FAILED : state;
}

enum state read_arguments(struct os_process *process, struct snapshot *snapshot)
{
    if (process->pid == 0)
        return NONE;
    const struct value most = sysctl_number("kern.argmax");
    if (!is_positive(most))
        return FAILED;
    /* With too little room the call succeeds, and returns the end: the environment. */
    const size_t room = (size_t)most.integer;
    size_t size = room;
    char *const area = buffer_reserve(work_buffer(), room);
    const enum state state = ask_procargs(process->pid, area, &size);
    if (state != PRESENT || size >= room)
        return state != PRESENT ? state : FAILED;
    snapshot->values[PROCESS_ARGS] = parse_procargs(snapshot, (struct span){area, size},
                                                    process->identity.info.kp_proc.p_flag & P_LP64);
    return PRESENT;
}
