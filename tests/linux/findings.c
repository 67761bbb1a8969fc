/* The findings that need Linux to stage them. */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/staging.h"

static void use_up_descriptors(void)
{
    target_needs(setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, 64}) == 0);
    while (dup(0) >= 0)
        continue;
}

static void hold_descriptors_above_the_limit(void)
{
    for (int fd = 100; fd < 170; fd++)
        dup2(0, fd);
    target_needs(setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, 64}) == 0);
}

Test(linux_findings, fds_near_limit_counts_free_numbers)
{
    expect_finding(REPORT(decimal(start_target(use_up_descriptors))), "fds_near_limit",
                   "No free descriptors: 64 open, limit 64");
    expect_no_findings(REPORT(decimal(start_target(hold_descriptors_above_the_limit))));
}

Test(linux_findings, exe_replaced_after_an_upgrade)
{
    const char *const path = scratch_path("sleep");
    cr_assert_eq(COMMAND("sh", "-c", "cp \"$(which sleep)\" \"$0\"", path).status, 0);
    const char *const pid = decimal(START(path, "600"));
    cr_assert_null(finding(REPORT(pid), "exe_replaced"));
    cr_assert_eq(rename(write_scratch("new", "#!/bin/sh\n", 0755), path), 0);
    expect_finding(REPORT(pid), "exe_replaced", format("%s was replaced", path));
}

Test(linux_findings, stopped_lists_the_pending_signals)
{
    const pid_t pid = start_target(NULL);
    kill(pid, SIGSTOP);
    wait_for_state(pid, 'T');
    kill(pid, SIGTERM);
    expect_finding(REPORT(decimal(pid)), "stopped", "TERM");
}

static void trace_a_child(void)
{
    const pid_t child = fork_sleeper(NULL);
    target_skips_unless(ptrace(PTRACE_ATTACH, child, NULL, NULL) == 0);
    target_needs(waitpid(child, NULL, 0) == child);
    shared_numbers[0] = child;
}

Test(linux_findings, stopped_names_the_debugger)
{
    const pid_t debugger = start_target(trace_a_child);
    expect_finding(REPORT(decimal(shared_numbers[0])), "stopped",
                   format("debugger with pid %d", debugger));
}

static void leave_a_worker_behind(void)
{
    place_fd(create_filled("kept", 1), 10);
    start_thread(sleep_forever, NULL);
    target_ready();
    pthread_exit(NULL);
}

Test(linux_findings, main_thread_exited_is_no_zombie_and_keeps_its_tables)
{
    const pid_t pid = start_target(leave_a_worker_behind);
    wait_for_state(pid, 'Z');
    json_t *const report = REPORT("-atfm", "--tree", decimal(pid));
    expect_finding(report, "main_thread_exited", format("[%d]", getpid()));
    cr_assert_eq(count_at(report, "findings"), 1);
    EXPECT_TEXT(fd_row(report, 10), "path", scratch_path("kept"));
    cr_assert_gt(integer_at(report, "maps_total.rss_bytes"), 0);
    cr_assert_gt(integer_at(report, "tree_total.pss_bytes"), 0);
    cr_assert_null(finding(REPORT("--all", decimal(getpid())), "zombie_children"));
}

static void wait_in_vfork(void)
{
    target_ready();
    if (vfork() == 0)
        sleep_forever(NULL);
}

Test(linux_findings, uninterruptible_says_which_thread_waits_in_what)
{
    const pid_t pid = start_target(wait_in_vfork);
    wait_for_state(pid, 'D');
    expect_finding(REPORT(decimal(pid)), "uninterruptible", format("[%d] in ", pid));
}

static void spin_on_one_cpu(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)shared_numbers[0], &one);
    target_needs(sched_setaffinity(0, sizeof one, &one) == 0);
    target_ready();
    spin_forever(NULL);
}

Test(linux_findings, cpu_starved_when_it_shares_its_only_cpu)
{
    start_target(NULL); /* which makes shared_numbers */
    shared_numbers[0] = sched_getcpu();
    start_target(spin_on_one_cpu);
    json_t *const report = REPORT("-a", "-i", "1", decimal(start_target(spin_on_one_cpu)));
    expect_finding(report, "cpu_starved", format("CPUs %d;", (int)shared_numbers[0]));
    cr_assert_null(finding(report, "busy_thread"));
}

static void page_out(void)
{
    enum { PAGE_OUT = 21 }; /* MADV_PAGEOUT, which older C libraries lack */
    target_skips_unless(madvise(touch_memory(32 * MIB), 32 * MIB, PAGE_OUT) == 0);
}

Test(linux_findings, swapping_when_much_of_it_is_swapped_out)
{
    struct sysinfo host;
    if (sysinfo(&host) != 0 || (uint64_t)host.freeswap * host.mem_unit < 40 * MIB)
        cr_skip_test("needs swap");
    json_t *const report = REPORT("--maps", decimal(start_target(page_out)));
    expect_finding(report, "swapping", "swapped out");
    cr_assert_geq(integer_at(row_with(report, "maps", "name", "[anonymous]"), "swap_bytes"),
                  16 * MIB);
}
