/* The command line: its forms, its messages and its exit statuses. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "support/target.h"

#define NO_SUCH_PID "2147483647"

static size_t count_of(const char *text, char byte)
{
    size_t count = 0;
    for (; *text != '\0'; text++)
        count += *text == byte;
    return count;
}

Test(usage, pids_are_split_at_commas_and_white_space_and_keep_their_order)
{
    const pid_t one = start_target(NULL);
    const pid_t two = start_target(NULL);
    const char *const expected = format("%d\n%d\n", two, one);
    const char *const separators[] = {",", " ", "\n", "\r\n", "\t", ", "};
    for (size_t i = 0; i < sizeof separators / sizeof *separators; i++)
        cr_expect_str_eq(
            PSTAT("-o", "process.pid", format(" %d%s%d\n", two, separators[i], one)).out, expected);
    cr_expect_str_eq(PSTAT("-oprocess.pid", "--", decimal(two), format("0%d", one)).out, expected);
    cr_expect_eq(count_of(PSTAT("--json", decimal(one), decimal(two)).out, '\n'), 2);
}

Test(usage, bad_arguments_get_one_line_and_exit_2)
{
    const char *const pid = decimal(start_target(NULL));
    /* Up to three arguments, and what the message names. */
    const char *const cases[][4] = {
        {NULL, NULL, NULL, "PID"},
        {"", NULL, NULL, "PID"},
        {" ,\n", NULL, NULL, "PID"},
        {"nginx", NULL, NULL, "nginx"},
        {pid, "12abc", NULL, "12abc"},
        {"0x10", NULL, NULL, "0x10"},
        {"1.5", NULL, NULL, "1.5"},
        {"-5", NULL, NULL, "PID"},
        {"--", "-5", NULL, "PID"},
        {"2147483648", NULL, NULL, "2147483648"},
        {"18446744073709551617", NULL, NULL, "18446744073709551617"},
        {"\033[2J\nx", NULL, NULL, "PID"},
        {"--bogus", pid, NULL, "--bogus"},
        {"--bo\ngus", pid, NULL, "gus"},
        {"-jZ", pid, NULL, "-Z"},
        {"--json", "-Zj", pid, "-Z"},
        {"--json=yes", pid, NULL, "--json"},
        {"--timeout", NULL, NULL, "--timeout"},
        {"--timeout=0", pid, NULL, "--timeout"},
        {"--timeout=nan", pid, NULL, "nan"},
        {"--interval=-1", pid, NULL, "-1"},
        {"--color=pink", pid, NULL, "pink"},
        {"--tree=forest", pid, NULL, "forest"},
        {"--compare=lsof", pid, NULL, "lsof"},
        {"--compare", "--procfs=/proc", pid, "--procfs"},
        {"-o", "", pid, "-o"},
        {"-o", "memory.rs_bytes", pid, "memory.rss_bytes"},
        {"-o", "rss", pid, "memory.rss_bytes"},
        {"-o", "cpu.percent", pid, "--interval"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const struct result result = PSTAT(cases[i][0], cases[i][1], cases[i][2]);
        cr_expect(result.status == 2 && *result.out == '\0' && count_of(result.err, '\n') == 1 &&
                      contains(result.err, cases[i][3]) && !contains(result.err, "\033"),
                  "case %zu: exit %d: %s", i, result.status, result.err);
    }
}

Test(usage, a_missing_process_exits_1_and_the_others_are_reported)
{
    const char *const pid = decimal(start_target(NULL));
    const struct result result = PSTAT("-o", "process.pid", pid, NO_SUCH_PID, pid);
    cr_assert_eq(result.status, 1);
    cr_assert_str_eq(result.out, format("%s\n%s\n", pid, pid));
    cr_assert_str_eq(result.err, "pstat: " NO_SUCH_PID ": no such process\n");
}

static void close_output(void)
{
    close(STDOUT_FILENO);
}

static void write_to_no_reader(void)
{
    int ends[2];
    if (pipe(ends) != 0 || dup2(ends[1], STDOUT_FILENO) < 0 || close(ends[0]) != 0)
        _exit(126);
}

static void allow_small_files_only(void)
{
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){200, 200});
}

Test(usage, a_failed_write_exits_1)
{
    const char *const pid = decimal(start_target(NULL));
    const struct result closed = PSTAT_AFTER(close_output, pid);
    cr_expect(closed.status == 1 && contains(closed.err, "write"), "%s", closed.err);
    cr_expect_eq(PSTAT_AFTER(close_output, "--help").status, 1);
    cr_expect_eq(PSTAT_AFTER(write_to_no_reader, "--json", pid).status, 1);
    cr_expect_eq(PSTAT_AFTER(allow_small_files_only, pid).status, 1);
}

