/* Open files and proc_pidfdinfo (xnu bsd/kern/proc_info.c, socket_info.c and sys_pipe.c). */
#include "sim.h"

#include <sys/fcntl.h>

/* Kernel values that the SDK does not export. */
enum { VREG = 1, VDIR = 2, VCHR = 4, PIPE_WANTW = 0x10 };
enum { PIPE_SMALL = 16384, PIPE_LARGE = 65536, FIRST_LATE_FD = 20, RW = FREAD | FWRITE };

struct descriptor {
    const char *owner; /* a process name, so that an exec or a new process inherits nothing */
    int32_t fd;
    uint32_t type, flags;
    const char *path;
    mode_t mode;
    bool deleted;
    off_t size, offset;    /* the size of a pipe or kqueue is what waits in it */
    uint64_t handle, peer; /* pipes and Unix sockets */
    int family, socket_type, tcp_state;
    uint8_t local[16], remote[16];
    uint16_t local_port, remote_port;
    short queue, handshakes, backlog;
    uint32_t unread, unsent;
};

#define VNODE(access, kind, name) \
    .type = PROX_FDTYPE_VNODE, .flags = (access), .mode = (kind), .path = (name)
#define PIPE(access, self, other, bytes) \
    .type = PROX_FDTYPE_PIPE, .flags = (access), .handle = (self), .peer = (other), .size = (bytes)
#define SOCKET(domain, kind) \
    .type = PROX_FDTYPE_SOCKET, .flags = RW, .family = (domain), .socket_type = (kind)
#define TCP(domain, state) SOCKET(domain, SOCK_STREAM), .tcp_state = (state)
#define IPV4(a, b, c, d) \
    { \
        [12] = (a), (b), (c), (d) \
    }
#define IPV6(last) \
    { \
        0x20, 0x01, 0x0d, 0xb8, [15] = (last) \
    }

/* Descriptors 0 to 2 are implied. */
static const struct descriptor descriptors[] = {
    {"clion", 3, VNODE(FWRITE | FAPPEND, S_IFREG, "/Users/dev/Library/Logs/idea.log"),
     .size = 123456, .offset = 123456},
    {"clion", 4, VNODE(FREAD, S_IFREG, "/Users/dev/index.db"), .size = 128 * MIB, .offset = 4096},
    {"clion", 5, VNODE(FREAD, S_IFDIR, "/Users/dev/my project"), .size = 640},
    {"clion", 6, VNODE(FREAD, S_IFCHR, "/dev/urandom")},
    {"clion", 7, VNODE(RW, S_IFREG, "/private/tmp/scratch"), .size = 2048, .deleted = true},
    {"clion", 8, PIPE(FWRITE, 0xa1, 0xa2, 100)},
    {"clion", 9, .type = PROX_FDTYPE_KQUEUE, .flags = RW, .size = 2},
    {"clion", 10, .type = PROX_FDTYPE_PSHM, .flags = RW, .path = "/clion.shm", .size = 65536},
    {"clion", 11, TCP(AF_INET, TSI_S_LISTEN), .local = IPV4(127, 0, 0, 1), .local_port = 63342,
     .queue = 2, .handshakes = 3, .backlog = 128},
    {"clion", 12, TCP(AF_INET, TSI_S_ESTABLISHED), .local = IPV4(192, 0, 2, 10),
     .local_port = 50123, .remote = IPV4(198, 51, 100, 7), .remote_port = 443, .unread = 300,
     .unsent = 40},
    {"clion", 13, TCP(AF_INET6, TSI_S_ESTABLISHED), .local = IPV6(1), .local_port = 50124,
     .remote = IPV6(2), .remote_port = 8443},
    {"clion", 14, SOCKET(AF_INET, SOCK_DGRAM), .local_port = 5353},
    {"clion", 15, SOCKET(AF_UNIX, SOCK_STREAM), .path = "/tmp/clion.sock", .backlog = 5},
    {"clion", 16, SOCKET(AF_UNIX, SOCK_STREAM), .handle = 0xb1, .peer = 0xb2},
    {"clion", 17, .type = PROX_FDTYPE_PSEM, .flags = RW},
    {"clion", 19, .type = PROX_FDTYPE_NETPOLICY, .flags = FREAD},
    {"fsnotifier", 3, PIPE(FREAD, 0xa2, 0xa1, 100)},
    {"clangd", 3, SOCKET(AF_UNIX, SOCK_STREAM), .handle = 0xb2, .peer = 0xb1},
    {"after-exec", 3, VNODE(FREAD, S_IFREG, "/tmp/after-exec.txt"), .size = 10},
    {"reused", 3, VNODE(FREAD, S_IFREG, "/tmp/reused.txt"), .size = 20},
    {HOSTILE, 3, VNODE(FREAD, S_IFREG, "/tmp/file-" HOSTILE), .size = 30},
    {HOSTILE, 4, SOCKET(AF_UNIX, SOCK_STREAM), .path = "/tmp/sock-" HOSTILE, .backlog = 5},
    {"clogged", 3, VNODE(FWRITE, S_IFREG, "/private/tmp/huge.log"), .size = 200 * MIB,
     .offset = 200 * MIB, .deleted = true},
    {"clogged", 4, TCP(AF_INET, TSI_S_LISTEN), .local_port = 8080, .queue = 16, .backlog = 16},
    {"clogged", 5, PIPE(FWRITE, 0xc1, 0xc2, PIPE_LARGE)},
    {"slow-reader", 3, PIPE(FREAD, 0xc2, 0xc1, PIPE_LARGE)},
    /* A write of up to PIPE_BUF bytes waits for room for all of it. */
    {"chatty", 3, PIPE(FWRITE, 0xd1, 0xd2, PIPE_LARGE - 36)},
    {"chatty", 4, SOCKET(AF_INET6, SOCK_DGRAM), .local = {0xfe, 0x80, 0, 4, [15] = 1},
     .local_port = 123},
    {"dead-mount", 3, VNODE(FREAD, S_IFREG, "/Users/dev/before.txt"), .size = 1},
    {"dead-mount", 4, VNODE(FREAD, S_IFREG, "/Volumes/dead/one.txt"), .size = 2},
    {"dead-mount", 5, VNODE(FREAD, S_IFREG, "/Users/dev/between.txt"), .size = 3},
    {"dead-mount", 6, VNODE(FREAD, S_IFREG, "/Volumes/dead/two.txt"), .size = 4},
    {"dead-mount", 7, VNODE(FREAD, S_IFREG, "/Users/dev/after.txt"), .size = 5},
};

