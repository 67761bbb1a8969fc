/* Apple's calls under the guard, with their several ways of failing turned into reasons. */
#include <errno.h>
#include <libproc.h>
#include <sys/proc.h>

#include "os/darwin/process.h"
#include "work.h"

enum { LIST_SLACK = 16, LONGEST_LIST_BYTES = 256 << 20, TRANSLATED_FLAG = 0x20000 };

enum state state_of_errno(int error)
{
    switch (error) {
    case EPERM:
    case EACCES:
        return DENIED;
    case ESRCH:
        return GONE;
    case EINVAL: /* a flavour or version that this kernel does not know */
    case ENOTSUP:
    case ENOSYS:
        return UNSUPPORTED;
    default:
        return FAILED;
    }
}

struct value sysctl_number(const char *name)
{
    union {
        int32_t narrow;
        int64_t wide;
    } number = {.wide = 0};
    size_t size = sizeof number;
    if (sysctlbyname(name, &number, &size, NULL, 0) != 0)
        return absent(errno == ENOENT ? UNSUPPORTED : state_of_errno(errno));
    return integer_value(size == sizeof number.narrow ? number.narrow : number.wide);
}

static int call_pidinfo(int32_t pid, int flavour, uint64_t argument, void *info, size_t size)
{
    errno = 0; /* 0 is both a failure and an empty list */
    work_enter_call();
    const int written = proc_pidinfo(pid, flavour, argument, info, (int)size);
    work_leave_call();
    return written;
}

enum state pid_info(int32_t pid, int flavour, uint64_t argument, void *info, size_t size)
{
    const int written = call_pidinfo(pid, flavour, argument, info, size);
    return written <= 0 ? state_of_errno(errno) : (size_t)written == size ? PRESENT : FAILED;
}

enum state pid_list(int32_t pid, int flavour, size_t item_size, size_t expected,
                    struct arena *arena, const void **items, size_t *count)
{
    for (size_t size = (expected + LIST_SLACK) * item_size; size < LONGEST_LIST_BYTES; size *= 2) {
        char *const bytes = buffer_reserve(work_buffer(), size);
        const int written = call_pidinfo(pid, flavour, 0, bytes, size);
        if (written <= 0 && errno != 0)
            return state_of_errno(errno);
        if ((size_t)written < size) {
            *items = arena_copy(arena, bytes, (size_t)written);
            *count = (size_t)written / item_size;
            return PRESENT;
        }
    }
    return FAILED;
}

enum state read_kinfo(int32_t pid, struct kinfo_proc *info)
{
    int name[] = {CTL_KERN, KERN_PROC, KERN_PROC_PID, pid};
    struct kinfo_proc answer;
    size_t size = sizeof answer;
    work_enter_call();
    const int result = sysctl(name, COUNT_OF(name), &answer, &size, NULL, 0);
    work_leave_call();
    if (result != 0)
        return state_of_errno(errno);
    /* A missing process is a success with nothing in it. */
    if (size != sizeof answer)
        return size == 0 ? GONE : FAILED;
    *info = answer;
    return PRESENT;
}

bool is_zombie(const struct kinfo_proc *info)
{
    return info->kp_proc.p_stat == SZOMB;
}

bool is_exiting(const struct kinfo_proc *info)
{
    return info->kp_proc.p_flag & P_WEXIT;
}

bool is_translated(const struct kinfo_proc *info)
{
    return info->kp_proc.p_flag & TRANSLATED_FLAG;
}

struct value is_unlinked(const struct vinfo_stat *file)
{
    return file->vst_mode != 0 ? integer_value(file->vst_nlink == 0) : absent(FAILED);
}

struct value coalition_of(int32_t pid)
{
    struct {
        uint64_t resource, jetsam, reserved[3];
    } coalitions;
    const enum state state = pid_info(pid, FLAVOUR_COALITION, 0, &coalitions, sizeof coalitions);
    return state == PRESENT ? integer_value((int64_t)coalitions.resource) : absent(state);
}
