/* The findings and the family that a cgroup gives. */
#include <linux/magic.h>
#include <sys/vfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "linux/cgroup_fixture.h"
#include "support/staging.h"

static struct cgroup cgroup;

static void enter(void)
{
    enter_cgroup(cgroup);
}

Test(cgroup_findings, the_tree_holds_every_member_and_those_of_subgroups)
{
    const struct cgroup top = cgroup = make_cgroup("freezer");
    const pid_t target = start_target(enter);
    const pid_t daemon = start_target(enter);
    cgroup = make_cgroup_below(top, "a");
    const pid_t below = start_target(enter);
    cgroup = make_cgroup_below(top, "ab");
    start_target(enter);
    start_target(NULL);
    json_t *const report = REPORT("--tree=cgroup", decimal(target));
    EXPECT_INTEGER(report, "tree_total.processes", 4);
    EXPECT_INTEGER(row_of_id(report, "tree", "pid", daemon), "ppid", getpid());
    EXPECT_INTEGER(REPORT("--tree=cgroup", decimal(below)), "tree_total.processes", 1);
}

Test(cgroup_findings, frozen_and_nothing_else)
{
    cgroup = make_cgroup("freezer");
    const pid_t pid = start_target(enter);
    freeze_cgroup(cgroup);
    json_t *const report = REPORT("-a", "-i", "0.2", decimal(pid));
    expect_finding(report, "frozen", "freezer");
    cr_assert_eq(count_at(report, "findings"), 1);
}

static void enter_and_spin(void)
{
    enter();
    target_ready();
    spin_forever(NULL);
}

Test(cgroup_findings, cpu_throttled_is_not_called_starved_and_spares_an_idle_member)
{
    limit_cpu(cgroup = make_cgroup("cpu"), 0.02);
    const pid_t idle = start_target(enter);
    const pid_t busy = start_target(enter_and_spin);
    wait_for_state(idle, 'S');
    json_t *const report = REPORT("-a", "-i", "1", decimal(busy));
    expect_finding(report, "cpu_throttled", "0.02 cores");
    cr_assert_null(finding(report, "cpu_starved"));
    expect_no_findings(REPORT("-a", "-i", "0.3", decimal(idle)));
}

static void fill_with_memory(void)
{
    enter();
    touch_memory(58 * MIB);
}

static void fill_with_cache(void)
{
    struct statfs about;
    target_skips_unless(statfs(scratch_dir(), &about) == 0 && about.f_type != TMPFS_MAGIC &&
                        about.f_type != RAMFS_MAGIC);
    enter();
    const int fd = create_filled("cached", 0);
    const char *const block = touch_memory(MIB);
    for (int i = 0; i < 72; i++)
        target_needs(write(fd, block, MIB) == MIB && (i % 8 != 7 || fdatasync(fd) == 0));
}

Test(cgroup_findings, memory_near_limit)
{
    limit_memory(cgroup = make_cgroup("memory"), 64 * MIB);
    expect_finding(REPORT(decimal(start_target(fill_with_memory))), "memory_near_limit", "its 64");
}

Test(cgroup_findings, a_cgroup_full_of_cache_is_not_near_its_limit)
{
    limit_memory(cgroup = make_cgroup("memory"), 64 * MIB);
    const char *const pid = decimal(start_target(fill_with_cache));
    /* The kernel brings its count of cache up to date lazily. */
    WAIT_UNTIL(finding(REPORT(pid), "memory_near_limit") == NULL);
    cr_assert_geq(integer_at(REPORT(pid), "cgroup.memory_bytes"), 56 * MIB);
}

Test(cgroup_findings, a_parent_full_of_cache_does_not_hide_a_child_near_its_limit)
{
    const struct cgroup parent = make_cgroup("memory");
    const struct cgroup child = cgroup = make_cgroup_below(parent, "child");
    limit_memory(parent, 120 * MIB);
    limit_memory(child, 66 * MIB);
    const char *const pid = decimal(start_target(fill_with_memory));
    cgroup = make_cgroup_below(parent, "sibling");
    start_target(fill_with_cache);
    WAIT_UNTIL(strcmp(text_at(REPORT(pid), "cgroup.limit_path"), child.path) == 0);
    expect_finding(REPORT(pid), "memory_near_limit", "its 66");
}

static void lose_a_child_on_cue(void)
{
    enter();
    await_cue();
    const pid_t child = fork();
    while (child == 0)
        touch_memory(MIB);
    shared_numbers[0] = waitpid(child, NULL, 0);
}

Test(cgroup_findings, memory_near_limit_tells_of_a_new_oom_kill)
{
    limit_memory(cgroup = make_cgroup("memory"), 24 * MIB);
    const char *const pid = decimal(start_target(lose_a_child_on_cue));
    const char *const file = write_scratch("saved", PSTAT("--json", pid).out, 0644);
    give_cue();
    WAIT_UNTIL(shared_numbers[0] != 0);
    expect_finding(REPORT("--since", file, pid), "memory_near_limit", "OOM kills so far: 1");
}
