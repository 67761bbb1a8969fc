/* Limits of cgroups that the test makes, in whichever version the kernel offers. */
#include <mntent.h>
#include <sched.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <unistd.h>

#include "linux/cgroup_fixture.h"
#include "linux/isolation.h"

static struct cgroup home;

static void hold_24_mib(void)
{
    enter_cgroup(home);
    touch_memory(24 * MIB);
}

static void expect_memory(pid_t pid, struct cgroup level, int64_t limit, int64_t usage)
{
    json_t *const report = REPORT(decimal(pid));
    cr_assert_str_eq(text_at(report, "cgroup.limit_path"), level.path);
    cr_assert_eq(integer_at(report, "cgroup.memory_limit_bytes"), limit);
    cr_assert_float_eq(number_at(report, "cgroup.memory_bytes"), (double)usage, 5.0 * MIB);
}

Test(cgroups, memory_comes_from_the_level_with_least_headroom)
{
    const struct cgroup outer = make_cgroup("memory");
    const struct cgroup inner = home = make_cgroup_below(outer, "a:b c");
    limit_memory(outer, 80 * MIB);
    limit_memory(inner, 64 * MIB);
    const pid_t pid = start_target(hold_24_mib);
    cr_assert_str_eq(text_at(REPORT(decimal(pid)), "cgroup.path"), inner.path);
    expect_memory(pid, inner, 64 * MIB, 24 * MIB);

    home = make_cgroup_below(outer, "sibling");
    const pid_t sibling = start_target(hold_24_mib);
    expect_memory(pid, outer, 80 * MIB, 48 * MIB);
    expect_memory(sibling, outer, 80 * MIB, 48 * MIB);
}

Test(cgroups, no_change_is_worked_out_between_two_cgroups)
{
    const struct cgroup outer = make_cgroup("memory");
    home = make_cgroup_below(outer, "inner");
    limit_memory(outer, 80 * MIB);
    limit_memory(home, 64 * MIB);
    const char *const pid = decimal(start_target(hold_24_mib));
    const char *const saved = write_scratch("saved", PSTAT("--json", pid).out, 0644);
    const char *const keys = "change.cgroup.memory_bytes,change.cgroup.memory_limit_bytes";
    json_t *const same = REPORT("--since", saved, "-o", keys, pid);
    cr_assert_float_eq(number_at(same, "change.cgroup.memory_bytes"), 0, 2.0 * MIB);

    home = make_cgroup_below(outer, "sibling");
    start_target(hold_24_mib);
    expect_absent(REPORT("--since", saved, "-o", keys, pid), "gone",
                  "change.cgroup.memory_bytes change.cgroup.memory_limit_bytes");
}

Test(cgroups, no_change_is_worked_out_across_a_move)
{
    const struct cgroup outer = make_cgroup("memory");
    home = make_cgroup_below(outer, "first");
    const pid_t pid = start_target(hold_24_mib);
    json_t *const before = REPORT(decimal(pid));
    if (json_is_string(json_at(before, "cgroup.limit_path")))
        cr_skip_test("a limit above the test's cgroups holds both of them");
    const char *const saved = write_scratch("saved", json_dumps(before, 0), 0644);
    move_to_cgroup(make_cgroup_below(outer, "second"), pid);
    expect_absent(REPORT("--since", saved, decimal(pid)), "gone", "change.cgroup.memory_bytes");
}

static void lose_a_child_to_the_limit(void)
{
    enter_cgroup(home);
    const pid_t child = fork();
    if (child == 0)
        _exit(*touch_memory(64 * MIB));
    int status = 0;
    target_needs(waitpid(child, &status, 0) == child && WTERMSIG(status) == SIGKILL);
}

Test(cgroups, oom_kills_are_counted)
{
    home = make_cgroup("memory");
    limit_memory(home, 24 * MIB);
    const pid_t pid = start_target(lose_a_child_to_the_limit);
    cr_assert_eq(integer_at(REPORT(decimal(pid)), "cgroup.oom_kills"), 1);
}

