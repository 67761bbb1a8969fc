/* --compare with procps, with other makes of its tools, and with stand-ins that misbehave. */
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "linux/isolation.h"

static const char *path_of(const char *name)
{
    require_program(name);
    const char *const line = COMMAND("sh", "-c", "command -v \"$0\"", name).out;
    return format("%.*s", (int)strcspn(line, "\n"), line);
}

static void require_procps(void)
{
    if (!contains(COMMAND("ps", "-V").out, "procps") || COMMAND("pmap", "-V").status != 0)
        cr_skip_test("needs procps");
}

static void stand_in(const char *name, const char *script)
{
    write_scratch(name, format("#!/bin/sh\ncd %s\n%s\n", scratch_dir(), script), 0755);
    setenv("PATH", format("%s:%s", scratch_dir(), getenv("PATH")), 1);
}

static const char *verdict(json_t *report, const char *tool, const char *field)
{
    size_t i;
    json_t *row;
    json_array_foreach(json_at(report, "compare.rows"), i,
                       row) if (strcmp(text_at(row, "tool"), tool) == 0 &&
                                strcmp(text_at(row, "field"), field) ==
                                    0) return text_at(row, "verdict");
    return "not compared";
}

static const char *status_of(json_t *report, const char *tool)
{
    return text_at(row_with(report, "compare.tools", "name", tool), "status");
}

static json_t *json_with_status(struct result result, int status)
{
    cr_assert_eq(result.status, status, "exit %d: %s%s", result.status, result.err, result.out);
    result.status = 0;
    return json_of(result);
}

static void reap_a_busy_child(void)
{
    touch_memory(16 * MIB);
    if (fork() == 0) {
        burn_cpu(0.1);
        _exit(0);
    }
    wait(NULL);
}

static pid_t start_sleeper(void (*arrange)(void))
{
    const pid_t pid = start_target(arrange);
    wait_for_state(pid, 'S');
    return pid;
}

Test(peers, twenty_pairs_match_whatever_the_user_has_set)
{
    require_procps();
    const pid_t pid = start_sleeper(reap_a_busy_child);
    /* Tools that are given this toprc complain and leave. */
    write_scratch(".toprc", "top's Config File\nId:z, broken\n", 0644);
    const char *const settings[][2] = {
        {"HOME", scratch_dir()},   {"XDG_CONFIG_HOME", scratch_dir()},
        {"COLUMNS", "30"},         {"LINES", "5"},
        {"LC_ALL", "de_DE.UTF-8"}, {"TZ", "XYZ-5:30"},
        {"PS_PERSONALITY", "bsd"}, {"LIBPROC_HIDE_KERNEL", "1"}};
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++)
        setenv(settings[i][0], settings[i][1], 1);
    json_t *const report = REPORT("--compare", decimal(pid));
    cr_expect_geq(json_array_size(json_at(report, "compare.rows")), 20);
    cr_expect_null(row_with(report, "compare.rows", "verdict", "moving"));
    const char *const pairs[][2] = {{"ps", "cpu.total_seconds"},  {"ps", "memory.rss_bytes"},
                                    {"top", "cpu.total_seconds"}, {"top", "memory.rss_bytes"},
                                    {"ps", "process.started_at"}, {"top", "process.state"}};
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++)
        cr_expect_str_eq(verdict(report, pairs[i][0], pairs[i][1]), "match", "pair %zu", i);
    cr_expect_str_eq(verdict(report, "pmap", "memory.virtual_bytes"),
                     contains(read_text("/proc/self/maps"), "[vsyscall]") ? "explained" : "match");
}

static const char *real_ps;

/* A ps that passes one column of the real one's row through an awk expression of x. */
static void falsify(const char *keyword, const char *expression)
{
    stand_in("ps", format("echo >>runs; n=0\n"
                          "for word; do case $word in *=) n=$((n+1));; esac\n"
                          "[ \"$word\" = %s= ] && column=$n; done\n"
                          "%s \"$@\" | awk -v c=$column '{ x = $c; $c = %s; print }'",
                          keyword, real_ps, expression));
}

