/* Which process this is, from stat, and whether it stayed the same while it was read. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "clock.h"
#include "index.h"
#include "os/linux/process.h"
#include "os/store.h"
#include "units.h"

enum {
    PF_FORKNOEXEC = 0x40,
    PF_KTHREAD = 0x200000,
    SYSCALL_PIDFD_OPEN = 434, /* the same on every architecture, and missing from old headers */
};

/* With hidepid=2 another user's process has no directory, or one with no files. */
static enum state why_missing(int32_t pid)
{
    return procfs.shares_our_pids && pid > 0 && kill(pid, 0) != 0 && errno == EPERM ? DENIED : GONE;
}

static enum state open_process(struct os_process *process)
{
    char path[ID_PATH_BYTES];
    enum state state = open_directory(procfs.dir, id_path(path, process->pid, NULL), &process->dir);
    process->live_dir = process->dir;
    if (state == PRESENT)
        state = read_stat_line(process->dir, "stat", &process->stat);
    return state == UNSUPPORTED || state == GONE ? why_missing(process->pid) : state;
}

static enum state open_owner_of_thread(struct os_process *process)
{
    struct span status;
    const enum state state = read_file(process->dir, "status", &status);
    if (state != PRESENT)
        return state == UNSUPPORTED ? GONE : state;
    const int64_t owner = integer_or(span_number(span_find_key(status, "Tgid:"), 1), 0);
    if (owner <= 0 || owner > INT32_MAX || owner == process->pid)
        return PRESENT;
    close(process->dir);
    process->dir = process->live_dir = -1;
    process->pid = (int32_t)owner;
    return open_process(process);
}

/* Once the main thread has exited, /proc/PID shows no memory or files; its other threads do. */
static enum state find_live_thread(struct os_process *process, struct arena *arena)
{
    struct id_list threads;
    enum state state = list_ids(process->dir, "task", 0, arena, &threads);
    if (state != PRESENT || (state = open_scratch_dir(process, process->dir, "task")) != PRESENT)
        return state == FAILED ? FAILED : PRESENT;
    for (size_t i = 0; i < threads.count && process->zombie; i++) {
        char path[ID_PATH_BYTES];
        int dir = -1;
        struct stat_line line;
        if (threads.ids[i] == process->pid)
            continue;
        state = open_directory(process->scratch_dir, id_path(path, threads.ids[i], NULL), &dir);
        if (state == PRESENT && (state = read_stat_line(dir, "stat", &line)) == PRESENT &&
            !letter_is_dead(line.state)) {
            process->live_dir = dir;
            process->live_stat = line;
            process->zombie = false;
        } else if (dir >= 0) {
            close(dir);
        }
        if (state == FAILED)
            return FAILED;
    }
    /* Again, now that the live thread vouches for it: an exec may have come since the first. */
    return process->zombie ? PRESENT : read_stat_line(process->dir, "stat", &process->stat);
}

/* Exec moves these. Half of the digest is dropped, so that a report gives no address away. */
static int64_t image_digest(const struct stat_line *line)
{
    const int64_t marks[] = {line->numbers[STAT_CODE_START], line->numbers[STAT_CODE_END],
                             line->numbers[STAT_STACK_START],
                             line->numbers[STAT_FLAGS] & PF_FORKNOEXEC};
    return (uint32_t)hash_bytes(marks, sizeof marks);
}

static struct value seconds_in(struct span text)
{
    double seconds = 0;
    return span_real(span_word(text, 0), &seconds) ? integer_value(nearest_integer(seconds * 1e9))
                                                   : absent(UNSUPPORTED);
}

static void store_times(const struct stat_line *line, struct value *values)
{
    struct value uptime;
    struct value boot;
    if (procfs.live) {
        /* Not /proc/uptime, which containers fake, nor btime, which has whole seconds. */
        uptime = integer_value(clock_read(CLOCK_BOOTTIME));
        const int64_t booted = clock_wall() - uptime.integer;
        boot = integer_value(booted - booted % MILLISECOND);
    } else {
        struct span text;
        read_file(procfs.dir, "uptime", &text);
        uptime = seconds_in(text);
        read_file(procfs.dir, "stat", &text);
        boot = seconds_in(span_find_key(text, "btime "));
    }
    struct value start = stat_time(line, STAT_START_TICKS);
    if (!is_present(start)) {
        /* A time namespace moved the start to before its boot, and the count wrapped. */
        const uint64_t tick = (uint64_t)(SECOND / sysconf(_SC_CLK_TCK));
        start = integer_value((int64_t)((uint64_t)line->numbers[STAT_START_TICKS] * tick));
    }
    const struct value elapsed = difference_of(uptime, start);
    values[ORIGIN_UPTIME] = uptime;
    values[PROCESS_STARTED] = sum_of(boot, start);
    values[PROCESS_ELAPSED] = integer_or(elapsed, 0) >= 0 ? elapsed : absent(FAILED);
}

