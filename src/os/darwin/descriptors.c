/* Open descriptors: their number, and the rows of --fds. */
#include "os/darwin/descriptors.h"

#include <errno.h>
#include <sys/stat.h>

#include "os/peers.h"
#include "os/store.h"
#include "work.h"

enum {
    KERNEL_READ = 1, /* fi_openflags does not hold O_RDONLY and O_WRONLY */
    KERNEL_WRITE = 2,
    LARGEST_PIPE_BYTES = 65536, /* a smaller pipe grows when it fills */
    ATOMIC_WRITE_BYTES = 512,   /* up to this, a write waits until all of it fits */
    BLOCK_BYTES = 512,
    USUAL_DESCRIPTORS = 240,
    FDS_PER_THREAD = 256,
};

static enum state list_descriptors(int32_t pid, struct arena *arena, const struct proc_fdinfo **fds,
                                   size_t *count)
{
    const void *items = NULL;
    const enum state state =
        pid_list(pid, PROC_PIDLISTFDS, sizeof **fds, USUAL_DESCRIPTORS, arena, &items, count);
    *fds = items;
    return state;
}

enum state read_descriptor_list(struct os_process *process, struct snapshot *snapshot)
{
    const enum state state =
        list_descriptors(process->pid, &snapshot->arena, &process->fds, &process->fd_count);
    if (state == PRESENT)
        snapshot->values[FILES_OPEN] = unsigned_value(process->fd_count);
    else
        process->failure_to_list = state;
    return state;
}

static enum state fd_info(int32_t pid, int32_t fd, int flavour, void *info, size_t size)
{
    work_enter_call();
    const int written = proc_pidfdinfo(pid, fd, flavour, info, (int)size);
    work_leave_call();
    if (written > 0)
        return (size_t)written == size ? PRESENT : FAILED;
    /* Closed since the listing, and perhaps opened again as something else. */
    return errno == EBADF || errno == ENOTSOCK ? GONE : state_of_errno(errno);
}

static struct value mode_of(const struct proc_fileinfo *file)
{
    return access_mode(file->fi_openflags & KERNEL_READ, file->fi_openflags & KERNEL_WRITE);
}

static enum state read_vnode(const struct descriptor_scan *scan, int32_t fd, struct value *row)
{
    struct vnode_fdinfowithpath info;
    const enum state state =
        fd_info(scan->process->pid, fd, PROC_PIDFDVNODEPATHINFO, &info, sizeof info);
    if (state != PRESENT)
        return state;
    const struct vinfo_stat *const about = &info.pvip.vip_vi.vi_stat;
    const struct span path = SPAN_OF_ARRAY(info.pvip.vip_path);
    row[FD_KIND] = text_value(kind_of_mode(about->vst_mode));
    row[FD_MODE] = mode_of(&info.pfi);
    row[FD_PATH] = path.length > 0 ? snapshot_text(scan->snapshot, path) : absent(UNSUPPORTED);
    row[FD_DELETED] = integer_value(about->vst_nlink == 0);
    row[FD_INODE] = integer_value((int64_t)about->vst_ino);
    row[FD_DEVICE] = integer_value(about->vst_dev);
    if (S_ISREG(about->vst_mode)) {
        const int64_t allocated = about->vst_blocks * BLOCK_BYTES;
        row[FD_SIZE] = integer_value(about->vst_size);
        row[FD_OFFSET] = integer_value(info.pfi.fi_offset);
        if (about->vst_nlink == 0)
            row[FD_HELD] = integer_value(allocated < about->vst_size ? allocated : about->vst_size);
    }
    return PRESENT;
}

static enum state read_pipe(int32_t pid, int32_t fd, struct value *row)
{
    struct pipe_fdinfo info;
    const enum state state = fd_info(pid, fd, PROC_PIDFDPIPEINFO, &info, sizeof info);
    if (state != PRESENT)
        return state;
    const bool writes = info.pfi.fi_openflags & KERNEL_WRITE;
    const int64_t queued = info.pipeinfo.pipe_stat.vst_size;
    row[FD_MODE] = mode_of(&info.pfi);
    row[FD_INODE] = row[FD_END] = integer_value((int64_t)info.pipeinfo.pipe_handle);
    if (info.pipeinfo.pipe_peerhandle != 0)
        row[FD_OTHER_END] = integer_value((int64_t)info.pipeinfo.pipe_peerhandle);
    row[writes ? FD_SEND_QUEUE : FD_RECEIVE_QUEUE] = integer_value(queued);
    row[FD_PIPE_FULL] = integer_value(writes && LARGEST_PIPE_BYTES - queued < ATOMIC_WRITE_BYTES);
    return PRESENT;
}

