/* proc_pidinfo, proc_pidpath and the PID lists (xnu bsd/kern/proc_info.c, and libproc's wrappers,
 * which report failure as 0). */
#include "sim.h"

#include <mach/machine.h>

/* Flavours, flags and replies that the SDK does not declare. */
enum {
    UNIQUE_ID = 17,
    BSD_WITH_UNIQUE_ID = 18,
    ARCH = 19,
    COALITION = 20,
    FILE_REGION = 22,
    LIST_THREAD_IDS = 28,
    IPC_TABLE = 32,
    LAST_FLAVOR = 35,
    FLAG_ROSETTA = 0x2000000,
};

struct unique_id {
    uint8_t uuid[16];
    uint64_t id, parent_id;
    uint32_t version, parent_version;
    uint64_t reserved[2];
};

union reply {
    struct proc_bsdinfo bsd;
    struct proc_bsdshortinfo short_bsd;
    struct proc_taskinfo task;
    struct proc_taskallinfo all;
    struct proc_threadinfo thread;
    struct proc_regionwithpathinfo region; /* flavour 7's reply is a prefix of it */
    struct proc_vnodepathinfo directories;
    struct unique_id unique;
    struct {
        struct proc_bsdinfo bsd;
        struct unique_id unique;
    } both;
    struct {
        cpu_type_t type;
        cpu_subtype_t subtype;
    } arch;
    struct {
        uint64_t resource, jetsam, reserved[3];
    } coalition;
    struct {
        uint32_t size, free;
    } ipc;
};

#define SIZE(member) .size = sizeof(((union reply *)0)->member)

/* A list's size is that of one entry. Zombies are found only when arg is not zero. */
static const struct flavor {
    uint32_t size;
    enum macos since;
    bool anyone, zombies, region;
} flavors[LAST_FLAVOR + 1] = {
    [PROC_PIDLISTFDS] = {.size = sizeof(struct proc_fdinfo)},
    [PROC_PIDTASKALLINFO] = {SIZE(all)},
    [PROC_PIDTBSDINFO] = {SIZE(bsd), .zombies = true},
    [PROC_PIDTASKINFO] = {SIZE(task)},
    [PROC_PIDTHREADINFO] = {SIZE(thread)},
    [PROC_PIDLISTTHREADS] = {.size = sizeof(uint64_t)},
    [PROC_PIDREGIONINFO] = {SIZE(region.prp_prinfo), .region = true},
    [PROC_PIDREGIONPATHINFO] = {SIZE(region), .region = true},
    [PROC_PIDVNODEPATHINFO] = {SIZE(directories)},
    [PROC_PIDT_SHORTBSDINFO] = {SIZE(short_bsd), .anyone = true, .zombies = true},
    [PROC_PIDTHREADID64INFO] = {SIZE(thread)},
    [UNIQUE_ID] = {SIZE(unique), .anyone = true, .zombies = true},
    [BSD_WITH_UNIQUE_ID] = {SIZE(both), .zombies = true},
    [ARCH] = {SIZE(arch)},
    [COALITION] = {SIZE(coalition), .anyone = true},
    [FILE_REGION] = {SIZE(region), .region = true},
    [LIST_THREAD_IDS] = {.size = sizeof(uint64_t), .since = OS_10_14},
    [IPC_TABLE] = {SIZE(ipc), .since = OS_10_15},
};

static uint32_t common_flags(const struct process *p)
{
    return PROC_FLAG_LP64 | (p->pid == 0 ? PROC_FLAG_SYSTEM : PROC_FLAG_EXEC) |
           (p->original_ppid ? PROC_FLAG_TRACED : 0U) | (p->has_tty ? PROC_FLAG_CONTROLT : 0U) |
           (has_left(p) ? PROC_FLAG_INEXIT : 0U) |
           (sim_translated(p) && sim.macos >= OS_12 ? FLAG_ROSETTA : 0U);
}

