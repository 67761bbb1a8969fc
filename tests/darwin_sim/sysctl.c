/* sysctl and sysctlbyname (xnu bsd/kern/kern_sysctl.c, kern_mib.c and kern_newsysctl.c). */
#include "sim.h"

#include <sys/signal.h>
#include <sys/sysctl.h>

/* The caller's buffer. Without one, a handler only sets the size. */
struct request {
    char *buffer;
    size_t size;
};

/* A short buffer gets nothing, and its size comes back as 0, not as the size needed. */
static int reply(struct request *request, const void *value, size_t size)
{
    if (request->buffer && request->size < size) {
        request->size = 0;
        return ENOMEM;
    }
    if (request->buffer)
        memcpy(request->buffer, value, size);
    request->size = size;
    return 0;
}

static int reply_int(struct request *request, uint32_t value)
{
    return reply(request, &value, sizeof value);
}

/* A 64-bit number is narrowed for a buffer of exactly four bytes. */
static int reply_quad(struct request *request, uint64_t value)
{
    if (request->buffer && request->size == sizeof(int32_t))
        return value > INT32_MAX ? ERANGE : reply_int(request, (uint32_t)value);
    return reply(request, &value, sizeof value);
}

static int reply_text(struct request *request, const char *text)
{
    return reply(request, text, strlen(text) + 1);
}

static uint32_t arg_max(void)
{
    return sim.macos >= OS_11 ? MIB : 256 * KIB;
}

static void fill_kinfo(const struct process *p, struct kinfo_proc *info)
{
    struct extern_proc *const proc = &info->kp_proc;
    struct eproc *const extra = &info->kp_eproc;

    memset(info, 0, sizeof *info);
    proc->p_starttime.tv_sec = p->start.tv_sec;
    proc->p_starttime.tv_usec = p->start.tv_usec;
    proc->p_flag = P_LP64 | (p->pid == 0 ? P_SYSTEM : P_EXEC) | (p->has_tty ? P_CONTROLT : 0) |
                   (p->original_ppid ? P_TRACED : 0) | (has_left(p) ? P_WEXIT : 0) |
                   (sim_translated(p) ? P_TRANSLATED : 0);
    proc->p_stat = p->status;
    proc->p_pid = p->pid;
    proc->p_oppid = p->original_ppid;
    proc->p_sigignore = sigmask(SIGPIPE);
    proc->p_sigcatch = sigmask(SIGINT) | sigmask(SIGTERM) | sigmask(SIGUSR1);
    proc->p_priority = 24; /* left over from a sleep: not the scheduler's */
    proc->p_nice = p->nice;
    proc->p_xstat = (u_short)MIN(p->xstat, UINT16_MAX);
    copy_text(proc->p_comm, sizeof proc->p_comm, sim_name(p));
    extra->e_ppid = p->ppid;
    extra->e_pgid = p->pgid;
    extra->e_ucred.cr_uid = extra->e_pcred.p_ruid = extra->e_pcred.p_svuid = sim_uid(p);
    extra->e_ucred.cr_groups[0] = extra->e_pcred.p_rgid = extra->e_pcred.p_svgid = sim_gid(p);
    extra->e_ucred.cr_groups[1] = 12;
    extra->e_ucred.cr_ngroups = 2;
    extra->e_tdev = p->has_tty ? DEV_TTYS003 : NODEV;
    extra->e_tpgid = p->has_tty ? SHELL : 0;
    extra->e_flag = (p->has_tty ? EPROC_CTTY : 0) | (p->sid == p->pid ? EPROC_SLEADER : 0);
}

/* A missing process is not an error, only an empty list. */
static int kern_proc(const pid_t *only, struct request *request)
{
    const struct process *list[MAX_PROCS];
    struct kinfo_proc info;
    size_t needed = 0;

    if (request->buffer && !only)
        sim_grow(LIST_PROCS, CLION);
    const size_t count = sim_list(list);
    for (size_t i = 0; i < count; i++) {
        if (only && list[i]->pid != *only)
            continue;
        if (request->buffer && needed + sizeof info <= request->size) {
            fill_kinfo(list[i], &info);
            memcpy(request->buffer + needed, &info, sizeof info);
        }
        needed += sizeof info;
    }
    if (request->buffer && needed > request->size) {
        request->size = 0;
        return ENOMEM;
    }
    request->size = request->buffer ? needed : needed + 5 * sizeof info;
    return 0;
}

static size_t append(char *area, size_t used, const char *const *strings)
{
    for (; *strings; strings++) {
        memcpy(area + used, *strings, strlen(*strings));
        used += strlen(*strings) + 1;
    }
    return used;
}

/* The strings as exec leaves them on the stack: three groups, each padded to eight bytes. */
static size_t build_strings(const struct process *p, char *area)
{
    static const char *const environment[] = {
        "SECRET=hunter2", "HOME=/Users/dev", "PATH=/usr/bin:/bin", "LANG=en_US.UTF-8", NULL,
    };
    static const char *const loader[] = {
        "ptr_munge=", "main_stack=", "executable_file=0x1a01000010,0x2f3a1", "th_port=", NULL,
    };
    size_t used = append(area, 0, (const char *const[]){p->path, NULL});
    const size_t first = roundup(used, 8);
    used = append(area, first, p->argv);
    for (size_t i = first; p->joins_arguments && i + 1 < used; i++)
        area[i] = area[i] ? area[i] : ' ';
    used = append(area, used, environment);
    used = append(area, roundup(used, 8), loader);
    return roundup(used, 8);
}

