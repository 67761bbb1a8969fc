/* A reader that lacks a right, or that sees ids, clocks or files of its own. */
#include <sched.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "linux/isolation.h"

#define PRIVATE_KEYS "io.disk_read_bytes io.write_bytes process.exe process.cwd process.waits_on"

static void exit_7(void)
{
    target_ready();
    _exit(7);
}

Test(readers, what_another_user_may_not_read_is_denied_and_not_0)
{
    require_root();
    const pid_t pid = start_target(NULL);
    wait_for_state(pid, 'S');
    json_t *const report = REPORT_AFTER(as_other_user, decimal(pid));
    expect_absent(report, "denied", PRIVATE_KEYS " process.exe_deleted");
    cr_expect_gt(integer_at(report, "memory.rss_bytes"), 0);
    cr_expect_gt(integer_at(report, "files.limit"), 0);
    cr_expect_str_neq(text_at(report, "process.args.0"), "");
    cr_expect(json_is_null(json_at(report, "files.open")) || integer_at(report, "files.open") == 3);
    expect_absent(REPORT_AFTER(as_other_user, "-o", "memory.pss_bytes", decimal(pid)), "denied",
                  "memory.pss_bytes");
    cr_expect(contains(PSTAT_AFTER(as_other_user, decimal(pid)).out, "permission denied"));

    const pid_t zombie = start_target(exit_7);
    wait_for_state(zombie, 'Z');
    expect_absent(REPORT_AFTER(as_other_user, decimal(zombie)), "denied", "process.exit_code");
}

static void refuse_dumps_as_other_user(void)
{
    as_other_user();
    target_needs(prctl(PR_SET_DUMPABLE, 0) == 0);
}

static void drop_all_capabilities(void)
{
    for (int capability = 0; prctl(PR_CAPBSET_DROP, capability) == 0; capability++)
        continue;
}

Test(readers, the_uid_does_not_decide_what_can_be_read)
{
    require_root();
    const pid_t pid = start_target(refuse_dumps_as_other_user);
    wait_for_state(pid, 'S');
    json_t *const own = REPORT_AFTER(as_other_user, decimal(pid));
    expect_absent(own, "denied", PRIVATE_KEYS);
    cr_expect_eq(integer_at(own, "process.uid"), OTHER_USER);
    cr_expect_eq(json_array_size(json_at(own, "process.capabilities")), 0);
    json_t *const weak_root = REPORT_AFTER(drop_all_capabilities, decimal(pid));
    expect_absent(weak_root, "denied", PRIVATE_KEYS);
    cr_expect_gt(integer_at(weak_root, "files.limit"), 0);
}

static void take_large_ids(void)
{
    target_skips_unless(setresgid(11, 12, 13) == 0 && setresuid(21, 4000000000U, 23) == 0);
}

Test(readers, ids_are_unsigned_and_effective)
{
    expect_values(start_target(take_large_ids),
                  "process.uid,process.real_uid,process.gid,process.real_gid,process.user",
                  "4000000000 21 12 11 -");
}

static const char *mount_options;

static void hide_other_users(void)
{
    in_container();
    prepare_needs(mount(NULL, "/proc", NULL, MS_REMOUNT, mount_options) == 0);
    as_other_user();
}

static void become_the_user_with_a_child_of_root(void)
{
    const pid_t child = fork();
    if (child == 0)
        sleep_forever(NULL);
    shared_numbers[0] = child;
    as_other_user();
    target_needs(prctl(PR_SET_DUMPABLE, 1) == 0);
}

Test(readers, a_child_that_hidepid_hides_is_listed_and_counted)
{
    require_root();
    if (access("/proc/thread-self/children", F_OK) != 0)
        cr_skip_test("this kernel does not list a thread's children");
    start_contained(become_the_user_with_a_child_of_root);
    for (int level = 1; level <= 2; level++) {
        mount_options = format("hidepid=%d", level);
        json_t *const report = REPORT_IF_PREPARED(hide_other_users, "-a", "--tree", CONTAINED_PID);
        json_t *const child = row_with(report, "tree", "pid", decimal(shared_numbers[0]));
        cr_assert_not_null(child, "%s", mount_options);
        cr_expect_str_eq(reason_at(child, "rss_bytes"), "denied");
        cr_expect_eq(integer_at(report, "process.children"), 1);
        cr_expect_eq(integer_at(report, "tree_total.unreadable"), 1);
        cr_expect(flag_at(report, "tree_total.lower_bound"));
    }
}

Test(readers, hidepid_is_told_from_no_such_process)
{
    require_root();
    start_contained(NULL);
    for (int level = 1; level <= 2; level++) {
        mount_options = format("hidepid=%d", level);
        const struct result result =
            skip_if_unprepared(PSTAT_AFTER(hide_other_users, CONTAINED_PID, "999"));
        cr_expect_eq(result.status, 1);
        cr_expect(contains(result.err, " 2: exists") && contains(result.err, " 999: no such"), "%s",
                  result.err);
    }
}

static void burn_a_little(void)
{
    burn_cpu(0.1);
}

Test(readers, pids_of_two_namespaces_are_kept_apart)
{
    const pid_t pid = start_contained(burn_a_little);
    expect_values(pid, "process.pid,process.namespace_pid", format("%d " CONTAINED_PID, pid));
    json_t *const inside = REPORT_AFTER(in_container_pids, decimal(pid));
    cr_expect_float_eq(number_at(inside, "cpu.total_seconds"), 0.1, 0.05);
    expect_absent(inside, "unsupported", "origin.instance");

    json_t *const mounted = REPORT("--procfs", format("/proc/%d/root/proc", pid), CONTAINED_PID);
    cr_expect_eq(integer_at(mounted, "process.ppid"), 1);
    cr_expect_float_eq(number_at(mounted, "cpu.total_seconds"), 0.1, 0.05);
    expect_absent(mounted, "unsupported", "origin.instance");
}

