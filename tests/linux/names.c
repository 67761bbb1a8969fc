/* Names, arguments and paths that a process chose in order to mislead. */
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "linux/isolation.h"

static const char *chosen;

static void take_the_name(void)
{
    target_needs(prctl(PR_SET_NAME, chosen) == 0);
    start_thread(sleep_forever, NULL);
}

static void expect_harmless(struct result result, const char *name)
{
    const char *const harmful[] = {"\033", "\r", "\177", "\xc2\x9b", "\xe2\x80\xae", "\xff", "\nX"};
    cr_expect_eq(result.status, 0, "%s", result.err);
    for (size_t i = 0; i < sizeof harmful / sizeof *harmful; i++)
        cr_expect_not(contains(result.out, harmful[i]), "%s shows byte sequence %zu", name, i);
}

Test(names, hostile_names_are_read_whole_and_printed_harmlessly)
{
    /* The name, and what JSON makes of it if that differs. */
    const char *const names[][2] = {
        {"a) R 1 2 (b"},
        {"a\nXb\n"},
        {"Uid:\t7\t7\t7"},
        {"\nThreads:\t99"},
        {""},
        {"a\\nb\\"},
        {"\033[2J\r\177"},
        {"\xc2\x9b\xe2\x80\xae"}, // NOLINT(misc-misleading-bidirectional)
        {"a\xff", "a\xef\xbf\xbd"},
        {"1234567890123\xe2\x82\xac", "1234567890123\xef\xbf\xbd\xef\xbf\xbd"},
    };
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        chosen = names[i][0];
        const pid_t pid = start_target(take_the_name);
        const struct result json = PSTAT("--json", decimal(pid));
        cr_expect_str_eq(text_at(json_of(json), "process.name"), names[i][names[i][1] != NULL]);
        expect_values(pid, "process.ppid,process.uid,process.threads",
                      format("%d %u 2", getpid(), geteuid()));
        const struct result bare = PSTAT("-o", "process.name", decimal(pid));
        cr_expect_eq(strcspn(bare.out, "\t\n") + 1, strlen(bare.out), "%s", bare.out);
        expect_harmless(bare, "-o");
        expect_harmless(json, "JSON");
        expect_harmless(PSTAT("--threads", decimal(pid)), "text");
    }
}

static pid_t start_copy_of_shell(const char *path)
{
    cr_assert_eq(COMMAND("cp", "/bin/sh", path).status, 0);
    const pid_t pid = START(path, "-c", "kill -STOP $$; :", "", "x\033\nX", "");
    wait_for_state(pid, 'T');
    return pid;
}

Test(names, hostile_paths_and_empty_arguments)
{
    const char *const dir = format("%s/\033[H\nX\xc2\x9b (deleted)", scratch_dir());
    program(); /* while its relative path still leads there */
    cr_assert(mkdir(dir, 0755) == 0 && chdir(dir) == 0);
    const char *const pid = decimal(start_copy_of_shell(format("%s/sh", dir)));
    json_t *const report = REPORT(pid);
    cr_expect_str_eq(text_at(report, "process.cwd"), dir);
    cr_expect_not(flag_at(report, "process.cwd_deleted"));
    cr_expect_str_eq(text_at(report, "process.exe"), format("%s/sh", dir));
    cr_expect_str_eq(text_at(report, "process.args.3"), "");
    cr_expect_str_eq(text_at(report, "process.args.4"), "x\033\nX");
    cr_expect_str_eq(text_at(report, "process.args.5"), "");
    expect_harmless(PSTAT(pid), "text");
    expect_harmless(PSTAT("-o", "process", pid), "-o");
}

static void ignore_children(void)
{
    signal(SIGCHLD, SIG_IGN);
}

Test(names, a_deleted_executable_and_then_a_replaced_one)
{
    const char *const keys = "process.exe,process.exe_deleted,process.exe_replaced";
    const char *const path = format("%s/sh", scratch_dir());
    const pid_t pid = start_copy_of_shell(path);
    expect_values(pid, keys, format("%s false false", path));
    cr_assert_eq(unlink(path), 0);
    expect_values(pid, keys, format("%s true false", path));
    write_scratch("sh", "new", 0755);
    expect_values(pid, keys, format("%s true true", path));
    cr_expect(flag_at(REPORT_AFTER(ignore_children, decimal(pid)), "process.exe_replaced"));
}

static void descend(void)
{
    const char *const name = format("%0200d", 0);
    target_needs(chdir(scratch_dir()) == 0);
    for (int i = 0; i < 24; i++)
        target_needs(mkdir(name, 0755) == 0 && chdir(name) == 0);
}

Test(names, a_directory_too_deep_to_name_fails_alone)
{
    json_t *const report = REPORT(decimal(start_target(descend)));
    COMMAND("rm", "-rf", format("%s/%0200d", scratch_dir(), 0));
    expect_absent(report, "failed", "process.cwd");
    cr_expect_not(flag_at(report, "process.exe_deleted"));
}

static const char *overrun;
static char filler;

/* Fills the area of the arguments, starts it with `chosen`, and puts `overrun` just past it. */
static void rewrite_arguments(void)
{
    enum { ARGS_START = 48 };
    char *field = strrchr(read_text("/proc/self/stat"), ')');
    for (int i = 2; i < ARGS_START; i++)
        field = strchr(field + 1, ' ');
    char *const start = (char *)(uintptr_t)strtoull(field, &field, 10);
    const size_t length = strtoull(field, NULL, 10) - (uintptr_t)start;
    memcpy(memset(start, filler, length), chosen, strlen(chosen));
    strcpy(start + length, overrun);
    shared_numbers[0] = (int64_t)length;
}

static json_t *report_of_title(const char *title, char fill, const char *beyond)
{
    chosen = title, filler = fill, overrun = beyond;
    json_t *const report = REPORT(decimal(start_target(rewrite_arguments)));
    cr_expect(flag_at(report, "process.args_rewritten"));
    cr_expect_eq(json_array_size(json_at(report, "process.args")), *title != '\0');
    return report;
}

Test(names, a_title_is_one_argument_however_long)
{
    cr_expect_str_eq(text_at(report_of_title("db: idle", 0, "A=1"), "process.args.0"), "db: idle");
    cr_expect(contains(text_at(report_of_title("web", '.', "worker id=7"), "process.args.0"),
                       ".worker id=7"));
    cr_expect_gt(integer_at(report_of_title("", 0, "A=1"), "memory.rss_bytes"), 0);
}

Test(names, the_environment_never_shows)
{
    const char *const variables[] = {"TOKEN=hunter2", "npm_config_//host/:_auth=hunter2",
                                     "CL\xc3\x89=hunter2"};
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
        json_t *const report = report_of_title("web", '.', variables[i]);
        cr_expect_eq((int64_t)strlen(text_at(report, "process.args.0")), shared_numbers[0], "%s",
                     text_at(report, "process.args.0"));
    }
}
