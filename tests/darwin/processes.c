/* Processes that are not one's own, not whole, or not to be trusted. */
#include "darwin/simulated.h"

Test(processes, another_user_gets_identity_and_the_rest_is_denied)
{
    simulate("uid=502");
    expect(REPORT(EVERYTHING, CLION),
           "process.name=clion process.ppid=1 process.uid=501 process.exe=" CLION_PATH " "
           "process.started_at=2025-10-06T19:03:18.000000Z process.children=3 process.state!denied "
           "process.args!denied process.cwd!denied process.threads!denied cpu.total_seconds!denied "
           "memory.footprint_bytes!denied memory.compressed_bytes!denied io.mach_ports!denied "
           "files.open!denied files.deleted_bytes!denied threads!denied fds!denied maps!denied "
           "tree_total.unreadable=5 tree_total.footprint_bytes=null findings=[]");
    expect(REPORT("7003"), "process.state=stopped");
    expect(REPORT("7002"), "process.state=zombie process.exit_code=7 cpu.total_seconds!denied");
}

Test(processes, root_reads_everyone)
{
    simulate("uid=0");
    expect(REPORT(CLION), "process.state=sleeping cpu.total_seconds=258.786");
    expect(REPORT("1"), "process.threads=4 process.cwd=/ process.args=[\"/sbin/launchd\"]");
}

Test(processes, a_zombie_has_a_status_and_times_but_no_memory)
{
    simulate("");
    expect(
        REPORT(EVERYTHING, "7002"),
        "process.state=zombie process.name=finished process.exit_code=7 process.exit_signal!none "
        "process.exe_deleted!none process.args!none cpu.total_seconds=2.588 "
        "memory.rss_bytes!none memory.footprint_bytes!none memory.virtual_bytes!none "
        "files.open!none threads!none fds!none maps!none");
    expect(REPORT("7021"), "process.exit_code!none process.exit_signal=9");
}

Test(processes, an_exit_status_past_255_is_no_signal)
{
    simulate("");
    expect(REPORT("7020"), "process.exit_code=44 process.exit_signal!none");
    simulate("uid=502");
    expect(REPORT("7020"), "process.exit_code!denied process.exit_signal!denied");
}

Test(processes, pid_0_is_the_kernel_and_not_the_caller)
{
    simulate("");
    expect(REPORT("0"), "process.name=kernel_task process.kernel_thread=true process.sid!none "
                        "process.exe!none process.args!none cpu.total_seconds!denied findings=[]");
    simulate("uid=0");
    expect(REPORT(EVERYTHING, "0"), "process.threads_sleeping=8 cpu.total_seconds=2.588 fds=[] "
                                    "maps!denied memory.jetsam_priority!none tree.0.depth=0");
    simulate("uid=0 macos=10.13");
    expect(REPORT("--threads", "0"), "process.threads=8 threads!unsupported");
}

Test(processes, a_missing_pid_fails_alone)
{
    simulate("");
    const struct result result = PSTAT("-o", "process.name", "4242", "100000", CLION);
    cr_expect_eq(result.status, 1);
    cr_expect_str_eq(result.out, "clion\n");
    expect_text(result.err, "4242: no such process");
}

Test(processes, large_times_do_not_overflow_and_full_counters_are_absent)
{
    const char *const scenarios[] = {"macos=15", "macos=11"};
    EACH (scenario, scenarios) {
        simulate(*scenario);
        expect(REPORT("7000"),
               "cpu.total_seconds=11000000 memory.major_faults=3000000000 "
               "memory.minor_faults!failed sched.context_switches!failed io.system_calls!failed "
               "io.mach_calls!failed io.mach_messages_sent!failed "
               "io.mach_messages_received!failed process.name=veteran-with-a-name-too-long-fo");
    }
}

Test(processes, the_environment_is_never_shown)
{
    simulate("");
    expect(REPORT("7008"), "process.args=[\"\",\"real-argument\"]");
    expect(REPORT("7017"), "process.args=[\"retitled~one~two\"] process.args_rewritten=true");
    expect(REPORT("700"), "process.args=[\"-zsh\"] process.args_rewritten=false");
    const struct result result = PSTAT(EVERYTHING, "700,7008,7009,7017," CLION);
    cr_expect_eq(result.status, 0);
    cr_expect(!contains(result.out, "hunter2"));
}

Test(processes, hostile_text_does_not_reach_the_terminal)
{
    simulate("");
    const struct result results[] = {PSTAT(EVERYTHING, "7009"), PSTAT("--tree", "700"),
                                     PSTAT("-o", "process", "7009")};
    EACH (result, results) {
        expect_text(result->out, "vil");
        cr_expect_null(strpbrk(result->out, "\x1b\xff"));
        cr_expect(!contains(result->out, "\xe2\x80\xae") && !contains(result->out, "[31m\n"));
    }
    cr_expect_str_eq(text_at(REPORT(EVERYTHING, "7009"), "process.name"),
                     "e\x1b[31m\n\xe2\x80\xae\xef\xbf\xbdvil");
}