Test(cgroups, the_oom_kills_of_a_cgroup_that_it_moves_to_are_not_new)
{
    const struct cgroup outer = make_cgroup("memory");
    limit_memory(outer, 24 * MIB);
    const struct cgroup troubled = home = make_cgroup_below(outer, "troubled");
    start_target(lose_a_child_to_the_limit);
    const pid_t pid = start_target(NULL);
    move_to_cgroup(make_cgroup_below(outer, "calm"), pid);
    const char *const saved = write_scratch("saved", PSTAT("--json", decimal(pid)).out, 0644);
    move_to_cgroup(troubled, pid);
    json_t *const report = REPORT("--since", saved, decimal(pid));
    cr_assert_str_eq(text_at(report, "cgroup.oom_kills_path"),
                     outer.version_2 ? outer.path : troubled.path);
    if (outer.version_2)
        cr_assert_eq(integer_at(report, "change.cgroup.oom_kills"), 0);
    else
        expect_absent(report, "gone", "change.cgroup.oom_kills");
}

static void outrun_the_quota(void)
{
    enter_cgroup(home);
    burn_cpu(0.08);
}

Test(cgroups, the_smallest_quota_and_its_throttling)
{
    const struct cgroup outer = make_cgroup("cpu");
    home = make_cgroup_below(outer, "inner");
    limit_cpu(outer, 0.1);
    const double start = monotonic_seconds();
    const pid_t pid = start_target(outrun_the_quota);
    json_t *const report = REPORT(decimal(pid));
    cr_assert_float_eq(number_at(report, "cgroup.cpu_limit_cores"), 0.1, 1e-9);
    cr_assert_str_eq(text_at(report, "cgroup.cpu_limit_path"), outer.path);
    cr_assert_gt(integer_at(report, "cgroup.throttled_periods"), 0);
    cr_assert_gt(number_at(report, "cgroup.throttled_seconds"), 0.002);
    cr_assert_lt(number_at(report, "cgroup.throttled_seconds"),
                 (monotonic_seconds() - start) * number_at(report, "host.cpus"));
    limit_cpu(home, 0.05);
    cr_assert_float_eq(number_at(REPORT(decimal(pid)), "cgroup.cpu_limit_cores"), 0.05, 1e-9);
}

static void be_three_threads(void)
{
    enter_cgroup(home);
    start_thread(sleep_forever, NULL);
    start_thread(sleep_forever, NULL);
}

Test(cgroups, tasks_stand_beside_the_limit_of_the_same_level)
{
    const struct cgroup outer = make_cgroup("pids");
    home = make_cgroup_below(outer, "inner");
    limit_tasks(home, 8);
    limit_tasks(outer, 10);
    const char *const pid = decimal(start_target(be_three_threads));
    cr_assert_str_eq(PSTAT("-o", "cgroup.tasks,cgroup.task_limit", pid).out, "3\t8\n");
    home = make_cgroup_below(outer, "sibling");
    start_target(be_three_threads);
    cr_assert_str_eq(PSTAT("-o", "cgroup.tasks,cgroup.task_limit", pid).out, "6\t10\n");
    cr_assert_str_eq(text_at(REPORT(pid), "cgroup.tasks_path"), outer.path);
}

Test(cgroups, tasks_change_across_a_new_limit_but_not_across_a_move)
{
    const struct cgroup outer = make_cgroup("pids");
    home = make_cgroup_below(outer, "first");
    const pid_t pid = start_target(be_three_threads);
    json_t *const before = REPORT(decimal(pid));
    if (strcmp(text_at(before, "cgroup.tasks_path"), home.path) != 0)
        cr_skip_test("a limit above the test's cgroups holds both of them");
    const char *const saved = write_scratch("saved", json_dumps(before, 0), 0644);
    limit_tasks(home, 8);
    start_target(be_three_threads);
    cr_assert_eq(integer_at(REPORT("--since", saved, decimal(pid)), "change.cgroup.tasks"), 3);
    move_to_cgroup(make_cgroup_below(outer, "second"), pid);
    expect_absent(REPORT("--since", saved, decimal(pid)), "gone", "change.cgroup.tasks");
}