static struct value policy_name(struct value policy)
{
    static const char *const names[] = {"other", "fifo", "rr",       "batch",
                                        "iso",   "idle", "deadline", "ext"};
    if (!is_present(policy) || (uint64_t)policy.integer >= COUNT_OF(names))
        return absent(UNSUPPORTED);
    return text_value(names[policy.integer]);
}

static struct value wait_status(const struct os_process *process)
{
    if (!process->zombie)
        return absent(NONE);
    /* It reads 0 when it is hidden from us; the exe link is refused by the same rule. */
    const struct value status = stat_number(&process->stat, STAT_WAIT_STATUS);
    struct span ignored;
    if (integer_or(status, 1) == 0 && read_link(process->dir, "exe", &ignored) == DENIED)
        return absent(DENIED);
    return status;
}

static void store_stat(const struct os_process *process, struct snapshot *snapshot)
{
    static const struct {
        enum field_id id;
        enum stat_field field;
    } numbers[] = {
        {PROCESS_PPID, STAT_PPID},
        {PROCESS_PGID, STAT_PGID},
        {PROCESS_SID, STAT_SID},
        {PROCESS_THREADS, STAT_THREADS},
        {SCHED_NICE, STAT_NICE},
        {SCHED_PRIORITY, STAT_PRIORITY},
        {MEMORY_MINOR_FAULTS, STAT_MINOR_FAULTS},
        {MEMORY_MAJOR_FAULTS, STAT_MAJOR_FAULTS},
        {ORIGIN_START, STAT_START_TICKS},
    };
    const struct stat_line *const line = &process->stat;
    struct value *const values = snapshot->values;
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        values[numbers[i].id] = stat_number(line, numbers[i].field);
    values[PROCESS_PID] = values[ORIGIN_PID] = integer_value(process->pid);
    values[PROCESS_NAME] = snapshot_text(snapshot, span_of(line->name));
    values[PROCESS_KERNEL] = integer_value(process->kernel_thread);
    values[PROCESS_MAIN_THREAD_STATE] = text_value(state_word(line->state));
    values[SCHED_POLICY] = policy_name(stat_number(line, STAT_POLICY));
    values[CPU_USER] = stat_time(line, STAT_USER_TICKS);
    values[CPU_SYSTEM] = stat_time(line, STAT_SYSTEM_TICKS);
    values[CPU_CHILDREN] =
        sum_of(stat_time(line, STAT_CHILD_USER_TICKS), stat_time(line, STAT_CHILD_SYSTEM_TICKS));
    values[ORIGIN_IMAGE] = !has_memory(process) ? absent(NONE)
                           : is_masked(process) ? absent(DENIED)
                                                : integer_value(image_digest(&process->live_stat));
    store_times(line, values);
    store_exit_status(snapshot, wait_status(process));
}

/* On Linux a process either has flags from its fork, or took faults in its exec. */
static bool is_imitation(const struct stat_line *line)
{
    return line->numbers[STAT_FLAGS] == 0 && line->numbers[STAT_MINOR_FAULTS] == 0 &&
           line->numbers[STAT_CODE_START] == 0;
}

static void drop_placeholders(struct os_process *process, struct value *values)
{
    values[MEMORY_MINOR_FAULTS] = values[MEMORY_MAJOR_FAULTS] = absent(UNSUPPORTED);
    values[ORIGIN_IMAGE] = absent(UNSUPPORTED);
    if (process->zombie && process->stat.numbers[STAT_WAIT_STATUS] == 0)
        values[PROCESS_EXIT_CODE] = values[PROCESS_EXIT_SIGNAL] = absent(UNSUPPORTED);
    /* The threads' status files would add only switch counts, which are made up. */
    process->wanted &= ~BIT(L_TASK_STATUS);
}

enum state read_identity(struct os_process *process, struct snapshot *snapshot)
{
    enum state state = open_process(process);
    if (state == PRESENT && process->stat.numbers[STAT_EXIT_SIGNAL] == -1)
        state = open_owner_of_thread(process);
    if (state != PRESENT)
        return state;
    snapshot->pid = process->pid;
    process->live_stat = process->stat;
    process->kernel_thread = process->stat.numbers[STAT_FLAGS] & PF_KTHREAD;
    process->zombie = letter_is_dead(process->stat.state);
    if (process->zombie && process->stat.numbers[STAT_THREADS] > 1 &&
        (state = find_live_thread(process, &snapshot->arena)) != PRESENT)
        return state;
    process->has_stat = true;
    store_stat(process, snapshot);
    process->imitated = is_imitation(&process->stat);
    if (process->imitated)
        drop_placeholders(process, snapshot->values);
    return PRESENT;
}