static const struct descriptor *find(const struct process *p, int fd)
{
    static const struct descriptor terminal = {VNODE(RW, S_IFCHR, "/dev/ttys003")};
    static const struct descriptor null = {VNODE(RW, S_IFCHR, "/dev/null")};
    static const struct descriptor late = {VNODE(FREAD, S_IFREG, "/tmp/late.txt")};

    if (p->pid == 0 || fd < 0)
        return NULL;
    if (fd <= 2)
        return p->has_tty ? &terminal : &null;
    if (fd >= FIRST_LATE_FD)
        return (uint32_t)(fd - FIRST_LATE_FD) < p->late_fds ? &late : NULL;
    for (const struct descriptor *d = descriptors; d < descriptors + LENGTH(descriptors); d++) {
        if (d->fd == fd && strcmp(d->owner, sim_name(p)) == 0)
            return d;
    }
    return NULL;
}

/* The size of the table, which doubles as it fills. It is not the number of open files. */
uint32_t sim_fd_slots(const struct process *p)
{
    uint32_t slots = p->pid == 0 ? 0 : 25;
    while (slots && slots < FIRST_LATE_FD + p->late_fds)
        slots *= 2;
    return slots;
}

size_t sim_list_fds(const struct process *p, void *buffer, size_t size)
{
    size_t used = 0;
    if (!buffer)
        return (sim_fd_slots(p) + 20) * sizeof(struct proc_fdinfo);
    sim_grow(LIST_FDS, p->pid);
    for (int32_t fd = 0; fd < (int32_t)sim_fd_slots(p); fd++) {
        const struct descriptor *const d = find(p, fd);
        if (d && size - used >= sizeof(struct proc_fdinfo)) {
            const struct proc_fdinfo entry = {fd, d->type};
            memcpy((char *)buffer + used, &entry, sizeof entry);
            used += sizeof entry;
        }
    }
    return used;
}

