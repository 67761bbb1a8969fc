/* --interval. pstat is held in its wait while the target changes, so that no test races it. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/staging.h"

static pid_t hold_between_readings(const char *options, pid_t target)
{
    const pid_t pid = START("sh", "-c", "exec \"$0\" -i 1 $1 $2 >\"$3/out\" 2>\"$3/err\"",
                            program(), options, decimal(target), scratch_dir());
    const char *const wchan = format("/proc/%d/wchan", pid);
    if (read_text(wchan) == NULL)
        cr_skip_test("needs /proc/PID/wchan");
    WAIT_UNTIL(contains(read_text(wchan), "nanosleep"));
    kill(pid, SIGSTOP);
    return pid;
}

static struct result let_finish(pid_t pid)
{
    siginfo_t end;
    kill(pid, SIGCONT);
    cr_assert_eq(waitid(P_PID, (id_t)pid, &end, WEXITED | WNOWAIT), 0);
    return (struct result){end.si_status, read_text(scratch_path("out")),
                           read_text(scratch_path("err"))};
}

Test(interval, a_target_that_exits_is_reported_as_such)
{
    const pid_t target = start_target(NULL);
    const pid_t held = hold_between_readings("-j", target);
    stop_target(target);
    const struct result result = let_finish(held);
    cr_assert_eq(result.status, 1);
    cr_assert_str_empty(result.out);
    cr_assert_str_eq(result.err, format("pstat: %d: exited during the interval\n", target));
}

Test(interval, a_target_that_is_not_yet_reaped_is_a_zombie_whose_memory_did_not_shrink_to_0)
{
    const pid_t target = start_target(NULL);
    const pid_t held = hold_between_readings("-jatfm", target);
    kill(target, SIGKILL);
    wait_for_state(target, 'Z');
    json_t *const report = json_of(let_finish(held));
    expect_finding(report, "zombie", "signal");
    cr_assert_str_eq(reason_at(report, "change.memory.rss_bytes"), "none");
}

static void exec_on_cue(void)
{
    await_cue();
    execlp("sleep", "sleep", "600", NULL);
}

Test(interval, no_change_is_computed_across_exec)
{
    const pid_t target = start_target(exec_on_cue);
    const char *const file = write_scratch("saved", PSTAT("-j", decimal(target)).out, 0644);
    const pid_t held = hold_between_readings("-j", target);
    give_cue();
    WAIT_UNTIL(contains(read_text(format("/proc/%d/cmdline", target)), "sleep"));
    const struct result results[] = {let_finish(held),
                                     PSTAT("-j", "--since", file, decimal(target))};
    for (size_t i = 0; i < 2; i++) {
        json_t *const report = json_of(results[i]);
        EXPECT_PART(results[i].err, "exec");
        EXPECT_TEXT(report, "process.name", "sleep");
        cr_assert_str_eq(reason_at(report, "change"), "gone");
        cr_assert_str_eq(reason_at(report, "cpu.percent"), "gone");
    }
}

static void *switch_often_then_exit(void *unused)
{
    for (int i = 0; i < 200; i++)
        sleep_seconds(0.0001);
    shared_numbers[0] = gettid();
    await_cue();
    return unused;
}

static void lose_a_thread_on_cue(void)
{
    start_thread(switch_often_then_exit, NULL);
    sleep_forever(NULL);
}

Test(interval, a_thread_that_exits_takes_nothing_from_the_sums)
{
    const pid_t target = start_target(lose_a_thread_on_cue);
    const char *const file = write_scratch("saved", PSTAT("-j", decimal(target)).out, 0644);
    const pid_t held = hold_between_readings("-jt", target);
    give_cue();
    WAIT_UNTIL(access(format("/proc/%d/task/%d", target, (int)shared_numbers[0]), F_OK) != 0);
    json_t *const report = json_of(let_finish(held));
    EXPECT_INTEGER(report, "change.process.threads", -1);
    EXPECT_INTEGER(report, "change.threads.removed.0.tid", shared_numbers[0]);
    EXPECT_INTEGER(report, "change.sched.context_switches", 0);
    /* This snapshot has no rows to tell the thread's share. */
    cr_assert_str_eq(
        reason_at(REPORT("--since", file, decimal(target)), "change.sched.context_switches"),
        "gone");
}

Test(interval, several_processes_share_one_wait)
{
    const char *const pids = format("%d,%d", start_target(NULL), start_target(NULL));
    const char *const options[] = {"-j", "-jtfm"};
    for (size_t i = 0; i < 2; i++) {
        const struct result result = PSTAT(options[i], "-i", "0.2", pids);
        json_t *const first = json_loads(result.out, JSON_DISABLE_EOF_CHECK, NULL);
        json_t *const last = json_of((struct result){0, strchr(result.out, '\n'), result.err});
        cr_assert_geq(number_at(first, "change.seconds"), 0.2);
        cr_assert_geq(number_at(last, "change.seconds"), 0.2);
        cr_assert_leq(number_at(last, "origin.uptime_seconds") - number_at(last, "change.seconds"),
                      number_at(first, "origin.uptime_seconds") - 0.199);
        cr_assert_str_empty(result.err);
    }
}

Test(interval, a_long_wait_shows_progress_on_a_terminal)
{
    const int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK);
    if (terminal < 0 || grantpt(terminal) != 0 || unlockpt(terminal) != 0)
        cr_skip_test("needs a pseudo-terminal");
    START("sh", "-c", "exec \"$0\" -i 600 $1 2>$2", program(), decimal(getpid()),
          ptsname(terminal));
    char shown[128] = "";
    WAIT_UNTIL(read(terminal, shown, sizeof shown - 1) > 0);
    EXPECT_PART(shown, "second reading in 600 s");
}
