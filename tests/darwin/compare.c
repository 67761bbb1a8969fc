/* --compare, with scripts that print what Apple's tools would. Only they are on PATH. */
#include <stdlib.h>

#include "darwin/simulated.h"

#define TOP_HEADER \
    "Processes: 9 total\n\nPID PPID UID STATE TIME #TH #PORTS MEM CSW PAGEINS COMMAND\n"
#define TRUE_TIMES "4:18.79 3:42.57 0:36.22"

static void install_script(const char *tool, const char *script)
{
    write_scratch(tool, format("#!/bin/sh\n%s\n", script), 0755);
    cr_assert_eq(setenv("PATH", scratch_dir(), 1), 0);
}

static void install(const char *tool, const char *output, int status)
{
    install_script(tool, format("printf '%%s\\n' '%s'; exit %d", output, status));
}

/* `figures` are the columns from state to vsz. The script works out the age when it runs. */
static void install_ps(const char *figures)
{
    install_script("ps",
                   format("t=$(($(PATH=/usr/bin:/bin date +%%s) - 1759777398))\n"
                          "printf '62913 1 62913 501 %s %%02d-%%02d:%%02d:%%02d 4.5 Mon Oct  6 "
                          "19:03:18 2025    \\n' $((t / 86400)) $((t / 3600 %% 24)) "
                          "$((t / 60 %% 60)) $((t %% 60))",
                          figures));
}

static void install_true_tools(void)
{
    simulate("");
    install_ps("Ss 0 " TRUE_TIMES " 1504912 419321952");
    install("top", TOP_HEADER "62913 1 501 sleeping 04:18.78 125 612 1741M+ 2544097+ 8421 clion",
            0);
    install("vmmap",
            "Process: clion [62913]\nPhysical footprint: 1.7G\nPhysical footprint (peak): 1.8G", 0);
    install("footprint",
            "clion [62913]: 64-bit Footprint: 1 B\nAuxiliary data:\n"
            "    phys_footprint: 1825361101 B\n    phys_footprint_peak: 1932735283 B",
            0);
}

static json_t *comparison(const char *option, const char *pid, int status)
{
    struct result result = PSTAT("--json", option, pid);
    cr_assert_eq(result.status, status, "exit %d: %s", result.status,
                 strstr(result.out, "\"compare\""));
    result.status = 0;
    return json_at(json_of(result), "compare");
}

TestSuite(compare, .init = install_true_tools);

Test(compare, all_four_tools_match)
{
    json_t *const found = comparison("--compare", CLION, 0);
    cr_expect_eq(count_at(found, "rows"), 14 + 11 + 2 + 2);
    for (size_t i = 0; i < count_at(found, "rows"); i++)
        expect(found, format("rows.%zu.verdict=match", i));
    expect(found, "tools.2.command=vmmap~-summary~62913 "
                  "tools.3.command=footprint~-f~bytes~-p~62913");
    expect_text(text_at(found, "tools.1.command"), "top -l 1 -F -pid 62913 ");
    expect_row(found, "rows", "field", "memory.rss_bytes", "tool=ps theirs=1541029888");
    expect(comparison("--compare=vmmap", CLION, 0),
           "rows.0.field=memory.footprint_bytes rows.1.field=memory.footprint_peak_bytes");
}

Test(compare, a_ps_off_by_the_prototypes_factor_is_a_mismatch)
{
    install_ps("S 0 103:30.88 89:01.71 14:29.16 1504912 419321952");
    expect_row(comparison("--compare", CLION, 3), "rows", "field", "cpu.total_seconds",
               "tool=ps theirs=6210.88 before=258.786 verdict=mismatch");
    expect_text(PSTAT("--compare", CLION).out, "mismatch");
}

Test(compare, a_size_just_outside_its_rounding_is_a_mismatch)
{
    install_ps("S 0 " TRUE_TIMES " 1504913 419321952");
    expect_row(comparison("--compare=ps", CLION, 3), "rows", "verdict", "mismatch",
               "field=memory.rss_bytes");
    install("top", TOP_HEADER "62913 1 501 sleeping 04:18.78 125 612 1740M 2544097 8421 clion", 0);
    expect_row(comparison("--compare=top", CLION, 3), "rows", "verdict", "mismatch",
               "field=memory.footprint_bytes");
}

Test(compare, the_zeros_of_a_ps_without_the_task_port_are_not_compared)
{
    install_ps("? 0 0:00.00 0:00.00 0:00.00 0 0");
    cr_expect_null(row_with(comparison("--compare=ps", CLION, 0), "rows", "theirs", "0.0"));
}

Test(compare, what_pstat_is_denied_is_not_compared)
{
    simulate("uid=502");
    json_t *const found = comparison("--compare", CLION, 0);
    expect_row(found, "rows", "field", "process.ppid", "verdict=match");
    cr_expect_null(row_with(found, "rows", "field", "cpu.total_seconds"));
}

/* top looks only at the threads, which wait to be resumed. */
Test(compare, top_calling_a_stopped_process_sleeping_is_explained)
{
    install("top", TOP_HEADER "7003 700 501 sleeping 00:02.58 1 21 17M 25440 84 stopped", 0);
    expect_row(comparison("--compare=top", "7003", 0), "rows", "field", "process.state",
               "verdict=explained");
}

Test(compare, a_tool_that_fails_is_reported_and_left_out)
{
    static const struct {
        const char *tool, *output;
        int exit_status;
        const char *status;
    } cases[] = {
        {"ps", "", 1, "refused"},
        {"ps", "ps: rss: requires entitlement", 1, "refused"},
        {"top", "Processes: 9 total", 0, "unparsable"},
        {"top", "invalid stat: ports", 1, "refused"},
        {"vmmap", "you do not have appropriate privileges", 255, "refused"},
        {"vmmap", "it no longer appears to be running.", 255, "refused"},
        {"vmmap", "the process does not exist.", 255, "refused"},
        {"vmmap", "even though it appears to exist", 255, "refused"},
        {"vmmap", "Process: clion [62913]", 0, "unparsable"},
        {"vmmap", "Process: x62913 [5]\nPhysical footprint: 1.7G", 0, "unparsable"},
        {"footprint", "footprint: Unable to find pid for process", 66, "refused"},
    };
    EACH (test, cases) {
        install(test->tool, test->output, test->exit_status);
        json_t *const found = comparison(format("--compare=%s", test->tool), CLION, 1);
        expect(found, format("tools.0.status=%s rows=[]", test->status));
        if (test->exit_status != 0)
            expect_text(text_at(found, "tools.0.note"), test->output);
    }
    install_true_tools();
    cr_assert_eq(remove(format("%s/vmmap", scratch_dir())), 0);
    expect(comparison("--compare", CLION, 0), "tools.2.status=missing tools.3.status=ok");
}

Test(compare, a_process_that_calls_exec_meanwhile_is_no_mismatch)
{
    simulate("exec_after=200");
    expect(comparison("--compare", CLION, 1), "tools.0.status=gone rows=[]");
}
