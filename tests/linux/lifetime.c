/* Threads, zombies, and processes that change while they are read. */
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "linux/isolation.h"

static void leave_a_worker_behind(void)
{
    touch_memory(32 * MIB);
    target_needs(chdir(scratch_dir()) == 0 && open("/dev/null", O_RDONLY) == 3);
    start_thread(sleep_forever, NULL);
    target_ready();
    syscall(SYS_exit, 0);
}

Test(lifetime, a_process_outlives_its_main_thread)
{
    const pid_t pid = start_target(leave_a_worker_behind);
    wait_for_state(pid, 'Z');
    json_t *const report = REPORT("-o", "process,memory,memory.pss_bytes,files,io", decimal(pid));
    cr_expect_str_neq(text_at(report, "process.state"), "zombie");
    cr_expect_geq(integer_at(report, "memory.rss_bytes"), 31 * MIB);
    cr_expect_geq(integer_at(report, "memory.pss_bytes"), 31 * MIB);
    cr_expect_str_eq(text_at(report, "process.cwd"), scratch_dir());
    cr_expect(contains(text_at(report, "process.exe"), "program-tests"));
    cr_expect_str_neq(text_at(report, "process.args.0"), "");
    cr_expect_eq(integer_at(report, "files.open"), 4);
    cr_expect_eq(integer_at(report, "io.write_bytes"), 0);
    expect_absent(report, "none", "process.exit_code");
}

static void *nap_then_spin(void *unused)
{
    for (int i = 0; i < 300; i++)
        sleep_seconds(0.0002);
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    shared_numbers[1] = usage.ru_nvcsw;
    shared_numbers[0] = syscall(SYS_gettid);
    setpriority(PRIO_PROCESS, (id_t)shared_numbers[0], 19);
    target_ready();
    return spin_forever(unused);
}

static void let_a_worker_work(void)
{
    start_thread(nap_then_spin, NULL);
    sleep_forever(NULL);
}

Test(lifetime, state_and_switches_cover_all_threads_and_a_thread_id_names_its_process)
{
    const pid_t pid = start_target(let_a_worker_work);
    wait_for_state(pid, 'S');
    const struct result result = PSTAT("--json", decimal(shared_numbers[0]));
    cr_expect(contains(result.err, "thread") && contains(result.err, decimal(pid)));
    cr_expect_eq(integer_at(json_of(result), "process.pid"), pid);
    cr_expect_float_eq(number_at(json_of(result), "sched.voluntary_switches"),
                       (double)shared_numbers[1], 30);
    expect_values(pid, "process.state,process.threads_running,process.threads_sleeping,sched.nice",
                  format("running 1 1 %d", getpriority(PRIO_PROCESS, 0)));
}

static void work_and_exit_7(void)
{
    burn_cpu(0.05);
    target_needs(write(STDOUT_FILENO, "12345", 5) == 5);
    target_ready();
    _exit(7);
}

Test(lifetime, a_zombie_has_a_status_and_times_but_no_memory)
{
    const pid_t exited = start_target(work_and_exit_7);
    const pid_t killed = start_target(NULL);
    kill(killed, SIGTERM);
    wait_for_state(exited, 'Z');
    wait_for_state(killed, 'Z');
    const char *const keys = "process.state,process.exit_code,process.exit_signal";
    expect_values(exited, keys, "zombie 7 -");
    expect_values(killed, keys, format("zombie - %d", SIGTERM));
    json_t *const report = REPORT(decimal(exited));
    cr_expect_geq(number_at(report, "cpu.total_seconds"), 0.05);
    if (geteuid() == 0) /* a zombie's files belong to root */
        cr_expect_eq(integer_at(report, "io.write_bytes"), 5);
    expect_absent(report, "none",
                  "memory.rss_bytes memory.footprint_bytes memory.virtual_bytes process.args "
                  "process.exe process.cwd files.open cgroup.path");
}

