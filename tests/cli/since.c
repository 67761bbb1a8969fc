/* --since: what changed, the forms of file that it takes, and those that it refuses. */
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/staging.h"

static const char *saved_file(const char *text)
{
    return write_scratch("saved.json", text, 0644);
}

static void grow_on_cue(void)
{
    place_fd(create_filled("old", 1), 10);
    place_fd(create_filled("replaced", 1), 11);
    await_cue();
    close(10);
    place_fd(create_filled("new", MIB), 11);
    target_needs(mmap(NULL, MIB, PROT_READ, MAP_SHARED, 11, 0) != MAP_FAILED);
    touch_memory(32 * MIB);
    shared_numbers[1] = fork_sleeper(NULL);
    burn_cpu(0.1);
    shared_numbers[0] = 1;
}

Test(since, tells_what_grew_and_which_rows_came_and_went)
{
    const char *const pid = decimal(start_target(grow_on_cue));
    const char *const file = saved_file(PSTAT("-jatfm", "--tree", pid).out);
    give_cue();
    WAIT_UNTIL(shared_numbers[0]);
    json_t *const report = REPORT("-atfm", "--tree", "--since", file, pid);
    json_t *const change = json_at(report, "change");
    cr_assert_float_eq(number_at(change, "memory.footprint_bytes"), 33.0 * MIB, 3.0 * MIB);
    EXPECT_INTEGER(change, "files.regular", -1);
    const double spent = number_at(change, "cpu.total_seconds");
    cr_assert_geq(spent, 0.1);
    cr_assert_float_eq(number_at(report, "cpu.percent"), 100 * spent / number_at(change, "seconds"),
                       0.1);
    cr_assert_float_eq(number_at(report, "threads.0.cpu_percent"), number_at(report, "cpu.percent"),
                       10);
    cr_assert(count_at(change, "fds.added") == 1 && count_at(change, "fds.removed") == 2);
    EXPECT_TEXT(change, "fds.added.0.path", scratch_path("new"));
    EXPECT_TEXT(change, "fds.removed.0.path", scratch_path("old"));
    cr_assert_not_null(row_with(change, "maps.added", "name", scratch_path("new")));
    EXPECT_INTEGER(change, "tree.added.0.pid", shared_numbers[1]);
    EXPECT_PART(strstr(PSTAT("--fds", "--since", file, pid).out, " removed\n"),
                scratch_path("old"));
}

static const char *with_crlf(const char *text)
{
    char *const converted = (char *)format("%s%s", text, text);
    char *end = converted;
    for (; *text != '\0'; *end++ = *text++)
        if (*text == '\n')
            *end++ = '\r';
    *end = '\0';
    return converted;
}

Test(since, takes_the_latest_sample_from_files_as_users_have_them)
{
    const char *const pid = decimal(start_target(NULL));
    const char *const older = PSTAT("--json", pid).out;
    const struct result latest = PSTAT("-jf", pid);
    const char *const other = PSTAT("--json", decimal(getpid())).out;
    json_t *const json = json_of(latest);
    const double moment = number_at(json, "origin.uptime_seconds");
    const char *const pretty = json_text(json, JSON_INDENT(2) | JSON_SORT_KEYS);
    json_object_set_new(json, "ticket", json_pack("[{ss}]", "note", "before the deploy"));
    json_object_set_new(json_at(json, "memory"), "novel_bytes", json_integer(1));
    const char *const forms[] = {
        format("%s%s%s", older, latest.out, other),
        format("%s\n%s%s", other, latest.out, older),
        format("%s\n%s\n", pretty, pretty),
        with_crlf(format("%s%s\n", older, pretty)),
        format("\xEF\xBB\xBF%s", latest.out),
        format("[%s,%s]", latest.out, older),
        json_text(json, 0),
    };
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
        json_t *const report = REPORT("--fds", "--since", saved_file(forms[i]), pid);
        cr_assert_float_eq(number_at(report, "change.seconds"),
                           number_at(report, "origin.uptime_seconds") - moment, 2e-6, "%zu", i);
        cr_assert_eq(count_at(report, "change.fds.added"), 0, "form %zu", i);
    }
}

Test(since, takes_a_subset_on_standard_input_and_invents_no_other_change)
{
    json_t *const report =
        json_of(COMMAND("sh", "-c", "\"$0\" -j -o files.open $1 | \"$0\" -jf --since - $1",
                        program(), decimal(start_target(NULL))));
    EXPECT_INTEGER(report, "change.files.open", 0);
    cr_assert_null(json_at(report, "change.memory.rss_bytes"));
    cr_assert_null(json_at(report, "change.fds"));
    cr_assert(json_is_null(json_at(report, "cpu.percent")));
    expect_no_findings(report);
}

static void expect_refusal(const char *file, const char *pid, const char *cause)
{
    const struct result result = PSTAT("--since", file, pid);
    cr_assert_eq(result.status, 1, "for \"%s\"", cause);
    cr_assert_str_empty(result.out);
    EXPECT_PART(result.err, cause);
    cr_assert(strchr(result.err, '\n')[1] == '\0' && !contains(result.err, "\033"));
}

static const char *altered(json_t *json, const char *object, const char *key, json_t *value)
{
    json_object_set_new(json_at(json, object), key, value);
    return saved_file(json_text(json, 0));
}

Test(since, refuses_another_process_boot_host_or_schema)
{
    const char *const pid = decimal(start_target(NULL));
    json_t *const json = REPORT(pid);
    expect_refusal(saved_file(json_text(json, 0)), decimal(getpid()), "no snapshot of this PID");
    expect_refusal(altered(json, "origin", "uptime_seconds", json_real(4e9)), pid, "later");
    expect_refusal(altered(json, "origin", "start", json_string("1")), pid, "another process");
    expect_refusal(altered(json, "origin", "boot_id", json_string("0")), pid, "another boot");
    expect_refusal(altered(json, "origin", "host", json_string("elsewhere")), pid, "another host");
    expect_refusal(altered(json, "", "schema", json_integer(2)), pid, "schema 2, newer");
}

Test(since, refuses_a_file_that_is_cut_off_too_large_or_something_else)
{
    const char *const pid = decimal(start_target(NULL));
    const char *const line = PSTAT("--json", pid).out;
    expect_refusal(saved_file(format("%s%.300s", line, line)), pid, "line 2 is cut off");
    expect_refusal(saved_file(PSTAT(pid).out), pid, "--json");
    expect_refusal(saved_file("{\"pid\": 1}"), pid, "not a snapshot");
    expect_refusal(saved_file("{\033[2J} {}"), pid, "JSON");
    expect_refusal(saved_file("{\"schema\": 1,}"), pid, "not the UTF-8 JSON");
    expect_refusal(saved_file(""), pid, "empty");
    cr_assert_eq(truncate(saved_file(line), 257 * MIB), 0);
    expect_refusal(scratch_path("saved.json"), pid, "256 MiB");
    expect_refusal(scratch_path("missing"), pid, "No such file");
    expect_refusal(scratch_dir(), pid, "directory");
}

Test(since, a_process_without_a_snapshot_does_not_hold_up_the_others)
{
    const pid_t pid = start_target(NULL);
    const char *const file = saved_file(PSTAT("--json", decimal(pid)).out);
    const struct result result =
        PSTAT("-o", "process.pid", "--since", file, decimal(getpid()), decimal(pid));
    cr_assert_eq(result.status, 1);
    cr_assert_str_eq(result.out, format("%d\n", pid));
}