void sim_vnode(const char *path, mode_t mode, off_t size, bool deleted, struct vnode_info_path *out)
{
    uint32_t inode = 0;
    for (const char *c = path; *c; c++)
        inode = (inode * 31 + (uint8_t)*c) % 99999989;
    out->vip_vi.vi_stat = (struct vinfo_stat){
        .vst_dev = 0x01000010,
        .vst_ino = inode,
        .vst_nlink = !deleted,
        .vst_mode = (uint16_t)(mode | 0644),
        .vst_uid = USER_UID,
        .vst_gid = USER_GID,
        .vst_size = size,
        .vst_blocks = (size + 511) / 512,
        .vst_blksize = 4096,
    };
    if (mode == S_IFCHR) {
        out->vip_vi.vi_stat.vst_rdev = strstr(path, "tty")    ? DEV_TTYS003
                                       : strstr(path, "null") ? DEV_NULL
                                                              : 0x11000001;
    }
    out->vip_vi.vi_type = mode == S_IFDIR ? VDIR : mode == S_IFCHR ? VCHR : VREG;
    copy_text(out->vip_path, sizeof out->vip_path, path);
}

/* Handles are hashes of kernel addresses, so they use all 64 bits. Zero stays zero. */
static uint64_t hashed(uint64_t handle)
{
    return handle * UINT64_C(0x9e3779b97f4a7c15);
}

static void fill_socket(const struct descriptor *d, struct socket_info *info)
{
    const uint64_t handle = d->handle ? d->handle : 0x100 + (uint64_t)(d - descriptors);
    info->soi_so = hashed(handle);
    info->soi_pcb = hashed(handle << 16);
    info->soi_family = d->family;
    info->soi_type = d->socket_type;
    info->soi_options = d->backlog ? SO_ACCEPTCONN : 0;
    info->soi_state = d->peer || d->remote_port ? SOI_S_ISCONNECTED : 0;
    info->soi_qlen = (short)(d->queue + d->handshakes);
    info->soi_incqlen = d->handshakes;
    info->soi_qlimit = d->backlog;
    info->soi_rcv = (struct sockbuf_info){.sbi_cc = d->unread, .sbi_hiwat = 131072};
    info->soi_snd = (struct sockbuf_info){.sbi_cc = d->unsent, .sbi_hiwat = 146988};

    if (d->family == AF_UNIX) {
        struct un_sockinfo *const un = &info->soi_proto.pri_un;
        info->soi_kind = SOCKINFO_UN;
        un->unsi_conn_so = hashed(d->peer);
        un->unsi_conn_pcb = hashed(d->peer << 16);
        if (d->path) {
            struct sockaddr_un *const address = &un->unsi_addr.ua_sun;
            address->sun_len = sizeof *address;
            address->sun_family = AF_UNIX;
            copy_text(address->sun_path, sizeof address->sun_path, d->path);
        }
        return;
    }
    struct in_sockinfo *const in = &info->soi_proto.pri_tcp.tcpsi_ini;
    const bool tcp = d->socket_type == SOCK_STREAM;
    info->soi_kind = tcp ? SOCKINFO_TCP : SOCKINFO_IN;
    info->soi_protocol = tcp ? IPPROTO_TCP : IPPROTO_UDP;
    info->soi_proto.pri_tcp.tcpsi_state = d->tcp_state;
    in->insi_vflag = d->family == AF_INET ? INI_IPV4 : INI_IPV6;
    in->insi_lport = __builtin_bswap16(d->local_port);
    in->insi_fport = __builtin_bswap16(d->remote_port);
    memcpy(&in->insi_laddr, d->local, sizeof d->local);
    memcpy(&in->insi_faddr, d->remote, sizeof d->remote);
}

/* Both ends report the one buffer, whose capacity grows on demand. */
static void fill_pipe(const struct descriptor *d, struct pipe_info *info)
{
    info->pipe_stat = (struct vinfo_stat){
        .vst_mode = S_IFIFO | 0660,
        .vst_nlink = 1,
        .vst_uid = sim.uid,
        .vst_size = d->size,
        .vst_blksize = d->size > PIPE_SMALL ? PIPE_LARGE : PIPE_SMALL,
        .vst_blocks = d->size > 0,
    };
    info->pipe_handle = hashed(d->handle);
    info->pipe_peerhandle = hashed(d->peer);
    info->pipe_status = d->size == PIPE_LARGE && d->flags == FREAD ? PIPE_WANTW : 0;
}