static void be_pid_2_elsewhere(void)
{
    prepare_needs(unshare(CLONE_NEWPID) == 0);
    continue_in_child();
    continue_in_child();
}

Test(readers, a_process_with_the_number_that_pstat_has_elsewhere_is_not_left_out)
{
    const char *const proc = format("/proc/%d/root/proc", start_contained(NULL));
    json_t *const report =
        REPORT_IF_PREPARED(be_pid_2_elsewhere, "--procfs", proc, "-a", "--tree", "1");
    cr_expect_eq(integer_at(report, "process.children"), 1);
    cr_expect_not_null(row_with(report, "tree", "pid", CONTAINED_PID));
}

static void map_no_user(void)
{
    prepare_needs(unshare(CLONE_NEWUSER) == 0);
}

Test(readers, the_overflow_id_is_not_reported_as_an_id)
{
    expect_absent(REPORT_IF_PREPARED(map_no_user, decimal(start_target(NULL))), "denied",
                  "process.uid process.real_uid process.gid process.user");
}

static double clock_seconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void expect_true_times(void (*prepare)(void))
{
    const double before = clock_seconds(CLOCK_REALTIME);
    const pid_t pid = start_target(NULL);
    const double after = clock_seconds(CLOCK_REALTIME);
    sleep_seconds(0.05);
    json_t *const report = REPORT_IF_PREPARED(prepare, decimal(pid));
    cr_expect_geq(number_at(report, "process.elapsed_seconds"), 0.04);
    cr_expect_leq(number_at(report, "process.elapsed_seconds"),
                  clock_seconds(CLOCK_REALTIME) - before + 0.02);
    struct tm parts = {0};
    const char *const fraction = strptime(text_at(report, "process.started_at"), "%FT%T", &parts);
    const double start = (double)timegm(&parts) + atof(fraction);
    cr_expect(start > before - 0.03 && start < after + 0.03, "%f is not %f", start, before);
}

static void shift_boot_time(double seconds)
{
    enum { NEW_TIME_NAMESPACE = 0x80 };
    const int64_t shift = (int64_t)(seconds * 1e9);
    const int64_t whole = shift / 1000000000 - (shift < 0);
    prepare_needs(
        unshare(NEW_TIME_NAMESPACE) == 0 &&
        write_file("/proc/self/timens_offsets", format("%d %s %s", CLOCK_BOOTTIME, decimal(whole),
                                                       decimal(shift - whole * 1000000000))));
    continue_in_child();
}

static void boot_ten_days_earlier(void)
{
    shift_boot_time(10 * 86400);
}

static void boot_after_the_target_started(void)
{
    shift_boot_time(0.001 - clock_seconds(CLOCK_BOOTTIME));
}

static void fake_the_uptime(void)
{
    prepare_needs(unshare_mounts() && mount(format("%s/uptime", scratch_dir()), "/proc/uptime",
                                            NULL, MS_BIND, NULL) == 0);
}

Test(readers, start_and_age_are_finer_than_a_second)
{
    expect_true_times(NULL);
}

Test(readers, start_and_age_ignore_a_false_uptime)
{
    write_scratch("uptime", "0.50 0.50\n", 0644);
    expect_true_times(fake_the_uptime);
}

Test(readers, start_and_age_hold_in_a_time_namespace)
{
    expect_true_times(boot_ten_days_earlier);
    expect_true_times(boot_after_the_target_started);
}

static void enter_the_empty_root(void)
{
    prepare_needs(unshare_mounts() && chroot(scratch_dir()) == 0 && chdir("/") == 0);
    if (access("/proc", F_OK) == 0)
        prepare_needs(mount("proc", "/proc", "proc", 0, NULL) == 0);
    clearenv();
}

static struct result in_empty_root(const char *option, pid_t pid)
{
    return skip_if_unprepared(run_command(
        enter_the_empty_root, (const char *const[]){"/pstat", option, decimal(pid), NULL}));
}

Test(readers, an_empty_root_with_only_proc_is_enough)
{
    if (getenv("PSTAT_STATIC") == NULL)
        cr_skip_test("needs a static pstat in $PSTAT_STATIC");
    const pid_t pid = start_target(NULL);
    cr_assert_eq(COMMAND("cp", getenv("PSTAT_STATIC"), format("%s/pstat", scratch_dir())).status,
                 0);
    const struct result bare = in_empty_root("--json", pid);
    cr_expect(bare.status == 1 && contains(bare.err, "/proc"), "%s", bare.err);

    cr_assert_eq(mkdir(format("%s/proc", scratch_dir()), 0755), 0);
    json_t *const report = json_of(in_empty_root("--json", pid));
    cr_expect_eq(integer_at(report, "files.open"), 3);
    cr_expect_eq(integer_at(report, "host.cpus"), integer_at(REPORT(decimal(pid)), "host.cpus"));
    cr_expect(json_is_null(json_at(report, "process.user")));
    expect_absent(report, "unsupported", "cgroup.memory_limit_bytes");
    cr_expect(contains(in_empty_root("--threads", pid).out, "resident"));
    cr_expect_eq(in_empty_root("--compare", pid).status, 1);
}