static void fill_bsd(const struct process *p, struct proc_bsdinfo *info)
{
    info->pbi_flags = common_flags(p) | (p->sid == p->pid ? PROC_FLAG_SLEADER : 0U) |
                      (p->has_tty ? PROC_FLAG_CTTY : 0U);
    info->pbi_status = (uint32_t)p->status;
    info->pbi_xstatus = p->xstat;
    info->pbi_pid = (uint32_t)p->pid;
    info->pbi_ppid = (uint32_t)p->ppid;
    info->pbi_pgid = (uint32_t)p->pgid;
    info->pbi_uid = info->pbi_ruid = info->pbi_svuid = sim_uid(p);
    info->pbi_gid = info->pbi_rgid = info->pbi_svgid = sim_gid(p);
    info->pbi_nfiles = p->status == SZOMB ? 0 : sim_fd_slots(p);
    info->e_tdev = (uint32_t)(p->has_tty ? DEV_TTYS003 : NODEV);
    info->e_tpgid = p->has_tty ? SHELL : 0;
    info->pbi_nice = p->nice;
    info->pbi_start_tvsec = (uint64_t)p->start.tv_sec;
    info->pbi_start_tvusec = (uint64_t)p->start.tv_usec;
    copy_text(info->pbi_comm, sizeof info->pbi_comm, sim_name(p));
    copy_text(info->pbi_name, sizeof info->pbi_name, sim_name(p));
}

static void fill_short_bsd(const struct process *p, struct proc_bsdshortinfo *info)
{
    info->pbsi_flags = common_flags(p);
    info->pbsi_status = (uint32_t)p->status;
    info->pbsi_pid = (uint32_t)p->pid;
    info->pbsi_ppid = (uint32_t)p->ppid;
    info->pbsi_pgid = (uint32_t)p->pgid;
    info->pbsi_uid = info->pbsi_ruid = info->pbsi_svuid = sim_uid(p);
    info->pbsi_gid = info->pbsi_rgid = info->pbsi_svgid = sim_gid(p);
    copy_text(info->pbsi_comm, sizeof info->pbsi_comm, sim_name(p));
}

static void fill_unique_id(const struct process *p, struct unique_id *info)
{
    const struct process *const parent = sim_find(p->ppid, true);
    sim_uuid(p, info->uuid);
    info->id = p->unique_id;
    info->version = p->task;
    info->parent_id = parent->unique_id;
}

static int fill(const struct process *p, int flavor, uint64_t arg, union reply *reply)
{
    const bool intel = sim.machine == INTEL || sim_translated(p);

    switch (flavor) {
    case PROC_PIDTASKALLINFO:
        fill_bsd(p, &reply->all.pbsd);
        sim_task_info(p, &reply->all.ptinfo);
        break;
    case PROC_PIDTBSDINFO:
        fill_bsd(p, &reply->bsd);
        break;
    case PROC_PIDTASKINFO:
        sim_task_info(p, &reply->task);
        break;
    case PROC_PIDTHREADINFO:
    case PROC_PIDTHREADID64INFO:
        return sim_thread_info(p, flavor == PROC_PIDTHREADID64INFO, arg, &reply->thread);
    case PROC_PIDREGIONINFO:
    case PROC_PIDREGIONPATHINFO:
    case FILE_REGION:
        return sim_region(p, arg, flavor == FILE_REGION, &reply->region);
    case PROC_PIDVNODEPATHINFO:
        sim_vnode(p->pid == 0 ? "/" : p->cwd, S_IFDIR, 640, false, &reply->directories.pvi_cdir);
        break;
    case PROC_PIDT_SHORTBSDINFO:
        fill_short_bsd(p, &reply->short_bsd);
        break;
    case UNIQUE_ID:
        fill_unique_id(p, &reply->unique);
        break;
    case BSD_WITH_UNIQUE_ID:
        fill_bsd(p, &reply->both.bsd);
        fill_unique_id(p, &reply->both.unique);
        break;
    case ARCH:
        reply->arch.type = intel ? CPU_TYPE_X86_64 : CPU_TYPE_ARM64;
        reply->arch.subtype = intel ? CPU_SUBTYPE_X86_64_ALL : CPU_SUBTYPE_ARM64_ALL;
        break;
    case COALITION:
        reply->coalition.resource = 2 * (uint64_t)p->leader + 1;
        reply->coalition.jetsam = 2 * (uint64_t)p->leader + 2;
        break;
    case IPC_TABLE: /* entry 0 is neither free nor a port */
        reply->ipc.size = 1024;
        reply->ipc.free = (uint32_t)(1024 - 1 - p->n[N_PORTS]);
        break;
    }
    return 0;
}