/* Every reply starts with a proc_fileinfo, and flavour 1's is a prefix of flavour 2's. */
union reply {
    struct vnode_fdinfowithpath vnode;
    struct socket_fdinfo socket;
    struct pshm_fdinfo shm;
    struct pipe_fdinfo pipe;
    struct kqueue_fdinfo kqueue;
};

static void fill(const struct descriptor *d, union reply *reply)
{
    reply->vnode.pfi = (struct proc_fileinfo){
        .fi_openflags = d->flags,
        .fi_offset = d->offset,
        .fi_type = (int32_t)d->type,
        .fi_status = d->owner ? PROC_FP_CLEXEC : PROC_FP_SHARED,
    };
    if (d->type == PROX_FDTYPE_VNODE) {
        if (sim.stall == STALL_FDINFO && strstr(d->path, "/Volumes/dead") == d->path)
            sim_stall();
        sim_vnode(d->path, d->mode, d->size, d->deleted, &reply->vnode.pvip);
    } else if (d->type == PROX_FDTYPE_SOCKET) {
        if (sim.stall == STALL_SOCKET)
            sim_stall();
        fill_socket(d, &reply->socket.psi);
    } else if (d->type == PROX_FDTYPE_PIPE) {
        fill_pipe(d, &reply->pipe.pipeinfo);
    } else if (d->type == PROX_FDTYPE_PSHM) {
        struct pshm_info *const shm = &reply->shm.pshminfo;
        shm->pshm_stat.vst_size = d->size;
        copy_text(shm->pshm_name, sizeof shm->pshm_name, d->path);
    } else {
        reply->kqueue.kqueueinfo.kq_stat =
            (struct vinfo_stat){.vst_mode = S_IFIFO, .vst_size = d->size, .vst_blksize = 32};
    }
}

static int fd_info(int pid, int fd, int flavor, void *buffer, uint32_t size, size_t *written)
{
    static const struct {
        uint32_t type, size;
    } flavors[] = {
        [PROC_PIDFDVNODEINFO] = {PROX_FDTYPE_VNODE, sizeof(struct vnode_fdinfo)},
        [PROC_PIDFDVNODEPATHINFO] = {PROX_FDTYPE_VNODE, sizeof(struct vnode_fdinfowithpath)},
        [PROC_PIDFDSOCKETINFO] = {PROX_FDTYPE_SOCKET, sizeof(struct socket_fdinfo)},
        [PROC_PIDFDPSHMINFO] = {PROX_FDTYPE_PSHM, sizeof(struct pshm_fdinfo)},
        [PROC_PIDFDPIPEINFO] = {PROX_FDTYPE_PIPE, sizeof(struct pipe_fdinfo)},
        [PROC_PIDFDKQUEUEINFO] = {PROX_FDTYPE_KQUEUE, sizeof(struct kqueue_fdinfo)},
    };
    if (flavor < 1 || flavor > PROC_PIDFDCHANNELINFO)
        return EINVAL;
    if ((size_t)flavor >= LENGTH(flavors) || !flavors[flavor].size)
        sim_host_abort("proc_pidfdinfo flavour %d is not modelled", flavor);
    if (size < flavors[flavor].size)
        return ENOMEM;
    const struct process *const p = sim_find(pid, false);
    if (!p)
        return ESRCH;
    if (!sim_may_inspect(p))
        return EPERM;
    const struct descriptor *const d = find(p, fd);
    if (!d)
        return EBADF;
    if (d->type != flavors[flavor].type)
        return flavor == PROC_PIDFDSOCKETINFO ? ENOTSOCK : EBADF;
    if (!buffer)
        return EFAULT;

    union reply reply;
    memset(&reply, 0, sizeof reply);
    fill(d, &reply);
    *written = flavors[flavor].size;
    memcpy(buffer, &reply, *written);
    return 0;
}

int proc_pidfdinfo(int pid, int fd, int flavor, void *buffer, int buffersize)
{
    size_t written = 0;
    sim_enter();
    sim_leave(fd_info(pid, fd, flavor, buffer, (uint32_t)buffersize, &written));
    return (int)written;
}
