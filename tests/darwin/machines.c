/* The lab report's process, on each machine and release. */
#include "darwin/simulated.h"

Test(machines, the_lab_process_has_used_258_seconds_and_sleeps)
{
    simulate("");
    const char *const screen = PSTAT(CLION).out;
    expect_text(screen, "258.786 s");
    expect_text(screen, "  sleeping  ");
    expect_text(screen, "1.7 GiB");
    cr_expect(!contains(screen, "voluntary"));
    expect(REPORT(CLION),
           "process.state=sleeping process.threads=125 process.threads_sleeping=125 "
           "cpu.total_seconds=258.786458 cpu.user_seconds=222.571292 cpu.system_seconds=36.215167 "
           "cpu.children_seconds=15 cpu.wait_seconds=10 cpu.performance_seconds=188.657542 "
           "cpu.performance_percent=72.90 cpu.cycles=750000000000 cpu.instructions=1500000000000 "
           "cpu.clock_ghz=2.898 cpu.energy_joules=420 cpu.wakeups=480006 cpu.idle_wakeups=21005 "
           "sched.context_switches=2544097 sched.voluntary_switches!unsupported "
           "sched.involuntary_switches!unsupported sched.priority!unsupported "
           "sched.mach_priority=31 sched.nice=0 sched.policy=timeshare");
}

Test(machines, the_lab_process_identity_memory_and_io)
{
    simulate("");
    expect(
        REPORT(CLION),
        "process.name=clion process.ppid=1 process.parent_name=launchd process.pgid=62913 "
        "process.sid=62913 process.uid=501 process.gid=20 process.tty!none process.bundle=CLion "
        "process.exe=" CLION_PATH " process.exe_deleted=false process.cwd=/Users/dev "
        "process.args=[\"" CLION_PATH "\",\"--project\",\"/Users/dev/my~project\"] "
        "process.started_at=2025-10-06T19:03:18.000000Z process.exit_code!none "
        "process.signals_ignored=[\"SIGPIPE\"] "
        "process.signals_caught=[\"SIGINT\",\"SIGTERM\",\"SIGUSR1\"] "
        "memory.footprint_bytes=1825361101 memory.footprint_peak_bytes=1932735283 "
        "memory.rss_bytes=1541029888 memory.rss_peak_bytes=1782579200 memory.wired_bytes=3145728 "
        "memory.anon_bytes=1153433600 memory.file_bytes=345653248 memory.swap_bytes!unsupported "
        "memory.compressed_bytes=608908083 memory.virtual_bytes=429385678848 "
        "memory.minor_faults=1195035 memory.major_faults=8421 io.disk_read_bytes=734003200 "
        "io.disk_write_bytes=157286400 io.logical_write_bytes=220200960 io.mach_ports=612 "
        "io.system_calls=4100004 io.mach_calls=1900003 io.mach_messages_sent=734001 "
        "io.mach_messages_received=367002 files.open=19 files.limit!unsupported "
        "cgroup.path!unsupported host.os=macos host.memory_bytes=34359738368 host.load_5=1.25 "
        "host.swap_used_bytes=536870912 host.memory_pressure_level=normal");
    expect(REPORT("62922"), "process.responsible_pid=62913 process.coalition=125827");
    expect(REPORT("7003"), "process.tty=ttys003 process.bundle!none sched.nice=5");
}

static const char *const cases[][2] = {
    {"machine=apple", "host.timebase_hz=24000000 host.page_bytes=16384 host.cpus=10 "
                      "host.performance_cpus=8 host.efficiency_cpus=2 process.architecture=arm64"},
    {"machine=intel", "cpu.total_seconds=6.210875 host.timebase_hz=1000000000 host.page_bytes=4096 "
                      "cpu.energy_joules!unsupported cpu.performance_seconds!unsupported "
                      "host.efficiency_cpus!unsupported process.architecture=x86_64"},
    {"machine=rosetta", "cpu.total_seconds=258.786458 host.page_bytes=16384 "
                        "process.translated=false process.architecture=arm64"},
    {"machine=vm", "cpu.cycles!unsupported cpu.instructions!unsupported cpu.clock_ghz!unsupported "
                   "cpu.energy_joules!unsupported"},
    {"macos=13", "cpu.energy_joules=420 cpu.performance_percent=72.90"},
    {"macos=12", "cpu.energy_joules!unsupported cpu.performance_seconds!unsupported "
                 "host.performance_cpus=8"},
    {"macos=11", "host.performance_cpus!unsupported cpu.cycles=750000000000"},
    {"macos=10.15", "io.mach_ports=612 cpu.wait_seconds=10"},
    {"macos=10.14", "io.mach_ports!unsupported cpu.wait_seconds!unsupported"},
    {"macos=10.13", "memory.footprint_peak_bytes=1932735283 io.logical_write_bytes=220200960"},
    {"macos=10.12", "memory.footprint_peak_bytes!unsupported io.logical_write_bytes!unsupported "
                    "cpu.cycles!unsupported io.disk_read_bytes=734003200"},
    {"uid=0", "memory.jetsam_priority=100"},
    {"uid=0 macos=12", "memory.jetsam_priority=10"},
    {"uid=0 macos=10.12", "memory.jetsam_priority!unsupported"},
    {"uid=501", "memory.jetsam_priority!denied"},
    {"uid=0 private=0", "memory.jetsam_priority!unsupported process.responsible_pid!unsupported"},
    {"nameport=0", "memory.compressed_bytes!denied memory.anon_bytes!denied"},
    {"pressure=2", "host.memory_pressure_level=warning"},
    {"pressure=4", "host.memory_pressure_level=critical"},
};

Test(machines, each_reports_what_it_counts_and_no_more)
{
    EACH (test, cases) {
        simulate((*test)[0]);
        json_t *const report = REPORT(EVERYTHING, CLION);
        expect(report, (*test)[1]);
        expect(report, "process.state=sleeping process.threads_sleeping=125 files.open=19 "
                       "memory.footprint_bytes=1825361101 process.args.1=--project");
        expect_row(report, "maps", "name", "MALLOC_LARGE", "rss_bytes=209715200");
    }
}

Test(machines, a_translated_target_is_named_and_counts_small_pages)
{
    simulate("");
    json_t *const report = REPORT("--maps", "7007");
    expect(report, "process.translated=true process.architecture=x86_64 cpu.total_seconds=2.588");
    expect_row(report, "maps", "name", "MALLOC_LARGE", "rss_bytes=2097152");
}

Test(machines, a_field_alone_equals_its_value_in_the_full_report)
{
    simulate("uid=0");
    json_t *const full = REPORT("--all", CLION);
    const char *const sections[] = {"process", "cpu", "sched", "memory", "io", "files", "host"};
    EACH (section, sections) {
        const char *name;
        json_t *value;
        json_object_foreach (json_at(full, *section), name, value) {
            const char *const key = format("%s.%s", *section, name);
            if (contains(key, "elapsed") || contains(key, "lifetime"))
                continue;
            json_t *const alone = REPORT("-o", key, CLION);
            cr_expect(json_equal(json_at(alone, key), value), "%s", key);
            if (json_is_null(value))
                cr_expect_str_eq(reason_at(alone, key), reason_at(full, key), "%s", key);
        }
    }
}
