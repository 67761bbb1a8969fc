/* --procfs on made-up copies of /proc, for kernels and processes that a test cannot start. */
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "linux/isolation.h"

#define SAVED(...) REPORT("--procfs", scratch_dir(), __VA_ARGS__)

/* Fields 4 to 44 of stat: 12.34 s of CPU, started 100 s after boot, 64 pages resident. */
#define STAT_TO_44 \
    "1 7 7 34819 7 4194560 500 0 3 0 1000 234 0 0 20 0 1 0 10000 8388608 64 18446744073709551615 " \
    "4194304 4200000 140000000 0 0 0 0 0 0 0 0 17 0 0 0 0 0 0"
#define STAT_TO_52 STAT_TO_44 " 0 0 0 0 0 0 0 0\n"
#define IDS "Tgid:\t7\nPPid:\t1\nUid:\t5\t6\t6\t6\nGid:\t8\t8\t8\t8\n"
/* The same as an imitation writes them, for a number of threads. */
#define IMITATED_STAT(threads) \
    "1 7 7 0 0 0 0 0 0 0 1000 234 0 0 20 0 " #threads " 0 10000 362160046080 24 " \
    "18446744073709551615 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0\n"

static void save(const char *name, const char *text)
{
    const char *const slash = strrchr(name, '/');
    if (slash != NULL)
        COMMAND("mkdir", "-p", format("%s/%.*s", scratch_dir(), (int)(slash - name), name));
    write_scratch(name, text, 0644);
}

static void save_process(const char *dir, const char *stat, const char *status)
{
    save(format("%s/stat", dir), stat);
    save(format("%s/status", dir), status);
}

static void save_host(void)
{
    save("uptime", "350.25 600.00\n");
    save("stat", "cpu  1 2 3\ncpu0 1 2 3\ncpu1 1 2 3\ncpu2 1 2 3\nintr 0\nbtime 1700000000\n");
    save("meminfo", "MemTotal:        1048576 kB\nMemFree:          1000 kB\n");
}

Test(saved_trees, sizes_hold_for_any_page_size_and_nothing_comes_from_this_host)
{
    save_host();
    for (int64_t page = 16; page <= 64; page *= 4) {
        save_process("7", "7 (db) S " STAT_TO_52,
                     format("Name:\tdb\n" IDS
                            "VmSize:\t 8192 kB\nVmRSS:\t %d kB\nRssAnon:\t 512 kB\n"
                            "RssShmem:\t 64 kB\nVmPTE:\t 128 kB\nVmSwap:\t 256 kB\n"
                            "HugetlbPages:\t 2048 kB\n",
                            (int)(64 * page)));
        save("7/statm", format("%d 64 0 0 0 0 0\n", (int)(8192 / page)));
        save("7/cgroup", "0::/\n");
        json_t *const report = SAVED("7");
        cr_expect_eq(integer_at(report, "memory.rss_bytes"), 64 * page * KIB);
        cr_expect_eq(integer_at(report, "memory.virtual_bytes"), 8 * MIB);
        cr_expect_eq(integer_at(report, "memory.footprint_bytes"),
                     (512 + 64 + 128 + 256 + 2048) * KIB);
        cr_expect_float_eq(number_at(report, "cpu.total_seconds"), 12.34, 1e-6);
        cr_expect_float_eq(number_at(report, "process.elapsed_seconds"), 250.25, 1e-6);
        cr_expect(contains(text_at(report, "process.started_at"), "2023-11-14T22:15:00"));
        cr_expect_str_eq(text_at(report, "process.tty"), "pts/3");
        cr_expect_eq(integer_at(report, "host.cpus"), 3);
        expect_absent(report, "unsupported",
                      "host.page_bytes process.user cgroup.memory_limit_bytes origin.instance");
    }
}

Test(saved_trees, what_an_old_kernel_lacks_is_unsupported)
{
    save_host();
    save_process("7", "7 (db) S " STAT_TO_44 "\n",
                 "Name:\tdb\n" IDS "VmSize:\t 8192 kB\nVmRSS:\t 256 kB\nVmPTE:\t 16 kB\n");
    for (int fd = 0; fd < 3; fd++)
        save(format("7/fd/%d", fd), "");
    json_t *const report = SAVED("-a", "7");
    cr_expect_eq(integer_at(report, "memory.rss_bytes"), 256 * KIB);
    cr_expect_eq(integer_at(report, "files.open"), 3);
    expect_absent(report, "unsupported",
                  "memory.anon_bytes memory.swap_bytes memory.footprint_bytes memory.pss_bytes "
                  "process.seccomp process.namespace_pid sched.context_switches cpu.wait_seconds "
                  "io.disk_read_bytes files.limit cgroup.path host.memory_available_bytes "
                  "host.cpu_pressure_percent process.exe process.args");
    save("7/stat", "7 (db) Z " STAT_TO_44 "\n");
    expect_absent(SAVED("7"), "unsupported", "process.exit_code");
}