static enum state read_socket(const struct descriptor_scan *scan, int32_t fd, struct value *row)
{
    struct socket_fdinfo info;
    const enum state state =
        fd_info(scan->process->pid, fd, PROC_PIDFDSOCKETINFO, &info, sizeof info);
    if (state != PRESENT)
        return state;
    row[FD_MODE] = mode_of(&info.pfi);
    store_socket(scan->snapshot, row, &info.psi);
    return PRESENT;
}

static enum state read_shared_memory(const struct descriptor_scan *scan, int32_t fd,
                                     struct value *row)
{
    struct pshm_fdinfo info;
    const enum state state =
        fd_info(scan->process->pid, fd, PROC_PIDFDPSHMINFO, &info, sizeof info);
    if (state != PRESENT)
        return state;
    row[FD_MODE] = mode_of(&info.pfi);
    row[FD_PATH] = snapshot_text(scan->snapshot, SPAN_OF_ARRAY(info.pshminfo.pshm_name));
    row[FD_SIZE] = integer_value(info.pshminfo.pshm_stat.vst_size);
    return PRESENT;
}

static void read_descriptor(void *context, size_t item)
{
    /* By PROX_FDTYPE_*. Only its mode tells what a vnode is. */
    static const char *const kinds[] = {"other",     NULL,        "socket",  "shm",
                                        "semaphore", "kqueue",    "pipe",    "fsevents",
                                        "other",     "netpolicy", "channel", "nexus"};
    const struct descriptor_scan *const scan = context;
    const struct proc_fdinfo *const fd = &scan->process->fds[item];
    struct value *const row = scan->snapshot->tables[TABLE_FDS].rows[item];
    if (fd->proc_fdtype != PROX_FDTYPE_VNODE)
        row[FD_KIND] = text_value(kinds[fd->proc_fdtype < COUNT_OF(kinds) ? fd->proc_fdtype : 0]);
    enum state state = PRESENT;
    if (fd->proc_fdtype == PROX_FDTYPE_VNODE)
        state = read_vnode(scan, fd->proc_fd, row);
    else if (fd->proc_fdtype == PROX_FDTYPE_PIPE)
        state = read_pipe(scan->process->pid, fd->proc_fd, row);
    else if (fd->proc_fdtype == PROX_FDTYPE_SOCKET)
        state = read_socket(scan, fd->proc_fd, row);
    else if (fd->proc_fdtype == PROX_FDTYPE_PSHM)
        state = read_shared_memory(scan, fd->proc_fd, row);
    if (state == GONE)
        row[FD_NUMBER] = absent(GONE);
    else if (state != PRESENT)
        store_unreadable_descriptor(row, state);
}

enum state read_descriptors(struct os_process *process, struct snapshot *snapshot)
{
    if (process->fds == NULL)
        return process->failure_to_list != UNREAD ? process->failure_to_list : TIMEOUT;
    for (size_t i = 0; i < process->fd_count; i++)
        table_add_row(snapshot, TABLE_FDS)[FD_NUMBER] = integer_value(process->fds[i].proc_fd);
    scan_descriptors((struct descriptor_scan){process, snapshot}, FDS_PER_THREAD, read_descriptor);
    store_descriptor_summary(snapshot);
    EACH_ROW (row, &snapshot->tables[TABLE_FDS]) {
        if (is_text(row[FD_KIND], "socket") && row[FD_STATE].state == UNREAD) {
            withdraw_socket_totals(snapshot, row[FD_MODE].state);
            break;
        }
    }
    if ((process->wanted & BIT(M_FD_PEERS)) || has_blocked_pipe(snapshot))
        find_peers(snapshot);
    return PRESENT;
}

enum state os_offer_ends(int32_t pid, struct peer_search *search)
{
    struct arena scratch = {0};
    const struct proc_fdinfo *fds = NULL;
    size_t count = 0;
    const enum state state = list_descriptors(pid, &scratch, &fds, &count);
    for (size_t i = 0; state == PRESENT && i < count && !peer_search_is_over(search); i++) {
        struct value row[FD_COLUMNS] = {0};
        struct socket_fdinfo socket;
        if (fds[i].proc_fdtype == PROX_FDTYPE_PIPE &&
            read_pipe(pid, fds[i].proc_fd, row) == PRESENT)
            peer_search_offer(search, pid, row[FD_END].integer, row[FD_MODE]);
        else if (fds[i].proc_fdtype == PROX_FDTYPE_SOCKET &&
                 fd_info(pid, fds[i].proc_fd, PROC_PIDFDSOCKETINFO, &socket, sizeof socket) ==
                     PRESENT)
            peer_search_offer(search, pid, (int64_t)socket.psi.soi_so, mode_of(&socket.pfi));
    }
    arena_free(&scratch);
    return state;
}
