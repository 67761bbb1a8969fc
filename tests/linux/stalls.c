/* Reads that never return. Each test first sees that an ordinary reader does block. */
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "linux/isolation.h"
#include "linux/stalled_mount.h"

static const char *mount_point;

static int open_on_mount(int flags)
{
    const int fd = open(format("%s/file", mount_point), flags);
    target_needs(fd >= 0);
    return fd;
}

/* Whether it stays in that state for a while before it exits. Not from stat, which may block. */
static bool keeps_waiting(pid_t pid, const char *states)
{
    for (int waited = 0, tries = 0; tries < 1500; tries++, sleep_seconds(0.02)) {
        const char *const status = read_text(format("/proc/%d/status", pid));
        const char state = strstr(status, "State:\t")[strlen("State:\t")];
        waited = strchr(states, state) != NULL ? waited + 1 : 0;
        if (waited == 8 || state == 'Z')
            return waited == 8;
    }
    return false;
}

static void require_blocking(const char *command, const char *path)
{
    for (int tries = 0; !keeps_waiting(START(command, path), "SD"); tries++)
        if (tries == 25)
            cr_skip_test("this kernel does not block on %s", path);
}

/* Mapping a file for direct I/O waits, under the memory lock, for pages that are being read. */
static void stick_with_the_memory_lock(void)
{
    const int cached = open_on_mount(O_RDONLY);
    const int direct = open_on_mount(O_RDWR);
    target_needs(posix_fadvise(cached, 0, 4096, POSIX_FADV_WILLNEED) == 0);
    target_ready();
    (void)mmap(NULL, 4096, PROT_READ, MAP_PRIVATE, direct, 0);
}

static pid_t start_stuck(void (*arrange)(void))
{
    mount_point = start_stalling_mount();
    const pid_t pid = start_target(arrange);
    require_blocking("cat", format("/proc/%d/cmdline", pid));
    return pid;
}

Test(stalls, a_stuck_memory_lock_costs_only_the_fields_behind_it)
{
    const pid_t pid = start_stuck(stick_with_the_memory_lock);
    json_t *const report = REPORT("--timeout=0.2", "--maps", "-o",
                                  "process,memory,memory.pss_bytes,files", decimal(pid));
    expect_absent(report, "timeout", "process.args memory.pss_bytes maps");
    cr_expect_str_eq(text_at(report, "process.state"), "uninterruptible");
    cr_expect_gt(integer_at(report, "memory.rss_bytes"), 0);
    cr_expect_eq(integer_at(report, "files.open"), 5);
    const struct result text = PSTAT(decimal(pid));
    cr_expect(text.status == 0 && contains(text.out, "n/a (time") &&
              contains(text.out, "resident"));

    const struct result compared = PSTAT("--timeout=0.2", "--compare=pmap", decimal(pid));
    cr_expect(compared.status == 1 && contains(compared.out, "pmap"), "%s", compared.out);

    const pid_t healthy = START("sleep", "600");
    wait_for_state(healthy, 'S');
    cr_expect_str_eq(
        PSTAT("--timeout=0.2", "-o", "process.args", format("%d,%d,%d", pid, pid, healthy)).out,
        "-\n-\nsleep 600\n");
}

/* Closing a file waits for the server, and many kernels hold the lock of stat meanwhile. */
static void stick_inside_exec(void)
{
    open_on_mount(O_RDONLY | O_CLOEXEC);
    stall_the_mount();
    target_ready();
    execlp("sleep", "sleep", "600", (char *)NULL);
}

static int stick_in_shared_memory(void *unused)
{
    stick_with_the_memory_lock();
    return unused != NULL;
}

/* Under that lock, exec also waits for the memory lock, which another process can hold. */
static void exec_once_the_memory_lock_sticks(void)
{
    char path[] = "?/bin/sh";
    char *const argv[] = {path, NULL};
    execve(path, argv, argv + 1); /* a rehearsal, since no page can be brought in later */
    sleep_seconds(0.001);
    target_needs(clone(stick_in_shared_memory, touch_memory(MIB) + MIB, CLONE_VM | SIGCHLD, NULL) >
                 0);
    while (!shared_numbers[0])
        sleep_seconds(0.002);
    execve(path + 1, argv, argv + 1);
}

/* Which files block meanwhile differs between kernels. */
static void expect_a_report_in_mid_exec(pid_t pid)
{
    json_t *const report = REPORT("--timeout=0.2", decimal(pid));
    cr_expect_eq(integer_at(report, "process.ppid"), getpid());
    cr_expect_eq(integer_at(report, "process.uid"), geteuid());
    const pid_t healthy = start_target(NULL);
    const struct result text = PSTAT("--timeout=0.2", decimal(pid), decimal(healthy));
    cr_expect(text.status == 0 && contains(text.out, format("pid %d", healthy)), "%s", text.err);
}

Test(stalls, an_exec_that_waits_for_a_file_still_gets_a_report)
{
    mount_point = start_stalling_mount();
    const pid_t pid = start_target(stick_inside_exec);
    cr_assert(keeps_waiting(pid, "SD"));
    expect_a_report_in_mid_exec(pid);
}

Test(stalls, an_exec_that_waits_for_its_memory_still_gets_a_report)
{
    const pid_t pid = start_stuck(exec_once_the_memory_lock_sticks);
    shared_numbers[0] = true;
    if (!keeps_waiting(pid, "D"))
        cr_skip_test("this kernel's exec does not wait for the memory lock");
    expect_a_report_in_mid_exec(pid);
}

static void put_a_fifo_over_stat(void)
{
    in_container();
    prepare_needs(mount(format("%s/fifo", scratch_dir()), "/proc/" CONTAINED_PID "/stat", NULL,
                        MS_BIND, NULL) == 0);
}

Test(stalls, when_stat_blocks_status_names_the_process)
{
    start_contained(NULL);
    cr_assert_eq(mkfifo(format("%s/fifo", scratch_dir()), 0600), 0);
    json_t *const report = REPORT_IF_PREPARED(put_a_fifo_over_stat, "--timeout=0.2", CONTAINED_PID);
    cr_expect_eq(integer_at(report, "process.ppid"), 1);
    cr_expect_gt(integer_at(report, "memory.rss_bytes"), 0);
    expect_absent(report, "timeout",
                  "cpu.user_seconds process.started_at process.tty process.args");
}

static void hold_a_file_and_a_directory(void)
{
    open_on_mount(O_RDONLY);
    target_needs(chdir(mount_point) == 0);
}

Test(stalls, a_file_on_a_stalled_mount_is_listed_without_waiting)
{
    mount_point = start_stalling_mount();
    const pid_t pid = start_target(hold_a_file_and_a_directory);
    stall_the_mount();
    require_blocking("ls", format("/proc/%d/cwd/.", pid));
    json_t *const report = REPORT("--fds", "--timeout=20", decimal(pid));
    cr_expect(contains(text_at(report, "process.cwd"), "/fuse"));
    cr_expect(contains(text_at(report, "fds.3.path"), "/fuse/file"));
    cr_expect_eq(integer_at(report, "fds.3.size_bytes"), MIB);
}