static int pid_info(int pid, int flavor, uint64_t arg, void *buffer, uint32_t size, size_t *written)
{
    if (flavor < 1 || flavor > LAST_FLAVOR || sim.macos < flavors[flavor].since)
        return EINVAL;
    const struct flavor *const rule = &flavors[flavor];
    if (!rule->size)
        sim_host_abort("proc_pidinfo flavour %d is not modelled", flavor);
    if (pid == 0 && rule->region)
        return EPERM;
    const bool probe = flavor == PROC_PIDLISTFDS && !buffer;
    if (size < rule->size && !probe)
        return ENOMEM;
    const struct process *const p = sim_find(pid, rule->zombies && arg);
    if (!p)
        return ESRCH;
    if (!rule->anyone && !sim_may_inspect(p))
        return EPERM;
    if (!buffer && !probe)
        return EFAULT;

    if (flavor == PROC_PIDLISTFDS) {
        *written = sim_list_fds(p, buffer, size);
    } else if (flavor == PROC_PIDLISTTHREADS || flavor == LIST_THREAD_IDS) {
        *written = sim_list_threads(p, flavor == LIST_THREAD_IDS, buffer, size);
    } else {
        union reply reply;
        memset(&reply, 0, sizeof reply);
        const int error = fill(p, flavor, arg, &reply);
        if (error)
            return error;
        *written = rule->size;
        memcpy(buffer, &reply, *written);
    }
    return 0;
}

int proc_pidinfo(int pid, int flavor, uint64_t arg, void *buffer, int buffersize)
{
    size_t written = 0;
    sim_enter();
    sim_leave(pid_info(pid, flavor, arg, buffer, (uint32_t)buffersize, &written));
    return (int)written;
}

static int pid_path(int pid, char *buffer, uint32_t size)
{
    if (size < PROC_PIDPATHINFO_SIZE)
        return ENOMEM;
    if (size > PROC_PIDPATHINFO_MAXSIZE)
        return EOVERFLOW;
    const struct process *const p = sim_find(pid, false);
    if (!p || pid == 0)
        return ESRCH;
    if (p->path_deleted)
        return ENOENT;
    if (!buffer)
        return EFAULT;
    memset(buffer, 0, size); /* the kernel writes all of it */
    copy_text(buffer, size, p->path);
    return 0;
}

int proc_pidpath(int pid, void *buffer, uint32_t buffersize)
{
    sim_enter();
    return sim_leave(pid_path(pid, buffer, buffersize)) ? 0 : (int)strlen(buffer);
}

/* Takes a size in bytes and returns a count. */
static int list_pids(const pid_t *parent, void *buffer, uint32_t size)
{
    const struct process *list[MAX_PROCS];
    size_t listed = 0;

    sim_enter();
    if (buffer)
        sim_grow(LIST_PROCS, CLION);
    const size_t count = sim_list(list);
    for (size_t i = 0; buffer && i < count && listed < size / sizeof(pid_t); i++) {
        const struct process *const p = list[i];
        if (!parent || p->ppid == *parent || (p->original_ppid && p->original_ppid == *parent))
            memcpy((char *)buffer + listed++ * sizeof(pid_t), &p->pid, sizeof(pid_t));
    }
    sim_leave(buffer && size < sizeof(pid_t) ? ENOMEM : 0);
    return (int)(buffer ? listed : count + 20);
}

int proc_listallpids(void *buffer, int buffersize)
{
    return list_pids(NULL, buffer, (uint32_t)buffersize);
}

int proc_listchildpids(pid_t ppid, void *buffer, int buffersize)
{
    return list_pids(&ppid, buffer, (uint32_t)buffersize);
}