Test(peers, a_wrong_time_or_size_exits_3_after_a_second_run)
{
    require_procps();
    real_ps = path_of("ps");
    const char *const pid = decimal(start_sleeper(reap_a_busy_child));
    const char *const lies[][3] = {{"time", "\"00:00:02\"", "cpu.total_seconds"},
                                   {"rss", "x * 4", "memory.rss_bytes"},
                                   {"rss", "int(x / 4)", "memory.rss_bytes"},
                                   {"vsz", "x + 4", "memory.virtual_bytes"},
                                   {"ppid", "x + 1", "process.ppid"}};
    for (size_t i = 0; i < sizeof lies / sizeof *lies; i++) {
        falsify(lies[i][0], lies[i][1]);
        const char *const runs = write_scratch("runs", "", 0644);
        json_t *const report = json_with_status(PSTAT("--json", "--compare=ps", pid), 3);
        cr_expect_str_eq(verdict(report, "ps", lies[i][2]), "mismatch", "lie %zu", i);
        cr_expect_str_eq(read_text(runs), "\n\n");
    }
    cr_expect_eq(PSTAT("--compare=ps", "2147483647", pid).status, 3);
}

static void keep_running(void)
{
    touch_memory(16 * MIB);
    target_ready();
    for (;;)
        sleep_seconds(0.0005);
}

Test(peers, a_running_process_excuses_no_counter_and_nothing_above_its_peak)
{
    require_procps();
    real_ps = path_of("ps");
    const char *const pid = decimal(start_target(keep_running));
    const char *const lies[][2] = {{"time", "\"01:00:00\""}, {"rss", "x * 1024"}, {"pmem", "99.0"}};
    for (size_t i = 0; i < sizeof lies / sizeof *lies; i++) {
        falsify(lies[i][0], lies[i][1]);
        cr_expect_eq(PSTAT("--compare=ps", pid).status, 3, "%s", lies[i][0]);
    }
    falsify("rss", "x - 1024");
    cr_expect_str_eq(verdict(REPORT("--compare=ps", pid), "ps", "memory.rss_bytes"), "moving");
}

static void in_container_ignoring_children(void)
{
    in_container();
    signal(SIGCHLD, SIG_IGN);
}

static void compare_with_makes_from(const char *box)
{
    const char *const path = path_of(box);
    start_contained(reap_a_busy_child);
    const char *const tools[] = {"ps", "top", "pmap"};
    for (size_t i = 0; i < 3; i++)
        stand_in(tools[i], format("exec %s %s \"$@\"", path, tools[i]));
    json_t *const report = REPORT_AFTER(in_container_ignoring_children, "-c", CONTAINED_PID);
    cr_expect_str_eq(verdict(report, "ps", "process.ppid"), "match");
    cr_expect_str_eq(verdict(report, "ps", "memory.virtual_bytes"), "match");
    for (size_t i = 0; i < 3; i++)
        if (strcmp(status_of(report, tools[i]), "ok") != 0)
            cr_expect_str_neq(text_at(report, format("compare.tools.%zu.note", i)), "");
}

Test(peers, busybox)
{
    compare_with_makes_from("busybox");
}

Test(peers, toybox)
{
    compare_with_makes_from("toybox");
}

static const char *name;

static void take_name(void)
{
    prctl(PR_SET_NAME, name);
}

static void exit_main_thread(void)
{
    start_thread(sleep_forever, NULL);
    target_ready();
    syscall(SYS_exit, 0);
}

Test(peers, odd_processes_raise_no_mismatch)
{
    require_procps();
    const char *const names[] = {"a) R 1 2 (b", "x\n PID 1\ntotal", "",
                                 " a  b+",      "\033[2J\xff",      "x <defunct>"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        name = names[i];
        const struct result result = PSTAT("--compare", decimal(start_sleeper(take_name)));
        cr_expect(result.status == 0 && !contains(result.out, "\033"), "%s", result.out);
    }
    const pid_t zombie = START("true");
    const pid_t headless = start_target(exit_main_thread);
    wait_for_state(zombie, 'Z');
    wait_for_state(headless, 'Z');
    cr_expect_str_eq(verdict(REPORT("-c", decimal(zombie)), "ps", "process.state"), "match");
    json_t *const report = REPORT("-c", decimal(headless));
    cr_expect_str_eq(verdict(report, "ps", "process.state"), "explained");
    cr_expect_str_eq(verdict(report, "top", "memory.rss_bytes"), "explained");
}

static void be_unusual(void)
{
    target_skips_unless(setpriority(PRIO_PROCESS, 0, 5) == 0 &&
                        sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){99}) == 0 &&
                        setresuid(7, 4000000000U, 7) == 0);
    target_skips_unless(mmap(NULL, (size_t)5 << 40, PROT_NONE,
                             MAP_PRIVATE | MAP_ANON | MAP_NORESERVE, -1, 0) != MAP_FAILED);
}