static bool same_program(const struct stat_line *before, const struct stat_line *after)
{
    /* The addresses read 1 when hidden from us, and 0 in the middle of any exec. */
    const bool masked = (uint64_t)before->numbers[STAT_CODE_START] <= 1 &&
                        !(before->numbers[STAT_FLAGS] & PF_KTHREAD);
    return before->numbers[STAT_START_TICKS] == after->numbers[STAT_START_TICKS] &&
           image_digest(before) == image_digest(after) &&
           letter_is_dead(before->state) == letter_is_dead(after->state) &&
           (!masked || strcmp(before->name, after->name) == 0);
}

enum sameness os_verify(struct os_process *process)
{
    /* A single read cannot blend two programs. */
    const source_set atomic = BIT(L_STAT) | BIT(ANY_CHANGE) | BIT(ANY_FAMILY);
    if (!procfs.live || !(process->wanted & ~atomic))
        return SAME_PROCESS;
    struct stat_line line;
    const enum state state = read_stat_line(process->live_dir, "stat", &line);
    if (state == GONE && process->live_dir == process->dir)
        return GONE_PROCESS;
    /* A zombie with threads but none alive is between an exec's kill and its take-over. */
    const bool in_transit = process->zombie && process->stat.numbers[STAT_THREADS] > 1 &&
                            state == PRESENT &&
                            line.numbers[STAT_THREADS] != process->stat.numbers[STAT_THREADS];
    return state == PRESENT && !in_transit && same_program(&process->live_stat, &line)
               ? SAME_PROCESS
               : CHANGED_PROCESS;
}

enum state read_cpu_clock(struct os_process *process, struct snapshot *snapshot)
{
    const struct value ticks = process->has_stat ? stat_cpu_time(&process->stat) : absent(TIMEOUT);
    clockid_t clock;
    struct timespec time;
    const bool exact = procfs.shares_our_pids && clock_getcpuclockid(process->pid, &clock) == 0 &&
                       clock_gettime(clock, &time) == 0 &&
                       /* less than the ticks would mean that it is some other process's clock */
                       nanoseconds_of(time) + 20 * MILLISECOND >= integer_or(ticks, 0);
    snapshot->values[CPU_TOTAL] = exact ? integer_value(nanoseconds_of(time)) : ticks;
    return PRESENT;
}

enum state read_pidfd(struct os_process *process, struct snapshot *snapshot)
{
    const int fd = procfs.shares_our_pids ? (int)syscall(SYSCALL_PIDFD_OPEN, process->pid, 0) : -1;
    if (fd < 0)
        return UNSUPPORTED;
    struct stat about;
    if (fstat(fd, &about) == 0)
        snapshot->values[ORIGIN_INSTANCE] = integer_value((int64_t)about.st_ino);
    close(fd);
    return PRESENT;
}

enum state read_parent(struct os_process *process, struct snapshot *snapshot)
{
    (void)process;
    const struct value parent = snapshot->values[PROCESS_PPID];
    if (!is_positive(parent))
        return is_present(parent) ? NONE : TIMEOUT;
    char path[ID_PATH_BYTES];
    struct span name;
    const enum state state = read_file(procfs.dir, id_path(path, parent.integer, "comm"), &name);
    if (state == UNSUPPORTED && procfs.shares_our_pids)
        return why_missing((int32_t)parent.integer);
    span_take_suffix(&name, "\n");
    if (state == PRESENT)
        snapshot->values[PROCESS_PARENT_NAME] = snapshot_text(snapshot, name);
    return state;
}

static const char *terminal_name(unsigned major, unsigned minor, struct arena *arena)
{
    enum { CONSOLES = 4, FIRST_SERIAL = 64, FIRST_PTS = 136, LAST_PTS = 143 };
    if (major >= FIRST_PTS && major <= LAST_PTS)
        return arena_printf(arena, "pts/%u", (major - FIRST_PTS) * 256 + minor);
    if (major == CONSOLES)
        return minor < FIRST_SERIAL ? arena_printf(arena, "tty%u", minor)
                                    : arena_printf(arena, "ttyS%u", minor - FIRST_SERIAL);
    struct span link;
    if (procfs.live && read_link(AT_FDCWD, arena_printf(arena, "/sys/dev/char/%u:%u", major, minor),
                                 &link) == PRESENT) {
        const char *const slash = strrchr(link.at, '/');
        return arena_printf(arena, "%s", slash != NULL ? slash + 1 : link.at);
    }
    return arena_printf(arena, "%u:%u", major, minor);
}

enum state read_terminal(struct os_process *process, struct snapshot *snapshot)
{
    const uint32_t device = (uint32_t)process->stat.numbers[STAT_TTY];
    if (device == 0)
        return !process->has_stat ? TIMEOUT : process->imitated ? UNSUPPORTED : NONE;
    snapshot->values[PROCESS_TTY] = text_value(terminal_name(
        device >> 8 & 0xfff, (device & 0xff) | (device >> 12 & 0xfff00), &snapshot->arena));
    return PRESENT;
}