static void wait_for_a_vfork_child(void)
{
    target_ready();
    if (syscall(SYS_clone, CLONE_VFORK | SIGCHLD, 0, 0, 0, 0) == 0)
        sleep_forever(NULL);
}

Test(lifetime, a_parent_in_vfork_is_uninterruptible)
{
    const pid_t pid = start_target(wait_for_a_vfork_child);
    wait_for_state(pid, 'D');
    expect_values(pid, "process.state,process.threads_uninterruptible", "uninterruptible 1");
}

static void (*interruption)(void);

/* Puts a FIFO over the target's limits, so that `interruption` runs while pstat waits there. */
static void interrupt_the_reading(void)
{
    const char *const fifo = format("%s/fifo", scratch_dir());
    const char *const limits = "/proc/" CONTAINED_PID "/limits";
    in_container();
    prepare_needs(mkfifo(fifo, 0600) == 0 && mount(fifo, limits, NULL, MS_BIND, NULL) == 0);
    if (fork() != 0)
        return;
    shared_numbers[1] = open(fifo, O_WRONLY | O_CLOEXEC);
    umount2(limits, MNT_DETACH);
    interruption();
    _exit(0);
}

static struct result read_during(void (*arrange)(void), void (*event)(void))
{
    start_contained(arrange);
    interruption = event;
    return skip_if_unprepared(
        PSTAT_AFTER(interrupt_the_reading, "--json", "--timeout=60", CONTAINED_PID));
}

static void end_the_target(void)
{
    while (kill(2, SIGKILL) == 0)
        sleep_seconds(0.002);
}

static void reuse_its_pid(void)
{
    end_the_target();
    for (int tries = 0; tries < 1000 && shared_numbers[0] != 2; tries++) {
        write_file("/proc/sys/kernel/ns_last_pid", "1");
        shared_numbers[2] = 0;
        if (fork() == 0) {
            close((int)shared_numbers[1]);
            shared_numbers[0] = getpid();
            shared_numbers[2] = 1;
            sleep_forever(NULL);
        }
        while (!shared_numbers[2])
            sleep_seconds(0.002);
    }
}

Test(lifetime, an_exit_in_mid_read_gives_no_report)
{
    const struct result result = read_during(NULL, end_the_target);
    cr_assert(result.status == 1 && contains(result.err, "exited"), "%s", result.err);
    cr_assert_str_empty(result.out);
}

Test(lifetime, a_pid_reused_in_mid_read_gives_no_report)
{
    const struct result result = read_during(NULL, reuse_its_pid);
    if (shared_numbers[0] != 2)
        cr_skip_test("needs ns_last_pid");
    cr_assert(result.status == 1 && contains(result.err, "exited"), "%s", result.err);
    cr_assert_str_empty(result.out);
}

static void *exec_when_told(void *unused)
{
    while (!shared_numbers[0])
        sleep_seconds(0.002);
    execlp("sleep", "sleep", "600", (char *)NULL);
    return unused;
}

static void be_large_until_a_worker_execs(void)
{
    touch_memory(48 * MIB);
    start_thread(exec_when_told, NULL);
}

static void tell_it_to_exec(void)
{
    shared_numbers[0] = 1;
    for (const char *line = NULL; line == NULL || !contains(line, "(sleep) S");
         sleep_seconds(0.002))
        line = read_text("/proc/" CONTAINED_PID "/stat");
}

Test(lifetime, an_exec_in_mid_read_reports_the_new_program_alone)
{
    json_t *const report = json_of(read_during(be_large_until_a_worker_execs, tell_it_to_exec));
    cr_expect_str_eq(text_at(report, "process.name"), "sleep");
    cr_expect_str_eq(text_at(report, "process.args.1"), "600");
    cr_expect_eq(integer_at(report, "process.threads"), 1);
    cr_expect_lt(integer_at(report, "memory.rss_bytes"), 24 * MIB);
    cr_expect_gt(integer_at(report, "files.limit"), 0);
}
