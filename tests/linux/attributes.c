/* What a process set for itself: signals, limits, scheduling, memory, I/O and its terminal. */
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "linux/isolation.h"

static void do_nothing(int number)
{
    (void)number;
}

static void arrange_signals(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    sigaddset(&set, SIGTERM);
    sigaddset(&set, 40);
    sigprocmask(SIG_SETMASK, &set, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGHUP, do_nothing);
    raise(SIGUSR1);
    kill(getpid(), SIGTERM);
}

Test(attributes, signals_by_name)
{
    const pid_t pid = start_target(arrange_signals);
    expect_values(pid, "process.signals_pending", "SIGUSR1 SIGTERM");
    expect_values(pid, "process.signals_blocked", "SIGUSR1 SIGTERM SIG40");
    json_t *const report = REPORT(decimal(pid));
    cr_expect_str_eq(text_at(report, "process.signals_ignored.0"), "SIGPIPE");
    cr_expect_str_eq(text_at(report, "process.signals_caught.0"), "SIGHUP");
}

static void lower_limits(void)
{
    target_needs(dup2(STDIN_FILENO, 200) == 200);
    target_skips_unless(setrlimit(RLIMIT_NOFILE, &(struct rlimit){10, 300}) == 0 &&
                        setrlimit(RLIMIT_CPU, &(struct rlimit){3600, 7200}) == 0 &&
                        setrlimit(RLIMIT_FSIZE, &(struct rlimit){12345, 12345}) == 0 &&
                        setrlimit(RLIMIT_NICE, &(struct rlimit){0, 0}) == 0 &&
                        setrlimit(RLIMIT_AS, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY}) == 0);
}

Test(attributes, limits_and_the_descriptor_numbers_left)
{
    const pid_t pid = start_target(lower_limits);
    expect_values(pid, "files.open,files.limit,files.hard_limit,files.free", "4 10 300 7");
    expect_values(pid, "limits.file_size_bytes,limits.nice,limits.virtual_bytes",
                  "12345 0 unlimited");
    cr_expect_float_eq(number_at(REPORT(decimal(pid)), "limits.cpu_seconds"), 3600, 1e-9);
}

static void be_filtered_and_traced(void)
{
    struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    target_skips_unless(
        prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){1, &allow}) == 0 &&
        ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0);
    target_ready();
    raise(SIGSTOP);
}

Test(attributes, tracer_and_seccomp)
{
    const pid_t pid = start_target(be_filtered_and_traced);
    wait_for_state(pid, 't');
    expect_values(pid, "process.state,process.traced,process.tracer_pid,process.seccomp",
                  format("stopped true %d filter", getpid()));
}

static void step_back_on_one_cpu(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    shared_numbers[0] = sched_getcpu();
    CPU_SET((size_t)shared_numbers[0], &one);
    target_skips_unless(sched_setaffinity(0, sizeof one, &one) == 0 &&
                        sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0}) == 0 &&
                        setpriority(PRIO_PROCESS, 0, 19) == 0 &&
                        write_file("/proc/self/oom_score_adj", "1000"));
}

Test(attributes, scheduling)
{
    const pid_t pid = start_target(step_back_on_one_cpu);
    expect_values(pid, "sched.policy,sched.priority,sched.allowed_cpus,memory.oom_score_adjustment",
                  format("batch 39 %d 1000", (int)shared_numbers[0]));
}

static void share_lock_and_release(void)
{
    munmap(touch_memory(48 * MIB), 48 * MIB);
    char *const shared = mmap(NULL, 8 * MIB, PROT_WRITE, MAP_SHARED | MAP_ANON, -1, 0);
    target_needs(shared != MAP_FAILED);
    target_skips_unless(mlock(memset(shared, 1, 8 * MIB), 64 * KIB) == 0);
}

Test(attributes, kinds_of_memory_and_the_peak)
{
    json_t *const report = REPORT(decimal(start_target(share_lock_and_release)));
    /* Libraries on a tmpfs count as shared memory too. */
    cr_expect_geq(integer_at(report, "memory.shared_bytes"), 7 * MIB);
    cr_expect_leq(integer_at(report, "memory.shared_bytes"), 11 * MIB);
    cr_expect_eq(integer_at(report, "memory.locked_bytes"), 64 * KIB);
    cr_expect_geq(integer_at(report, "memory.rss_peak_bytes"), 47 * MIB);
    cr_expect_lt(integer_at(report, "memory.rss_bytes"), 32 * MIB);
    cr_expect_eq(integer_at(report, "memory.footprint_bytes"),
                 integer_at(report, "memory.anon_bytes") + integer_at(report, "memory.swap_bytes") +
                     integer_at(report, "memory.shared_bytes") +
                     integer_at(report, "memory.page_table_bytes"));
    cr_expect_null(json_at(report, "memory.pss_bytes"));
}

static void reap_a_writer(void)
{
    if (fork() == 0)
        _exit(write(STDOUT_FILENO, touch_memory(MIB), MIB) != MIB);
    target_needs(wait(NULL) > 0 && write(STDOUT_FILENO, "abc", 3) == 3);
}

Test(attributes, write_calls_are_apart_from_the_disk_and_include_reaped_children)
{
    const pid_t pid = start_target(reap_a_writer);
    expect_values(pid, "io.write_bytes,io.write_calls,io.disk_write_bytes", "1048579 2 0");
    cr_expect(contains(PSTAT(decimal(pid)).out, "reaped children"));
}

static void take_a_terminal(void)
{
    const int master = posix_openpt(O_RDWR | O_NOCTTY);
    target_skips_unless(master >= 0 && unlockpt(master) == 0 && open(ptsname(master), O_RDWR) >= 0);
    shared_numbers[0] = atoi(ptsname(master) + strlen("/dev/pts/"));
}

Test(attributes, terminal_and_parent)
{
    cr_assert_eq(prctl(PR_SET_NAME, "the\nparent"), 0);
    const pid_t pid = start_target(take_a_terminal);
    expect_values(pid, "process.tty,process.parent_name",
                  format("pts/%d the\\nparent", (int)shared_numbers[0]));
}
