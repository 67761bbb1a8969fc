/* The process table, and everything that changes it. README.md lists the same figures. */
#include "sim.h"

#include <sys/signal.h>
#include <sys/wait.h>

#define BUNDLE "/Applications/CLion.app/Contents"
#define BIN "/usr/local/bin/"
#define IN_CLION .pgid = CLION, .sid = CLION, .leader = CLION
#define IN_SHELL .sid = SHELL, .leader = SHELL, .has_tty = true
#define JOB(id) .pid = (id), .ppid = SHELL, IN_SHELL

enum { CLION_START = 1759777398, GROWTH_STEPS = 3, FIRST_LATE_PID = 70000 };

static const uint64_t clion_figures[N_COUNT] = {
    [N_USER] = 5341711000,
    [N_SYSTEM] = 869164000,
    [N_RUNNABLE] = 6450875000,
    [N_USER_P] = 4006283000,
    [N_SYSTEM_P] = 521498000,
    [N_BILLED] = 36000000,
    [N_SERVICED] = 12000000,
    [N_SWITCHES] = 2544097,
    [N_FAULTS] = 1203456,
    [N_PAGEINS] = 8421,
    [N_COW_FAULTS] = 15234,
    [N_SENT] = 734001,
    [N_RECEIVED] = 367002,
    [N_MACH_CALLS] = 1900003,
    [N_UNIX_CALLS] = 4100004,
    [N_IDLE_WAKEUPS] = 21005,
    [N_INTERRUPT_WAKEUPS] = 480006,
    [N_DISK_READ] = 700 * MIB,
    [N_DISK_WRITTEN] = 150 * MIB,
    [N_LOGICAL_WRITES] = 210 * MIB,
    [N_INSTRUCTIONS] = 1500 * BILLION,
    [N_INSTRUCTIONS_P] = 1250 * BILLION,
    [N_CYCLES] = 750 * BILLION,
    [N_CYCLES_P] = 600 * BILLION,
    [N_ENERGY] = 420 * BILLION,
    [N_ENERGY_P] = 390 * BILLION,
    [N_BILLED_ENERGY] = 3 * BILLION,
    [N_SERVICED_ENERGY] = 2 * BILLION,
    [N_CHILD_USER] = 288000000,
    [N_CHILD_SYSTEM] = 72000000,
    [N_CHILD_ELAPSED] = 1440000000,
    [N_CHILD_PAGEINS] = 1307,
    [N_CHILD_IDLE_WAKEUPS] = 1108,
    [N_CHILD_INTERRUPT_WAKEUPS] = 5209,
    [N_DECOMPRESSIONS] = 91010,
    [N_SWAPINS] = 5 * MIB,
    [N_RESIDENT] = 1541029888,
    [N_RESIDENT_PEAK] = 1700 * MIB,
    [N_FOOTPRINT] = 1825361101,
    [N_FOOTPRINT_PEAK] = 1932735283,
    [N_FOOTPRINT_INTERVAL_PEAK] = 1800 * MIB,
    [N_WIRED] = 3 * MIB,
    [N_INTERNAL] = 1100 * MIB,
    [N_EXTERNAL] = 345653248,
    [N_REUSABLE] = 40 * MIB,
    [N_PURGEABLE] = 6 * MIB,
    [N_GRAPHICS] = 48 * MIB,
    [N_NEURAL] = 7 * MIB,
    [N_NEURAL_PEAK] = 9 * MIB,
    [N_COMPRESSED] = 608908083,
    [N_COMPRESSED_PEAK] = 640 * MIB,
    [N_COMPRESSED_LIFETIME] = 2200 * MIB,
    [N_VIRTUAL] = 429385678848,
    [N_PORTS] = 612,
};

