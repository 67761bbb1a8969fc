/* A process that changes, or stops answering, while it is read. */
#include "darwin/simulated.h"

#define TABLES "--threads", "--fds", "--maps"

static const char as_clion[] =
    "process.name=clion process.exe=" CLION_PATH " process.exe_deleted=false process.ppid=1 "
    "process.args.1=--project process.threads_sleeping=125 process.sid=62913 io.mach_ports=612 "
    "memory.footprint_bytes=1825361101 memory.compressed_bytes=608908083 files.open=19 "
    "fds.18.fd=19 maps_total.regions=11 maps.1.rss_bytes=209715200 findings=[]";

/*
 * Lets the event happen after each number of calls in turn, until it comes too late to be seen.
 * A report must be wholly of the process before it, or wholly `afterwards`.
 */
static void sweep(const char *event, const char *afterwards)
{
    enum { MOST_CALLS = 1000, THREAD_CALLS_FROM = 12, THREAD_CALLS_TO = 128 };
    for (int calls = 0; calls < MOST_CALLS; calls++) {
        /* The calls for the threads in the middle of the list are all alike. */
        if (calls > THREAD_CALLS_FROM && calls < THREAD_CALLS_TO && calls % 16 != 0)
            continue;
        simulate(format("%s=%d", event, calls));
        const struct result result = PSTAT("--json", TABLES, CLION);
        if (result.status != 0) {
            cr_assert(contains(event, "exit_") || contains(event, "reuse"), "%s", result.err);
            cr_expect(result.status == 1 && result.out[0] == '\0', "after %d calls", calls);
            cr_expect(contains(result.err, "no such process") || contains(result.err, "exited"));
            continue;
        }
        json_t *const report = json_of(result);
        const bool too_late =
            json_integer_value(json_at(report, "memory.footprint_bytes")) == CLION_FOOTPRINT &&
            calls > THREAD_CALLS_TO;
        expect(report, too_late ? as_clion : afterwards);
        if (too_late)
            return;
    }
    cr_assert_fail("the reading never ended");
}

Test(races, exit)
{
    sweep("exit_after", "process.name=nobody");
}

Test(races, zombie)
{
    sweep("zombie_after", "process.state=zombie memory.rss_bytes!none memory.anon_bytes!none "
                          "process.exe!none threads!none fds!none cpu.total_seconds=258.786");
}

Test(races, stuck_in_exit)
{
    sweep("exiting_after", "process.name=clion process.exe_deleted!gone memory.rss_bytes!none "
                           "memory.footprint_bytes!none memory.anon_bytes!gone process.args!gone "
                           "cpu.total_seconds=258.786 findings=[]");
}

Test(races, exec)
{
    sweep("exec_after", "process.name=after-exec process.exe=/usr/local/bin/after-exec "
                        "process.args.1=--second-life process.threads=1 process.threads_sleeping=1 "
                        "memory.footprint_bytes=456340275 memory.compressed_bytes=152227020 "
                        "files.open=4 fds.3.path=/tmp/after-exec.txt maps.1.rss_bytes=52428800");
}

Test(races, reuse)
{
    sweep("reuse_after", "process.name=reused process.ppid=700 process.sid=700 process.threads=3 "
                         "process.cwd=/tmp memory.footprint_bytes=260765871 sched.nice=10 "
                         "fds.3.path=/tmp/reused.txt");
}

Test(races, lists_that_grow_are_read_whole)
{
    simulate("grow=1");
    json_t *const report = REPORT(EVERYTHING, CLION);
    cr_expect_eq(count_at(report, "threads"), 125 + 2 * 40);
    cr_expect_eq(count_at(report, "fds"), 19 + 100);
    cr_expect_eq(integer_at(report, "files.open"), 19 + 100);
    cr_expect_eq(integer_at(report, "tree_total.processes"), 5 + 3 * 50);
}

Test(races, a_dead_mount_costs_only_its_own_rows)
{
    simulate("stall=fdinfo");
    expect(REPORT("--timeout", "0.2", "--all", "--fds", "7013"),
           "files.open=8 files.deleted_bytes!timeout fds.4.absent.path=timeout "
           "fds.5.path=/Users/dev/between.txt fds.6.absent.path=timeout fds.7.size_bytes=5 "
           "process.args.0=/usr/local/bin/dead-mount");
}

Test(races, sockets_that_do_not_answer_are_not_counted_by_kind)
{
    simulate("stall=socket");
    expect(REPORT("--timeout", "0.2", "--all", CLION),
           "files.tcp!timeout files.unix!timeout files.other!timeout files.listening!timeout");
}

Test(races, a_stuck_address_space_leaves_the_safe_fields_and_further_pids)
{
    const char *const scenarios[] = {"stall=args", "stall=map"};
    EACH (scenario, scenarios) {
        simulate(*scenario);
        expect(
            REPORT("--timeout", "0.2", "--maps", CLION),
            "process.args!timeout maps!timeout cpu.total_seconds=258.786 process.exe=" CLION_PATH);
        cr_expect_str_eq(
            PSTAT("--timeout", "0.2", "-o", "process.name,process.args", CLION, "700").out,
            "clion\t-\nzsh\t-\n");
    }
}