Test(usage, help_names_every_option_and_version_is_one_line)
{
    const struct result help = PSTAT("--help");
    cr_assert(help.status == 0 && *help.err == '\0');
    const char *const options[] = {"json",   "compare", "output", "all",         "threads", "fds",
                                   "maps",   "tree",    "since",  "interval",    "procfs",  "color",
                                   "schema", "timeout", "help",   "list-fields", "version"};
    for (size_t i = 0; i < sizeof options / sizeof *options; i++)
        cr_expect(contains(help.out, format("--%s", options[i])), "%s", options[i]);
    cr_expect_str_eq(PSTAT("-h").out, help.out);
    const struct result version = PSTAT("-V");
    cr_expect(version.status == 0 && strncmp(version.out, "pstat ", 6) == 0);
    cr_expect_eq(count_of(version.out, '\n'), 1);
}

Test(usage, each_key_of_a_report_is_listed_and_can_be_asked_for)
{
    const char *const pid = decimal(start_target(NULL));
    const char *const list = PSTAT("--list-fields").out;
    json_t *const report = REPORT(pid);
    const char *const sections[] = {"process", "cpu",   "sched",  "memory",
                                    "io",      "files", "cgroup", "host"};
    for (size_t i = 0; i < sizeof sections / sizeof *sections; i++) {
        json_t *const section = json_at(report, sections[i]);
        const char *name;
        json_t *value;
        json_object_foreach (section, name, value)
            cr_expect(contains(list, format("\n%s.%s\t", sections[i], name)), "%s", name);
        cr_expect_eq(count_of(PSTAT("-o", sections[i], pid).out, '\t') + 1,
                     json_object_size(section), "%s", sections[i]);
    }
}

Test(usage, output_prints_bare_values_in_base_units)
{
    const pid_t pid = START("sh", "-c", "sleep 600; :", "a\tb\nc\\d\033");
    const struct result result =
        PSTAT("-o", "process.tty,host.page_bytes", "--output=process.args", decimal(pid));
    const char *const start =
        format("-\t%ld\tsh -c sleep 600; : a\\tb\\nc\\\\d\\", sysconf(_SC_PAGESIZE));
    cr_assert(strncmp(result.out, start, strlen(start)) == 0, "%s", result.out);
    json_t *const subset = REPORT("-o", "process.ppid", decimal(pid));
    cr_assert_eq(json_object_size(json_at(subset, "process")), 1);
    cr_assert_null(json_at(subset, "memory"));
    cr_assert_eq(integer_at(subset, "origin.pid"), pid);
}

static int terminal;

static void write_to_terminal(void)
{
    dup2(open(ptsname(terminal), O_WRONLY | O_NOCTTY), STDOUT_FILENO);
}

static bool is_colored_on_a_terminal(const char *option, const char *pid)
{
    terminal = posix_openpt(O_RDWR | O_NOCTTY);
    if (terminal < 0 || grantpt(terminal) != 0 || unlockpt(terminal) != 0)
        cr_skip_test("needs a pseudo-terminal");
    /* A terminal holds little, so another process drains it meanwhile. */
    const int kept_open = open(ptsname(terminal), O_RDWR | O_NOCTTY);
    const char *const copy = write_scratch("screen", "", 0644);
    const char *const script = "cat <&\"$0\" >\"$1\" & shift; \"$@\"; echo THE-END; "
                               "until grep -q THE-END \"$SCREEN\"; do sleep 0.01; done; kill $!";
    setenv("SCREEN", copy, 1);
    cr_assert_eq(dup2(terminal, 9), 9);
    run_command(write_to_terminal,
                (const char *const[]){"sh", "-c", script, "9", copy, program(), option, pid, NULL});
    close(kept_open);
    cr_assert(contains(read_text(copy), "Memory"));
    return contains(read_text(copy), "\033[");
}

Test(usage, color_is_for_terminals_unless_asked_for)
{
    const char *const pid = decimal(start_target(NULL));
    unsetenv("NO_COLOR");
    cr_expect_not(contains(PSTAT(pid).out, "\033"));
    cr_expect_not(contains(PSTAT("--color=always", "--json", pid).out, "\033"));
    cr_expect(is_colored_on_a_terminal("--", pid));
    cr_expect_not(is_colored_on_a_terminal("--color=never", pid));
    setenv("NO_COLOR", "1", 1);
    cr_expect_not(is_colored_on_a_terminal("--", pid));
    cr_expect(contains(PSTAT("--color", "always", pid).out, "\033["));
}

Test(usage, the_screen_fits_80_by_45_and_only_the_screen_cuts)
{
    const char *const long_word = format("%09000d", 7);
    const char *const pid = decimal(START("sh", "-c", "sleep 600; :", long_word));
    wait_for_state(atoi(pid), 'S');
    const char *const screen = PSTAT(pid).out;
    cr_expect_leq(count_of(screen, '\n'), 45);
    for (const char *line = screen; *line != '\0'; line = strchr(line, '\n') + 1)
        cr_expect_leq(strcspn(line, "\n"), 80, "%s", line);
    cr_expect(contains(screen, "000...\n"));
    cr_expect_str_eq(text_at(REPORT(pid), "process.args.3"), long_word);
    cr_expect(contains(PSTAT("-o", "process.args", pid).out, long_word));
}