/* In order of creation. */
static const struct process initial[] = {
    {.pid = 0, .path = "kernel_task", .root = true, .threads = 8, .start = {BOOT_TIME, 0}},
    {.pid = 1,
     .path = "/sbin/launchd",
     .root = true,
     .threads = 4,
     .cwd = "/",
     .start = {BOOT_TIME, 500000}},
    {.pid = SHELL,
     .ppid = 1,
     IN_SHELL,
     .path = "/bin/zsh",
     .argv = {"-zsh"},
     .start = {BOOT_TIME + 60, 0}},
    {JOB(7000), .path = BIN "veteran-with-a-name-too-long-for-any-field", .threads = 4,
     .start = {BOOT_TIME + 120, 0},
     .n = {[N_USER] = 240000 * BILLION,
           [N_SYSTEM] = 24000 * BILLION,
           [N_RUNNABLE] = 265000 * BILLION,
           [N_FAULTS] = 5 * BILLION,
           [N_PAGEINS] = 3 * BILLION,
           [N_COW_FAULTS] = 3 * BILLION,
           [N_SENT] = 3 * BILLION,
           [N_RECEIVED] = 3 * BILLION,
           [N_SWITCHES] = 3 * BILLION,
           [N_MACH_CALLS] = 3 * BILLION,
           [N_UNIX_CALLS] = 3 * BILLION,
           [N_DECOMPRESSIONS] = 3 * BILLION}},
    {JOB(7001), .path = BIN "forgetful"},
    {.pid = 7002,
     .ppid = 7001,
     .pgid = 7001,
     IN_SHELL,
     .path = BIN "finished",
     .status = SZOMB,
     .xstat = W_EXITCODE(7, 0)},
    {JOB(7003), .path = BIN "stopped", .status = SSTOP, .xstat = SIGSTOP, .nice = 5},
    /* Attaching makes the debugger the parent. */
    {.pid = 7004,
     .ppid = 7005,
     .original_ppid = SHELL,
     IN_SHELL,
     .path = BIN "traced",
     .status = SSTOP,
     .xstat = SIGTRAP},
    {JOB(7005), .path = BIN "debugserver"},
    {JOB(7006), .path = BIN "stuck", .threads = 2, .worker_state = TH_STATE_UNINTERRUPTIBLE},
    {JOB(7007), .path = BIN "translated", .intel_binary = true, .n = {[N_VIRTUAL] = 34 * GIB}},
    {JOB(7008), .path = BIN "empty-argv0", .argv = {"", "real-argument"}},
    {JOB(7009), .path = "/tmp/" HOSTILE, .cwd = "/tmp/dir-" HOSTILE,
     .argv = {HOSTILE, "--arg=" HOSTILE}},
    {JOB(7010), .path = BIN "deleted-exe", .path_deleted = true},
    {JOB(7011), .path = BIN "clogged"},
    {.pid = 7012, .ppid = 7011, .pgid = 7011, IN_SHELL, .path = BIN "slow-reader"},
    {JOB(7013), .path = BIN "dead-mount"},
    {JOB(7014), .path = BIN "spinner", .threads = 2, .worker_state = TH_STATE_RUNNING,
     .motion = SPINS},
    {JOB(7015), .path = BIN "starved", .threads = 2, .worker_state = TH_STATE_RUNNING,
     .motion = STARVES},
    {JOB(7016), .path = BIN "leaker", .motion = LEAKS},
    {JOB(7017), .path = BIN "retitled", .argv = {"retitled", "one", "two"},
     .joins_arguments = true},
    {JOB(7018), .path = BIN "upgraded", .path_replaced = true},
    {JOB(7019), .path = BIN "chatty"},
    {JOB(7020), .path = BIN "exit-300", .status = SZOMB, .xstat = W_EXITCODE(300, 0)},
    {JOB(7021), .path = BIN "killed", .status = SZOMB, .xstat = SIGKILL},
    {.pid = CLION,
     .ppid = 1,
     IN_CLION,
     .path = BUNDLE "/MacOS/clion",
     .threads = 125,
     .argv = {BUNDLE "/MacOS/clion", "--project", "/Users/dev/my project"},
     .divisor = 1,
     .start = {CLION_START, 0}},
    {.pid = 62920, .ppid = CLION, IN_CLION, .path = BUNDLE "/bin/fsnotifier"},
    {.pid = 62921,
     .ppid = CLION,
     IN_CLION,
     .path = BUNDLE "/bin/clangd",
     .threads = 6,
     .divisor = 10},
    {.pid = 62922, .ppid = 62921, IN_CLION, .path = BUNDLE "/bin/clang-tidy", .divisor = 50},
    {.pid = 62923, .ppid = CLION, IN_CLION, .path = BUNDLE "/bin/root-helper", .root = true},
    {.pid = 62930, .ppid = 1, IN_CLION, .path = BUNDLE "/bin/build-daemon", .divisor = 20},
};