Test(peers, real_time_priority_a_large_uid_and_terabytes_match_for_any_reader)
{
    require_procps();
    require_root();
    const char *const pid = decimal(start_sleeper(be_unusual));
    json_t *const report = REPORT_AFTER(as_other_user, "--compare", pid);
    cr_expect_str_eq(verdict(report, "top", "sched.priority"), "match");
    cr_expect_str_eq(verdict(report, "top", "memory.virtual_bytes"), "match");
    cr_expect_str_eq(verdict(report, "ps", "process.uid"), "match");
    cr_expect_str_eq(status_of(report, "pmap"), "refused");
}

static void see_a_user_with_a_space(void)
{
    const char *const users = format("%s/passwd", scratch_dir());
    prepare_needs(unshare_mounts() && mount(users, "/etc/passwd", NULL, MS_BIND, NULL) == 0);
}

Test(peers, a_user_name_may_hold_a_space)
{
    require_procps();
    require_root();
    write_scratch("passwd", format("jo doe:x:%d:1::/:/bin/sh\n", OTHER_USER), 0644);
    json_t *const report = REPORT_IF_PREPARED(see_a_user_with_a_space, "--compare",
                                              decimal(start_sleeper(as_other_user)));
    cr_expect_str_eq(text_at(report, "process.user"), "jo doe");
    cr_expect_str_eq(verdict(report, "ps", "process.user"), "match");
    cr_expect_str_eq(verdict(report, "top", "process.user"), "match");
}

static void *touch_and_release(void *size)
{
    munmap(touch_memory((size_t)size), (size_t)size);
    return NULL;
}

static void churn(void)
{
    target_ready();
    for (size_t round = 0;; round++) {
        pthread_t threads[6];
        const size_t count = 1 + round % 6;
        for (size_t i = 0; i < count; i++)
            pthread_create(&threads[i], NULL, touch_and_release,
                           (void *)((1 + (round * 7 + i) % 40) * 64 * KIB));
        for (size_t i = 0; i < count; i++)
            pthread_join(threads[i], NULL);
    }
}

Test(peers, churning_threads_and_memory_raise_no_mismatch)
{
    require_procps();
    const char *const pid = decimal(start_target(churn));
    const char *const runs = getenv("PSTAT_CHURN_RUNS");
    for (int left = runs != NULL ? atoi(runs) : 6; left > 0; left--) {
        const struct result result = PSTAT("--compare", pid);
        cr_expect_eq(result.status, 0, "%s%s", result.err, result.out);
    }
}

#define HANG "sleep 600 & echo $! >sleeper.new; mv sleeper.new sleeper; wait"

static void expect_the_sleeper_to_end(void)
{
    const char *const stat =
        format("/proc/%d/stat", atoi(read_text(format("%s/sleeper", scratch_dir()))));
    for (int tries = 0;; tries++, sleep_seconds(0.005)) {
        const char *const line = read_text(stat);
        if (line == NULL || *line == '\0' || contains(line, ") Z"))
            return;
        cr_assert_lt(tries, 4000, "a peer's child is still running");
    }
}

Test(peers, tools_that_hang_flood_or_babble_are_reported_as_such)
{
    stand_in("ps", HANG);
    stand_in("top", "exec cat /dev/zero");
    stand_in("pmap", "printf 'total \\033[2J\\n'");
    json_t *const report = json_with_status(PSTAT("-jc", decimal(start_target(NULL))), 1);
    cr_expect_str_eq(status_of(report, "ps"), "timeout");
    cr_expect_str_neq(status_of(report, "top"), "ok");
    cr_expect_str_eq(status_of(report, "pmap"), "unparsable");
    expect_the_sleeper_to_end();
}

Test(peers, a_refusal_is_quoted_harmlessly)
{
    stand_in("pmap", "printf 'no\\033[2J way' >&2; exit 1");
    const struct result result = PSTAT("--compare=pmap", decimal(start_target(NULL)));
    cr_expect(result.status == 1 && contains(result.out, " way") && !contains(result.out, "\033"));
}

Test(peers, ctrl_c_leaves_no_peer)
{
    stand_in("ps", HANG);
    const pid_t pstat =
        START(program(), "--compare=ps", "--timeout=100", decimal(start_target(NULL)));
    for (int tries = 0; access(format("%s/sleeper", scratch_dir()), F_OK) != 0; tries++) {
        cr_assert_lt(tries, 10000);
        sleep_seconds(0.005);
    }
    kill(pstat, SIGINT);
    siginfo_t end;
    cr_assert_eq(waitid(P_PID, (id_t)pstat, &end, WEXITED | WNOWAIT), 0);
    cr_expect(end.si_code == CLD_KILLED && end.si_status == SIGINT);
    expect_the_sleeper_to_end();
}
