/* --tree, on a family of known shape. */
#include <sys/wait.h>
#include <unistd.h>

#include "support/staging.h"

enum { ELDER, GRANDCHILD, YOUNGER, ORPHAN };

static void have_a_child(void)
{
    shared_numbers[GRANDCHILD] = fork_sleeper(NULL);
}

static void found_a_family(void)
{
    shared_numbers[ELDER] = fork_sleeper(have_a_child);
    shared_numbers[YOUNGER] = fork_sleeper(NULL);
    const pid_t leaver = fork();
    if (leaver == 0) {
        shared_numbers[ORPHAN] = fork_sleeper(NULL);
        _exit(0);
    }
    target_needs(waitpid(leaver, NULL, 0) == leaver);
}

static json_t *member(json_t *report, int64_t pid)
{
    return row_of_id(report, "tree", "pid", pid);
}

Test(tree_table, ancestors_then_descendants_and_a_total_without_ancestors)
{
    const pid_t pid = start_target(found_a_family);
    json_t *const report = REPORT("--tree", decimal(pid));
    EXPECT_INTEGER(member(report, getppid()), "depth", -2);
    EXPECT_INTEGER(member(report, getpid()), "depth", -1);
    EXPECT_INTEGER(member(report, shared_numbers[YOUNGER]), "depth", 1);
    EXPECT_INTEGER(member(report, shared_numbers[GRANDCHILD]), "depth", 2);
    EXPECT_INTEGER(member(report, shared_numbers[GRANDCHILD]), "ppid", shared_numbers[ELDER]);
    const size_t count = count_at(report, "tree");
    EXPECT_INTEGER(report, format("tree.%zu.pid", count - 4), pid);
    int64_t resident = 0;
    for (size_t i = count - 4; i < count; i++)
        resident += integer_at(report, format("tree.%zu.rss_bytes", i));
    EXPECT_INTEGER(report, "tree_total.rss_bytes", resident);
    EXPECT_INTEGER(report, "tree_total.processes", 4);
    EXPECT_INTEGER(report, "tree_total.unreadable", 0);
}

Test(tree_table, the_session_holds_the_member_that_lost_its_parent)
{
    const pid_t pid = start_target(found_a_family);
    json_t *const report = REPORT("--tree=session", decimal(pid));
    EXPECT_INTEGER(report, "tree_total.processes", 5);
    cr_assert_neq(integer_at(member(report, shared_numbers[ORPHAN]), "ppid"), pid);
}

Test(tree_table, text_does_not_pass_off_other_members_as_children)
{
    const pid_t pid = start_target(found_a_family);
    const char *const tree = PSTAT("--tree=session", decimal(shared_numbers[ELDER])).out;
    const char *const rows = strstr(tree, "<- this one");
    cr_assert_not_null(rows);
    EXPECT_PART(line_holding(rows, format(" %d ", (int)shared_numbers[YOUNGER])),
                format("(child of %d)", pid));
    cr_assert_not(
        contains(line_holding(rows, format(" %d ", (int)shared_numbers[GRANDCHILD])), "child of"));
}

static void leave_a_child_to_root(void)
{
    shared_numbers[ELDER] = fork_sleeper(NULL);
    as_other_user();
    target_ready();
    /* After setuid, only exec opens a process to its new owner. */
    execlp("sleep", "sleep", "600", NULL);
}

Test(tree_table, an_unreadable_member_is_listed_and_makes_the_total_a_lower_bound)
{
    require_root();
    const char *const pid = decimal(start_target(leave_a_child_to_root));
    WAIT_UNTIL(strcmp(PSTAT("-o", "process.name", pid).out, "sleep\n") == 0);
    json_t *const report = REPORT_AFTER(as_other_user, "--tree", pid);
    cr_assert_not_null(json_at(member(report, shared_numbers[ELDER]), "absent"));
    EXPECT_INTEGER(report, "tree_total.processes", 2);
    EXPECT_INTEGER(report, "tree_total.unreadable", 1);
    EXPECT_PART(PSTAT_AFTER(as_other_user, "--tree", pid).out, "lower bound");
}