static struct process table[MAX_PROCS];
static size_t count;
static uint32_t tasks;

static void fill_figures(struct process *p)
{
    /* Scaling makes no sense for these two: address space is mostly reserved, and ports few. */
    if (p->divisor > 1 && !p->n[N_VIRTUAL])
        p->n[N_VIRTUAL] = 390 * GIB + p->divisor * MIB;
    if (p->divisor > 1)
        p->n[N_PORTS] = 20 + 100 / p->divisor;
    for (size_t i = 0; i < N_COUNT; i++) {
        if (!p->n[i])
            p->n[i] = clion_figures[i] / p->divisor;
    }
}

static void create(const struct process *model)
{
    struct process *const p = &table[count++];
    *p = *model;
    p->task = tasks++;
    p->unique_id = p->pid <= 1 ? (uint64_t)p->pid : 100000 + p->task;
    p->pgid = p->pgid ? p->pgid : p->pid;
    p->sid = p->sid ? p->sid : p->pid;
    p->leader = p->leader ? p->leader : p->pid;
    p->cwd = p->cwd ? p->cwd : "/Users/dev";
    p->argv[0] = p->argv[0] ? p->argv[0] : p->path;
    p->status = p->status ? p->status : SRUN; /* the kernel never uses SSLEEP */
    p->threads = p->threads ? p->threads : 1;
    p->divisor = p->divisor ? p->divisor : 100;
    if (!p->start.tv_sec)
        p->start = (struct timeval){CLION_START + (p->pid - CLION), 250000};
    fill_figures(p);
}

void sim_create_processes(void)
{
    for (size_t i = 0; i < LENGTH(initial); i++)
        create(&initial[i]);
}

static struct process *find(pid_t pid, bool zombies_too)
{
    for (struct process *p = table; p < table + count; p++) {
        if (p->pid == pid && !p->gone && (zombies_too || !has_left(p)))
            return p;
    }
    return NULL;
}

const struct process *sim_find(pid_t pid, bool zombies_too)
{
    return find(pid, zombies_too);
}

/* The kernel's order: the living, newest first, and then the zombies. */
size_t sim_list(const struct process *list[MAX_PROCS])
{
    size_t listed = 0;
    for (int zombies = 0; zombies <= 1; zombies++) {
        for (size_t i = count; i-- > 0;) {
            if (!table[i].gone && (table[i].status == SZOMB) == zombies)
                list[listed++] = &table[i];
        }
    }
    return listed;
}

/* PID, start time, unique id and the running totals all survive. */
static void exec(struct process *p)
{
    p->path = p->argv[0] = BIN "after-exec";
    p->argv[1] = "--second-life";
    p->argv[2] = NULL;
    p->task = tasks++;
    p->threads = 1;
    p->late_threads = p->late_fds = 0;
    p->divisor = 4;
    memset(&p->n[N_RESIDENT], 0, (N_COUNT - N_RESIDENT) * sizeof p->n[0]);
    fill_figures(p);
}

void sim_apply(enum event event)
{
    static const struct process reused = {
        .pid = CLION,
        .ppid = SHELL,
        IN_SHELL,
        .path = BIN "reused",
        .cwd = "/tmp",
        .threads = 3,
        .nice = 10,
        .divisor = 7,
        .start = {CLION_START + 3600, 750000},
    };
    struct process *const p = find(CLION, event >= EVENT_ZOMBIE);

    if (p && event == EVENT_EXEC) {
        exec(p);
    } else if (p && event == EVENT_EXITING) {
        p->exiting = true;
    } else if (p) {
        p->status = SZOMB;
        p->gone = event != EVENT_ZOMBIE;
        for (size_t i = 0; i < count; i++) {
            if (table[i].ppid == CLION)
                table[i].ppid = 1;
        }
    }
    if (event == EVENT_REUSE)
        create(&reused);
}

