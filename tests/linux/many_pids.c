/* Processes that are read together share readings of their user, their cgroup and the host. */
#include <pwd.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "linux/cgroup_fixture.h"
#include "linux/isolation.h"
#include "support/staging.h"

/* More than one batch, in runs of one and of several. */
static const char *pattern_of(const char *first, const char *second, const char *separator)
{
    const char *text = "";
    for (int i = 0; i < 150; i++)
        text = format("%s%s%s", text, i % 5 == 1 || i % 7 == 0 ? first : second, separator);
    return text;
}

Test(many_pids, each_has_the_limit_of_its_own_cgroup)
{
    const struct cgroup parent = make_cgroup("memory");
    const pid_t pids[] = {start_target(NULL), start_target(NULL)};
    for (int i = 0; i < 2; i++) {
        const struct cgroup cgroup = make_cgroup_below(parent, decimal(i));
        limit_memory(cgroup, 32 * MIB << i);
        move_to_cgroup(cgroup, pids[i]);
    }
    cr_assert_str_eq(PSTAT("-o", "cgroup.memory_limit_bytes,host.os",
                           pattern_of(decimal(pids[0]), decimal(pids[1]), ","))
                         .out,
                     pattern_of(decimal(32 * MIB), decimal(64 * MIB), "\tlinux\n"));
}

Test(many_pids, each_has_the_name_of_its_own_user)
{
    require_root();
    if (getpwuid(0) == NULL || getpwuid(OTHER_USER) != NULL)
        cr_skip_test("needs one user with a name and one without");
    const char *const pids =
        pattern_of(decimal(start_target(NULL)), decimal(start_target(as_other_user)), ",");
    cr_assert_str_eq(PSTAT("-o", "process.user", pids).out,
                     pattern_of(getpwuid(0)->pw_name, "-", "\n"));
}

Test(many_pids, reports_longer_than_the_output_buffer_come_whole_and_in_order)
{
    char *const argument = calloc(1, 64 * KIB + 1);
    memset(argument, 'x', 64 * KIB);
    const pid_t pids[] = {START("sh", "-c", "sleep 600; :", argument), start_target(NULL)};
    wait_for_state(pids[0], 'S');
    const char *order = pattern_of(decimal(pids[0]), decimal(pids[1]), ",");
    char *rest = strdup(PSTAT("--json", order).out);
    for (; *order != '\0'; order = strchr(order, ',') + 1) {
        json_t *const report = json_loads(strsep(&rest, "\n"), 0, NULL);
        cr_assert_not_null(report);
        cr_assert_eq(integer_at(report, "process.pid"), atoi(order));
        if (atoi(order) == pids[0])
            cr_assert_eq(strlen(text_at(report, "process.args.3")), 64 * KIB);
    }
    cr_assert_str_eq(rest, "");
}

/* The standard three, /proc, the process's directory and one file. */
static void leave_six_descriptors(void)
{
    for (int fd = 3; fd < 6; fd++)
        close(fd);
    prepare_needs(setrlimit(RLIMIT_NOFILE, &(struct rlimit){6, 6}) == 0);
}

Test(many_pids, workers_do_not_take_the_last_descriptors_from_each_other)
{
    const char *const pid = decimal(start_target(NULL));
    const struct result result = PSTAT_AFTER(leave_six_descriptors, "-jo",
                                             "process.name,cgroup,host", pattern_of(pid, pid, ","));
    cr_assert(result.status == 0 && !contains(result.out, "failed"), "%s", result.err);
}

static const char *blocked_files[3];
static bool on_one_cpu;

static void put_fifos_over_shared_files(void)
{
    prepare_needs(unshare_mounts());
    for (size_t i = 0; i < sizeof blocked_files / sizeof *blocked_files; i++)
        prepare_needs(mount(scratch_path("fifo"), blocked_files[i], NULL, MS_BIND, NULL) == 0);
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    prepare_needs(!on_one_cpu || sched_setaffinity(0, sizeof one, &one) == 0);
}

Test(many_pids, a_shared_reading_that_stalls_costs_only_its_own_fields)
{
    const struct cgroup cgroup = make_cgroup("memory");
    const pid_t pid = start_target(NULL);
    move_to_cgroup(cgroup, pid);
    blocked_files[0] = "/etc/passwd";
    blocked_files[1] = "/proc/meminfo";
    blocked_files[2] =
        format("%s/%s", cgroup.dir, cgroup.version_2 ? "memory.max" : "memory.limit_in_bytes");
    cr_assert_eq(mkfifo(scratch_path("fifo"), 0600), 0);
    /* LeakSanitizer would count what the abandoned look-up holds. */
    setenv("ASAN_OPTIONS", "exitcode=99:detect_leaks=0", 1);
    for (int round = 0; round < 4; round++) {
        on_one_cpu = round % 2;
        const char *const pids = round < 2 ? decimal(pid) : format("%d,%d,%d", pid, pid, pid);
        const struct result result = skip_if_unprepared(
            PSTAT_AFTER(put_fifos_over_shared_files, "--json", "--timeout=0.1", pids));
        cr_assert_eq(result.status, 0, "%s", result.err);
        char *rest = strdup(result.out);
        for (int i = 0; i < (round < 2 ? 1 : 3); i++) {
            json_t *const report = json_loads(strsep(&rest, "\n"), 0, NULL);
            expect_absent(report, "timeout",
                          "process.user host.memory_bytes cgroup.memory_limit_bytes");
            EXPECT_TEXT(report, "cgroup.path", cgroup.path);
            cr_assert_not(flag_at(report, "cgroup.frozen"));
            cr_assert_geq(number_at(report, "host.load_1"), 0);
            cr_assert_not_null(json_at(report, "process.args.0"));
        }
    }
}
