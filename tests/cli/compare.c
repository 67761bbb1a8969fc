/* --compare with the real tools of whichever system runs the test. */
#include <signal.h>
#include <stdlib.h>

#include "support/target.h"

static void work_and_rest(void)
{
    touch_memory(40 * MIB);
    start_thread(sleep_forever, NULL);
    burn_cpu(0.1);
}

Test(compare, the_system_tools_agree_on_a_real_process)
{
    require_program("ps");
    const pid_t pid = start_target(work_and_rest);
    json_t *const report = REPORT("--compare", decimal(pid));
    cr_assert_null(row_with(report, "compare.rows", "verdict", "mismatch"));
    cr_assert_not_null(row_with(report, "compare.rows", "field", "memory.virtual_bytes"));

    kill(pid, SIGSTOP);
    wait_for_state(pid, 'T');
    const struct result text = PSTAT("--compare=ps", decimal(pid));
    cr_assert(text.status == 0 && contains(text.out, " 0 mismatch"), "%s", text.out);
    cr_assert(contains(text.out, "$ ps ") && !contains(text.out, "$ top "), "%s", text.out);
}

static void empty_the_path(void)
{
    setenv("PATH", scratch_dir(), 1);
}

Test(compare, with_no_tool_it_exits_1_and_says_why)
{
    const struct result result = PSTAT_AFTER(empty_the_path, "-c", decimal(start_target(NULL)));
    cr_assert_eq(result.status, 1);
    cr_assert(contains(result.out, "not found"), "%s", result.out);
}