static void run(struct process *p, uint64_t runnable_us, uint64_t running_us)
{
    const uint64_t ticks_per_us = sim_tick_rate() / 1000000;
    p->worker_ticks += running_us * ticks_per_us;
    p->n[N_USER] += running_us * ticks_per_us;
    p->n[N_USER_P] += running_us * ticks_per_us;
    p->n[N_RUNNABLE] += runnable_us * ticks_per_us;
    /* 3 GHz, two instructions a cycle, 4 W, all on a performance core. */
    p->n[N_CYCLES] += running_us * 3000;
    p->n[N_CYCLES_P] += running_us * 3000;
    p->n[N_INSTRUCTIONS] += running_us * 6000;
    p->n[N_INSTRUCTIONS_P] += running_us * 6000;
    p->n[N_ENERGY] += running_us * 4000;
    p->n[N_ENERGY_P] += running_us * 4000;
}

static void leak(struct process *p, uint64_t bytes)
{
    p->n[N_FOOTPRINT] += bytes;
    p->n[N_RESIDENT] += bytes;
    p->n[N_INTERNAL] += bytes;
    p->n[N_VIRTUAL] += bytes;
    p->n[N_FOOTPRINT_PEAK] = MAX(p->n[N_FOOTPRINT_PEAK], p->n[N_FOOTPRINT]);
    p->n[N_FOOTPRINT_INTERVAL_PEAK] = MAX(p->n[N_FOOTPRINT_INTERVAL_PEAK], p->n[N_FOOTPRINT]);
    p->n[N_RESIDENT_PEAK] = MAX(p->n[N_RESIDENT_PEAK], p->n[N_RESIDENT]);
}

void sim_advance(uint64_t elapsed_ns)
{
    static uint64_t then;
    const uint64_t now = elapsed_ns / 1000;

    /* Differences of totals, so that rounding does not pile up over many calls. */
    for (struct process *p = table; p < table + count; p++) {
        if (p->motion == SPINS)
            run(p, now - then, now - then);
        else if (p->motion == STARVES)
            run(p, now - then, now / 4 - then / 4);
        else if (p->motion == LEAKS)
            leak(p, now * 20 * MIB / 1000000 - then * 20 * MIB / 1000000);
    }
    then = now;
}

/* Runs just before a list is read, so that any size learnt earlier is stale. Each step is larger
 * than the slack in the kernel's own estimates. */
void sim_grow(enum list list, pid_t pid)
{
    static unsigned steps[LIST_COUNT];
    static pid_t next_pid = FIRST_LATE_PID;
    struct process *const p = find(CLION, false);

    if (!sim.grow || !p || pid != CLION || steps[list] == GROWTH_STEPS)
        return;
    steps[list]++;
    if (list == LIST_THREADS)
        p->late_threads += 40;
    if (list == LIST_FDS)
        p->late_fds += 100;
    for (int i = 0; list == LIST_PROCS && i < 50; i++)
        create(&(struct process){.pid = next_pid++, .ppid = CLION, IN_CLION, .path = BIN "late"});
}

const char *sim_name(const struct process *p)
{
    const char *const slash = strrchr(p->path, '/');
    return slash ? slash + 1 : p->path;
}

uid_t sim_uid(const struct process *p)
{
    return p->root ? 0 : USER_UID;
}

gid_t sim_gid(const struct process *p)
{
    return p->root ? 0 : USER_GID;
}

bool sim_may_inspect(const struct process *p)
{
    return sim.uid == 0 || sim.uid == sim_uid(p);
}

bool sim_translated(const struct process *p)
{
    return p->intel_binary && sim.machine != INTEL && sim.macos >= OS_11;
}

void sim_uuid(const struct process *p, uint8_t uuid[16])
{
    for (uint32_t i = 0; i < 16; i++)
        uuid[i] = (uint8_t)(p->task + 0x11 * i);
}