static int kern_procargs2(pid_t pid, struct request *request)
{
    int32_t argc = 0;
    const size_t room = request->size - sizeof argc;
    if (request->buffer && (request->size <= sizeof argc || room > arg_max()))
        return EINVAL;
    const struct process *const p = sim_find(pid, false);
    if (!p || pid == 0)
        return EINVAL;

    char area[1024] = "";
    const size_t length = build_strings(p, area);
    if (!request->buffer) { /* answered before the permission check */
        request->size = sizeof argc + length;
        return 0;
    }
    if (!sim_may_inspect(p))
        return EINVAL;
    if (sim.stall == STALL_ARGS || sim.stall == STALL_MAP)
        sim_stall();

    /* A short buffer succeeds. It gets the end of the area, of which as much is zeroed as the
     * buffer lacks to a whole number of pages. */
    const size_t copied = MIN(room, length);
    if (room < length) {
        const size_t page = sim_page_size(sim_translated(p));
        const size_t zeroed = MIN(roundup(room, page) - room, length);
        memset(area + length - zeroed, 0, zeroed);
    }
    while (p->argv[argc])
        argc++;
    memcpy(request->buffer, &argc, sizeof argc);
    memcpy(request->buffer + sizeof argc, area + length - copied, copied);
    request->size = sizeof argc + copied;
    return 0;
}

static int by_number(const int *name, u_int length, struct request *request)
{
    if (length < 2 || length > CTL_MAXNAME)
        return EINVAL;
    if (name[0] == CTL_KERN && name[1] == KERN_ARGMAX)
        return reply_int(request, arg_max());
    if (name[0] == CTL_KERN && name[1] == KERN_PROCARGS2)
        return length < 3 ? EINVAL : kern_procargs2(name[2], request);
    if (name[0] == CTL_KERN && name[1] == KERN_PROC && length > 2) {
        if (name[2] == KERN_PROC_PID)
            return length != 4 ? EINVAL : kern_proc(&name[3], request);
        if (name[2] == KERN_PROC_ALL)
            return length > 4 ? EINVAL : kern_proc(NULL, request);
    }
    sim_host_abort("sysctl %d.%d is not modelled", name[0], name[1]);
}

/* The one string that is cut to fit. */
static int hostname(struct request *request)
{
    char name[] = "simulated.local";
    if (request->buffer && request->size > 0 && request->size < sizeof name)
        name[request->size - 1] = '\0';
    return reply_text(request, name);
}

static int by_name(const char *name, struct request *request)
{
    static const char *const releases[] = {
        "", "10.13.6", "10.14.6", "10.15.7", "11.7", "12.7", "13.6", "15.4",
    };
    static const struct loadavg load = {{3072, 2560, 2048}, 2048};
    const struct xsw_usage swap = {2 * GIB, 1536 * MIB, 512 * MIB, sim_page_size(false), true};
    const uint64_t memory = 32 * GIB;
    const bool arm = sim.machine != INTEL, levels = sim.macos >= OS_12;
    const struct {
        const char *name;
        uint32_t value;
        bool exists;
    } ints[] = {
        {"hw.logicalcpu", arm ? 10 : 8, true},
        {"hw.nperflevels", arm ? 2 : 1, levels},
        {"hw.perflevel0.logicalcpu", 8, levels},
        {"hw.perflevel1.logicalcpu", 2, levels && arm},
        {"hw.optional.arm64", 1, arm},
        {"sysctl.proc_translated", sim.machine == ROSETTA, arm && sim.macos >= OS_11},
        {"vm.pagesize", sim_page_size(false), true},
        {"kern.argmax", arg_max(), true},
        {"kern.memorystatus_vm_pressure_level", sim.pressure, true},
        {"kern.memorystatus_level", 60 / (sim.pressure * sim.pressure), true},
    };

    for (size_t i = 0; i < LENGTH(ints); i++) {
        if (strcmp(name, ints[i].name) == 0)
            return ints[i].exists ? reply_int(request, ints[i].value) : ENOENT;
    }
    if (strcmp(name, "hw.tbfrequency") == 0)
        return reply_quad(request, sim_tick_rate());
    if (strcmp(name, "hw.pagesize") == 0)
        return reply_quad(request, sim_page_size(sim.machine == ROSETTA));
    if (strcmp(name, "hw.memsize") == 0)
        return reply_quad(request, memory);
    if (strcmp(name, "vm.loadavg") == 0)
        return reply(request, &load, sizeof load);
    if (strcmp(name, "vm.swapusage") == 0)
        return reply(request, &swap, sizeof swap);
    if (strcmp(name, "kern.bootsessionuuid") == 0)
        return reply_text(request, "5F1D0C52-7A3B-4E69-9C10-2B8E4D6A7F01");
    if (strcmp(name, "kern.hostname") == 0)
        return hostname(request);
    if (strcmp(name, "kern.osproductversion") == 0)
        return sim.macos >= OS_10_13 ? reply_text(request, releases[sim.macos]) : ENOENT;
    sim_host_abort("sysctl %s is not modelled", name);
}

static int finish(int error, const struct request *request, size_t *size)
{
    if (size && (error == 0 || error == ENOMEM))
        *size = request->size;
    return sim_leave(error) ? -1 : 0;
}

int sysctl(int *name, u_int length, void *old, size_t *old_size, void *new, size_t new_size)
{
    struct request request = {old, old_size ? *old_size : 0};
    sim_enter();
    return finish(new || new_size ? EPERM : by_number(name, length, &request), &request, old_size);
}

int sysctlbyname(const char *name, void *old, size_t *old_size, void *new, size_t new_size)
{
    struct request request = {old, old_size ? *old_size : 0};
    sim_enter();
    return finish(new || new_size ? EPERM : by_name(name, &request), &request, old_size);
}
