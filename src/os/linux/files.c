#include "os/linux/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>
#include <unistd.h>

#include "work.h"

enum { STATX_WITHOUT_SYNC = 0x4000, STATX_BASICS = 0x7ff, BLOCK_BYTES = 512 };

/* The kernel's struct statx, which not every C library declares. */
struct kernel_statx {
    uint32_t mask, block_size;
    uint64_t attributes;
    uint32_t links, uid, gid;
    uint16_t mode;
    uint64_t inode, size, blocks, attributes_mask, times[8];
    uint32_t special_major, special_minor, major, minor;
    uint64_t spare[14];
};
_Static_assert(sizeof(struct kernel_statx) == 256, "as in linux/stat.h");

enum state cached_facts(int dir, const char *link, struct file_facts *facts)
{
    /* In a saved copy the link would lead to a file of this host. */
    if (!procfs.live)
        return UNSUPPORTED;
    struct kernel_statx about;
    work_enter_call();
    const long result = syscall(SYS_statx, dir, link, STATX_WITHOUT_SYNC, STATX_BASICS, &about);
    work_leave_call();
    if (result != 0)
        return state_of_errno(errno);
    *facts = (struct file_facts){about.mode,  about.links, makedev(about.major, about.minor),
                                 about.inode, about.size,  about.blocks * BLOCK_BYTES};
    return PRESENT;
}

enum lookup { NO_FILE, SAME_FILE, OTHER_FILE, CANNOT_TELL };

static enum lookup look_up(int dir, const char *path, uint64_t inode)
{
    struct stat about;
    if (fstatat(dir, path, &about, AT_SYMLINK_NOFOLLOW) == 0)
        return about.st_ino == inode ? SAME_FILE : OTHER_FILE;
    return errno == ENOENT || errno == ENOTDIR || errno == ENAMETOOLONG ? NO_FILE : CANNOT_TELL;
}

/*
 * Walking a path can block for good, and beyond the reach of SIGKILL. A thread in that state
 * would keep pstat from exiting, so a child process does the walk.
 */
static enum lookup look_up_aside(const struct os_process *process, struct span path, uint64_t inode)
{
    char rooted[sizeof "root" + PATH_MAX] = "root";
    char *const absolute = rooted + strlen(rooted);
    span_copy_into(path, absolute, PATH_MAX);
    if (!procfs.live || !work_is_guarded())
        return CANNOT_TELL;
    work_enter_call(); /* fork takes locks that a stalled look-up of a user may hold */
    const pid_t child = fork();
    if (child == 0) {
        close(STDOUT_FILENO);
        close(STDERR_FILENO);
        signal(SIGALRM, SIG_DFL);
        alarm(5);
        /* The path is from the target's root in a container, but from ours after a chroot. */
        const enum lookup found = look_up(process->live_dir, rooted, inode);
        _exit((int)(found != SAME_FILE && look_up(AT_FDCWD, absolute, inode) == SAME_FILE
                        ? SAME_FILE
                        : found));
    }
    int status = 0;
    const bool ended = child > 0 && waitpid(child, &status, 0) == child;
    work_leave_call();
    return ended && WIFEXITED(status) ? (enum lookup)WEXITSTATUS(status) : CANNOT_TELL;
}

bool take_deleted_mark(const struct os_process *process, struct span *path,
                       const struct file_facts *facts)
{
    struct span unmarked = *path;
    if (!span_take_suffix(&unmarked, " (deleted)"))
        return false;
    if (facts != NULL && facts->links > 0 &&
        look_up_aside(process, *path, facts->inode) == SAME_FILE)
        return false;
    *path = unmarked;
    return true;
}

static enum state store_link(const struct os_process *process, struct snapshot *snapshot,
                             const char *link, enum field_id path_id, enum field_id deleted_id)
{
    struct span path;
    const enum state state = read_link(process->live_dir, link, &path);
    if (state != PRESENT)
        return state;
    struct file_facts facts = {0};
    const bool has_facts = span_contains(path, " (deleted)") &&
                           cached_facts(process->live_dir, link, &facts) == PRESENT;
    const bool deleted = take_deleted_mark(process, &path, has_facts ? &facts : NULL);
    snapshot->values[path_id] = snapshot_text(snapshot, path);
    snapshot->values[deleted_id] = integer_value(deleted);
    return PRESENT;
}

enum state read_cwd(struct os_process *process, struct snapshot *snapshot)
{
    return store_link(process, snapshot, "cwd", PROCESS_CWD, PROCESS_CWD_DELETED);
}

enum state read_exe(struct os_process *process, struct snapshot *snapshot)
{
    struct value *const values = snapshot->values;
    const enum state state = store_link(process, snapshot, "exe", PROCESS_EXE, PROCESS_EXE_DELETED);
    if (state != PRESENT)
        return state;
    const enum lookup found = values[PROCESS_EXE_DELETED].integer
                                  ? look_up_aside(process, span_of(values[PROCESS_EXE].text), 0)
                                  : NO_FILE;
    if (found == CANNOT_TELL)
        return procfs.live ? FAILED : UNSUPPORTED;
    values[PROCESS_EXE_REPLACED] = integer_value(found != NO_FILE);
    return PRESENT;
}