Test(cgroups, frozen_by_a_level_above)
{
    const struct cgroup outer = make_cgroup("freezer");
    const pid_t pid = start_target(NULL);
    move_to_cgroup(make_cgroup_below(outer, "inner"), pid);
    cr_assert_not(flag_at(REPORT(decimal(pid)), "cgroup.frozen"));
    freeze_cgroup(outer);
    cr_assert(flag_at(REPORT(decimal(pid)), "cgroup.frozen"));
}

static void enter_a_cgroup_namespace(void)
{
    enter_cgroup(home);
    prepare_needs(unshare(CLONE_NEWCGROUP) == 0);
}

Test(cgroups, a_path_outside_our_namespace_never_leads_to_another_cgroup)
{
    const struct cgroup outer = make_cgroup("memory");
    home = make_cgroup_below(outer, "target");
    limit_memory(home, 64 * MIB);
    const pid_t pid = start_target(hold_24_mib);
    home = make_cgroup_below(outer, "reader");
    limit_memory(home, 512 * MIB);
    json_t *const report = REPORT_IF_PREPARED(enter_a_cgroup_namespace, decimal(pid));
    cr_assert_str_eq(text_at(report, "cgroup.path"), "/../target");
    cr_assert_str_eq(reason_at(report, "cgroup.memory_limit_bytes"), "unsupported");
    cr_assert_str_eq(reason_at(report, "cgroup.memory_bytes"), "unsupported");
}

/* The scratch directory stands in for the hierarchy, since a hybrid host has no such files. */
static void see_made_up_version_2(void)
{
    in_container();
    FILE *const mounts = setmntent("/proc/self/mounts", "r");
    const struct mntent *entry;
    while ((entry = getmntent(mounts)) != NULL && strcmp(entry->mnt_type, "cgroup2") != 0)
        continue;
    prepare_needs(entry != NULL && mount(scratch_dir(), entry->mnt_dir, NULL, MS_BIND, NULL) == 0 &&
                  mount(format("%s/membership", scratch_dir()), "/proc/" CONTAINED_PID "/cgroup",
                        NULL, MS_BIND, NULL) == 0);
}

Test(cgroups, the_files_of_version_2)
{
    const char *const files[][2] = {
        {"membership", "0::/a/b\n"},
        {"a/memory.max", "9000\n"},
        {"a/memory.current", "8000\n"},
        {"a/memory.events", "low 0\nmax 9\noom 4\noom_kill 3\noom_group_kill 1\n"},
        {"a/memory.stat", "file 999\ninactive_file 100\nactive_file 20\nslab_reclaimable 3\n"},
        {"a/cpu.max", "25000 50000\n"},
        {"a/cpu.stat", "nr_periods 9\nnr_throttled 7\nthrottled_usec 1500000\n"},
        {"a/pids.max", "max\n"},
        {"a/b/memory.max", "5000\n"},
        {"a/b/memory.current", "1000\n"},
        {"a/b/cpu.max", "max 100000\n"},
        {"a/b/pids.current", "2\n"},
        {"a/b/cgroup.events", "populated 1\nfrozen 1\n"},
    };
    start_contained(NULL);
    cr_assert_eq(COMMAND("mkdir", "-p", format("%s/a/b", scratch_dir())).status, 0);
    for (size_t i = 0; i < sizeof files / sizeof *files; i++)
        write_scratch(files[i][0], files[i][1], 0644);
    json_t *const report = REPORT_IF_PREPARED(see_made_up_version_2, CONTAINED_PID);
    cr_expect_str_eq(text_at(report, "cgroup.limit_path"), "/a");
    cr_expect_eq(integer_at(report, "cgroup.memory_bytes"), 8000);
    cr_expect_eq(integer_at(report, "cgroup.memory_reclaimable_bytes"), 123);
    cr_expect_eq(integer_at(report, "cgroup.oom_kills"), 3);
    cr_expect_float_eq(number_at(report, "cgroup.cpu_limit_cores"), 0.5, 1e-9);
    cr_expect_float_eq(number_at(report, "cgroup.throttled_seconds"), 1.5, 1e-9);
    cr_expect_eq(integer_at(report, "cgroup.tasks"), 2);
    cr_expect(flag_at(report, "cgroup.frozen"));
    expect_absent(report, "unlimited", "cgroup.task_limit");
}