Test(saved_trees, sockets_are_not_counted_by_kind_without_the_lists_that_tell_it)
{
    save_process("7", "7 (db) S " STAT_TO_52, IDS);
    save("7/fdinfo/3", "pos:\t0\nflags:\t02\n");
    cr_assert(mkdir(format("%s/7/fd", scratch_dir()), 0755) == 0 &&
              symlink("socket:[99]", format("%s/7/fd/3", scratch_dir())) == 0);
    json_t *const report = SAVED("-a", "7");
    expect_absent(report, "unsupported", "files.tcp files.udp files.unix files.other");
    cr_expect_eq(integer_at(report, "files.pipes"), 0);

    save("7/net/unix", "0000000000000000: 00000002 00000000 00000000 0001 03 99\n");
    json_t *const listed = SAVED("-a", "7");
    cr_expect_eq(integer_at(listed, "files.unix"), 1);
    cr_expect_eq(integer_at(listed, "files.tcp"), 0);
}

Test(saved_trees, a_kernel_thread_has_a_long_name_and_no_memory)
{
    const char *const name = "kworker/u8:3-events_unbound+flush-259:0";
    save_process("7",
                 format("7 (%s) I 2 0 0 0 -1 69238880 0 0 0 0 0 25 0 0 20 0 1 0 30 0 0 "
                        "18446744073709551615 0 0 0 0 0 0 0 2147483647 0 1 0 0 17 1 0 0 0 0 0 0 0 "
                        "0 0 0 0 0 0\n",
                        name),
                 IDS "Kthread:\t1\nvoluntary_ctxt_switches:\t9\nnonvoluntary_ctxt_switches:\t0\n");
    json_t *const report = SAVED("7");
    cr_expect_str_eq(text_at(report, "process.name"), name);
    cr_expect_str_eq(text_at(report, "process.state"), "sleeping");
    cr_expect(flag_at(report, "process.kernel_thread"));
    cr_expect_eq(integer_at(report, "sched.context_switches"), 9);
    expect_absent(report, "none",
                  "memory.rss_bytes memory.footprint_bytes process.args process.exe");
}

Test(saved_trees, the_zeros_of_gvisor_are_no_measurements)
{
    save_process("7", "7 (app) S " IMITATED_STAT(1),
                 "Name:\tapp\n" IDS "VmSize:\t8192 kB\nVmRSS:\t96 kB\nVmData:\t64 kB\n"
                 "voluntary_ctxt_switches:\t0\nnonvoluntary_ctxt_switches:\t0\n");
    json_t *const report = SAVED("7");
    cr_expect_eq(integer_at(report, "memory.rss_bytes"), 96 * KIB);
    expect_absent(report, "unsupported",
                  "memory.minor_faults memory.major_faults memory.rss_peak_bytes process.tty "
                  "sched.context_switches sched.involuntary_switches");
    save("7/stat", "7 (app) Z " IMITATED_STAT(1));
    expect_absent(SAVED("7"), "unsupported", "process.exit_code");
}

Test(saved_trees, the_zeros_of_wsl1_are_no_measurements)
{
    const char *const status =
        "Name:\tapp\nState:\tS (sleeping)\n" IDS "VmPeak:\t0 kB\nVmSize:\t10432 kB\nVmHWM:\t0 kB\n"
        "VmRSS:\t96 kB\nRssAnon:\t0 kB\nRssShmem:\t0 kB\nVmPTE:\t0 kB\nVmSwap:\t0 kB\n"
        "voluntary_ctxt_switches:\t0\nnonvoluntary_ctxt_switches:\t0\n";
    save_process("7", "7 (app) S " IMITATED_STAT(2), status);
    save_process("7/task/7", "7 (app) S " IMITATED_STAT(2), status);
    save_process("7/task/8", "8 (app) R " IMITATED_STAT(2), status);
    json_t *const report = SAVED("7");
    cr_expect_eq(integer_at(report, "memory.virtual_bytes"), 10432 * KIB);
    cr_expect_str_eq(text_at(report, "process.state"), "running");
    expect_absent(report, "unsupported",
                  "memory.virtual_peak_bytes memory.rss_peak_bytes memory.footprint_bytes "
                  "memory.minor_faults sched.context_switches");
}

Test(saved_trees, a_damaged_copy_fails_cleanly)
{
    const char *const broken[] = {"", "7 (db", "7 (db) S 1 2", "7 (db) S x " STAT_TO_52};
    for (size_t i = 0; i < sizeof broken / sizeof *broken; i++) {
        save("7/stat", broken[i]);
        const struct result result = PSTAT("--procfs", scratch_dir(), "7");
        cr_expect(result.status == 1 && *result.out == '\0' && contains(result.err, "7: "));
    }
    save_process("7", "7 (db) S " STAT_TO_52, "VmRSS:\t99999999999999999999 kB\nVmSize:\tmany\n");
    cr_assert(symlink("/dev/zero", format("%s/7/cmdline", scratch_dir())) == 0 &&
              mkfifo(format("%s/7/limits", scratch_dir()), 0600) == 0);
    json_t *const report = SAVED("--timeout=0.2", "7");
    expect_absent(report, "failed", "memory.rss_bytes memory.virtual_bytes process.args");
    expect_absent(report, "timeout", "files.limit");
    cr_expect_eq(PSTAT("--procfs", format("%s/missing", scratch_dir()), "7").status, 1);
}
