/* The findings that any system can stage, each on a real process. */
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "support/staging.h"

#define INCIDENT(pid) REPORT("--all", "-i", "0.3", decimal(pid))

Test(findings, an_idle_process_raises_none)
{
    const pid_t pid = start_target(NULL);
    wait_for_state(pid, 'S');
    expect_no_findings(REPORT(decimal(pid)));
    expect_no_findings(INCIDENT(pid));
}

Test(findings, stopped_stands_at_the_top_and_leaves_the_exit_status_alone)
{
    const pid_t pid = start_target(NULL);
    kill(pid, SIGSTOP);
    wait_for_state(pid, 'T');
    expect_finding(REPORT(decimal(pid)), "stopped", "by a signal");
    const struct result result = PSTAT(decimal(pid));
    cr_assert_eq(result.status, 0);
    EXPECT_PART(result.out, "\n! Stopped");
    cr_assert_lt(strstr(result.out, "\n! Stopped"), strstr(result.out, "\nProcess"));
}

static void neglect_a_child(void)
{
    const pid_t child = fork();
    if (child == 0)
        _exit(7);
    shared_numbers[0] = child;
}

Test(findings, a_zombie_and_its_parent_name_each_other)
{
    const pid_t parent = start_target(neglect_a_child);
    const pid_t child = (pid_t)shared_numbers[0];
    wait_for_state(child, 'Z');
    expect_finding(REPORT(decimal(child)), "zombie", format("[%d]", parent));
    expect_finding(INCIDENT(parent), "zombie_children", format("[%d]", child));
}

static void hold_a_deleted_log(void)
{
    place_fd(create_filled("log", 100 * MIB), 10);
    target_needs(unlink(scratch_path("log")) == 0);
}

Test(findings, deleted_files_open_says_which_descriptor_holds_how_much)
{
    const pid_t pid = start_target(hold_a_deleted_log);
    json_t *const row = expect_finding(INCIDENT(pid), "deleted_files_open", "fd 10 with 100");
    EXPECT_TEXT(row, "next", format("pstat --fds %d", pid));
    cr_assert_null(finding(REPORT(decimal(pid)), "deleted_files_open"), "the plain read is cheap");
}

static void never_accept(void)
{
    const int port = port_of(listen_loopback(10));
    shared_numbers[0] = port;
    for (int i = 0; i < 9; i++) {
        if (i == 2)
            await_cue();
        target_needs(connect_loopback(port) >= 0);
    }
}

Test(findings, listen_backlog_at_nine_tenths_but_not_at_two)
{
    const pid_t pid = start_target(never_accept);
    cr_assert_null(finding(REPORT("--all", decimal(pid)), "listen_backlog"));
    give_cue();
    WAIT_UNTIL(strcmp(PSTAT("-o", "files.waiting_connections", decimal(pid)).out, "9\n") == 0);
    expect_finding(INCIDENT(pid), "listen_backlog",
                   format("9 against a backlog of 10 on 127.0.0.1:%d", (int)shared_numbers[0]));
}

static void *flood(void *unused)
{
    static const char block[4096];
    while (write(10, block, sizeof block) > 0)
        continue;
    return unused;
}

static void close_writing_end(void)
{
    close(10);
}

static void write_to_a_sleeper(void)
{
    int ends[2];
    target_needs(pipe(ends) == 0);
    place_fd(ends[1], 10);
    shared_numbers[0] = fork_sleeper(close_writing_end);
    close(ends[0]);
    start_thread(flood, NULL);
}

Test(findings, blocked_on_pipe_names_who_should_read)
{
    const pid_t pid = start_target(write_to_a_sleeper);
    WAIT_UNTIL(strcmp(PSTAT("-o", "process.state", decimal(pid)).out, "sleeping\n") == 0);
    json_t *const row =
        expect_finding(INCIDENT(pid), "blocked_on_pipe", format("[%d]", (int)shared_numbers[0]));
    EXPECT_TEXT(row, "next", format("pstat --threads %d", (int)shared_numbers[0]));
}

static void grow_ten_mib_a_second(void)
{
    const double start = monotonic_seconds();
    target_ready();
    for (int quarters = 1; quarters < 400; quarters++) {
        touch_memory(MIB / 4);
        const double early = start + quarters / 40.0 - monotonic_seconds();
        sleep_seconds(early > 0 ? early : 0);
    }
}

Test(findings, memory_growing_at_ten_mib_a_second)
{
    json_t *const report = REPORT("-a", "-i", "1", decimal(start_target(grow_ten_mib_a_second)));
    if (number_at(report, "change.memory.rss_bytes") <
        8.5 * MIB * number_at(report, "change.seconds"))
        cr_skip_test("the machine is too busy for the target to keep its pace");
    json_t *const row = expect_finding(report, "memory_growing", "MiB/s");
    EXPECT_PART(text_at(row, "message"), "anonymous");
    cr_assert_not(contains(text_at(row, "message"), "leak"));
}

static void spin_in_a_worker(void)
{
    setpriority(PRIO_PROCESS, 0, -20); /* where permitted, it wins a core on a busy machine */
    start_thread(spin_forever, NULL);
}

Test(findings, busy_thread_names_the_thread)
{
    const char *const pid = decimal(start_target(spin_in_a_worker));
    for (int tries = 0; tries < 5; tries++) {
        json_t *const report = REPORT("--threads", "-i", "0.3", pid);
        if (number_at(report, "threads.0.cpu_percent") < 90)
            continue;
        expect_finding(report, "busy_thread",
                       format("[%s]", decimal(integer_at(report, "threads.0.tid"))));
        return;
    }
    cr_skip_test("the machine is too busy to spare a whole core");
}
