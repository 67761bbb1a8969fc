/* Findings, and the change between two readings that some of them need. */
#include "darwin/simulated.h"

Test(findings, each_is_raised_with_its_facts)
{
    static const struct {
        const char *scenario, *pid, *id, *words, *next;
    } cases[] = {
        {"", "7002", "zombie", "forgetful [7001]", "pstat --all 7001"},
        {"", "7001", "zombie_children", "finished [7002]", "pstat --tree 7001"},
        {"", "7003", "stopped", "by a signal", "pstat --tree 7003"},
        {"", "7004", "stopped", "debugger with pid 7005", "pstat --tree 7005"},
        {"", "7006", "uninterruptible", "worker", "sudo spindump 7006 5"},
        {"", "7010", "exe_replaced", "old binary", "pstat --maps 7010"},
        {"", "7018", "exe_replaced", "/usr/local/bin/upgraded", "pstat --maps 7018"},
        {"", "7011", "deleted_files_open", "fd 3 with 200 MiB", "pstat --fds 7011"},
        {"", "7011", "listen_backlog", "16 against a backlog of 16", "pstat --threads -i 1 7011"},
        {"", "7011", "blocked_on_pipe", "slow-reader [7012]", "pstat --threads 7012"},
        {"", "7019", "blocked_on_pipe", "fd 3", "pstat --fds 7019"},
        {"", "7014", "busy_thread", "worker", "sample 7014 5"},
        {"", "7015", "cpu_starved", "10 CPUs", "pstat --threads -i 1 7015"},
        {"", "7016", "memory_growing", "anonymous", "pstat --maps -i 5 7016"},
        {"pressure=4", CLION, "swapping", "581 MiB", "pstat --maps 62913"},
    };
    EACH (test, cases) {
        simulate(test->scenario);
        json_t *const report = REPORT("--all", "-i", "0.3", test->pid);
        json_t *const found = finding(report, test->id);
        cr_assert_not_null(found, "no %s in %s", test->id, test->pid);
        expect_text(text_at(found, "message"), test->words);
        cr_expect_str_eq(text_at(found, "next"), test->next);
        cr_expect_eq(count_at(report, "findings"), strcmp(test->pid, "7011") == 0 ? 3 : 1, "%s",
                     test->pid);
    }
}

Test(findings, healthy_processes_raise_none)
{
    const char *const pids[] = {CLION, "1", "7000", "7012", "7013"};
    simulate("uid=0");
    EACH (pid, pids)
        expect(REPORT(EVERYTHING, "-i", "0.1", *pid), "findings=[]");
}

/* The simulator moves with the clock, so a delay between two calls shows as a small error. */
Test(change, an_interval_gives_rates)
{
    simulate("");
    json_t *const spinner = REPORT("--threads", "-i", "0.5", "7014");
    cr_expect_float_eq(number_at(spinner, "cpu.percent"), 100, 20);
    cr_expect_float_eq(number_at(spinner, "threads.0.cpu_percent"), 100, 20);
    expect(spinner, "threads.0.name=worker threads.1.cpu_percent=0 change.memory.rss_bytes=0");
    json_t *const starved = REPORT("-i", "0.5", "7015");
    cr_expect_float_eq(number_at(starved, "cpu.wait_percent") / number_at(starved, "cpu.percent"),
                       3, 0.01);
    json_t *const leaker = REPORT("-i", "0.5", "7016");
    cr_expect_float_eq(number_at(leaker, "change.memory.footprint_bytes") /
                           number_at(leaker, "change.seconds"),
                       20.0 * MIB, 4.0 * MIB);
}

Test(change, an_exit_exec_or_reuse_in_the_interval_is_reported)
{
    /* The first reading takes about 160 calls. */
    simulate("exec_after=200");
    const struct result exec = PSTAT("--json", "-i", "0.01", CLION);
    expect(json_of(exec), "process.name=after-exec cpu.percent!gone change!gone");
    expect_text(exec.err, "exec");
    const char *const scenarios[] = {"exit_after=200", "reuse_after=200"};
    EACH (scenario, scenarios) {
        simulate(*scenario);
        const struct result result = PSTAT("-i", "0.01", CLION);
        cr_expect_eq(result.status, 1);
        expect_text(result.err, "exited during the interval");
    }
}

Test(change, since_shows_what_was_added_and_refuses_another_process)
{
    simulate("");
    const char *const saved =
        write_scratch("saved.json", PSTAT("--json", "--fds", "--threads", CLION).out, 0644);
    simulate("grow=1");
    json_t *const report = REPORT("--fds", "--threads", "--since", saved, CLION);
    expect(report, "change.files.open=100 change.cpu.total_seconds=0 change.fds.removed=[] "
                   "change.fds.added.0.path=/tmp/late.txt change.threads.removed=[]");
    cr_expect_eq(count_at(report, "change.fds.added"), 100);
    simulate("exec_after=0");
    expect(REPORT("--since", saved, CLION), "change!gone");
    simulate("reuse_after=0");
    const struct result refused = PSTAT("--since", saved, CLION);
    cr_expect_eq(refused.status, 1);
    expect_text(refused.err, "another process");
}
