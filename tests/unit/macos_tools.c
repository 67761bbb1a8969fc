/* The output of Apple's ps, top, vmmap and footprint, made up and captured. */
#include "compare/tool.h"
#include "support/run.h"

#define SECONDS 1e9
#define KIBS 1024.0
#define MIBS (1024 * KIBS)
#define GIBS (1024 * MIBS)
#define STARTED "Wed Jul  9 15:37:10 2026    "

static struct arena arena;
static struct claims claims;

static bool parse_with(const struct command *command, int32_t pid, const char *output)
{
    claims = (struct claims){.arena = &arena, .pid = pid};
    return command->parse(command, span_of(output), &claims);
}

static bool parses(const struct tool *tool, int32_t pid, const char *output)
{
    return parse_with(&tool->commands[0], pid, output);
}

static const struct claim *claim_of(enum field_id field)
{
    const struct claim *const claim = find_claim(&claims, field);
    cr_assert_not_null(claim, "no claim of %s", fields[field].key);
    return claim;
}

static bool covers(enum field_id field, double value)
{
    return claim_of(field)->low <= value && value <= claim_of(field)->high;
}

/* The claim covers all from `low` to `high`, and nothing more than `slack` beyond. */
#define EXPECT_RANGE(field, low, high, slack) \
    cr_expect(covers(field, low) && covers(field, high) && !covers(field, (low) - (slack)) && \
              !covers(field, (high) + (slack)))
#define EXPECT_NUMBER(field, number) cr_expect_eq(claim_of(field)->theirs.integer, number)
#define EXPECT_TEXT(field, wanted) cr_expect_str_eq(claim_of(field)->theirs.text, wanted)
#define EXPECT_NO(field) cr_expect_null(find_claim(&claims, field))

static void ps(const char *state, const char *time, const char *age)
{
    cr_assert(parses(&macos_ps, 7,
                     format("    7     1     7    -2 %s -5 %s 0:01.00 0:02.00  20032 419321952 %s  "
                            "0.1 " STARTED "\n",
                            state, time, age)));
}

Test(macos_tools, ps_numbers)
{
    ps("Ss", "4:02.91", "43:49");
    EXPECT_NUMBER(PROCESS_UID, 4294967294);
    EXPECT_NUMBER(SCHED_NICE, -5);
    EXPECT_NUMBER(PROCESS_STARTED, INT64_C(1783611430000000000));
    EXPECT_RANGE(MEMORY_RSS, 20032 * KIBS, 20033 * KIBS - 1, 1);
    EXPECT_RANGE(MEMORY_VIRTUAL, 429385678848.0, 429385679871.0, 1);
    EXPECT_RANGE(MEMORY_PERCENT, 0.05, 0.15, 0.01);
    EXPECT_RANGE(CPU_TOTAL, 242.9051 * SECONDS, 242.915 * SECONDS, 0.021 * SECONDS);
    ps("S", "6000:00.00", "43:49");
    EXPECT_NUMBER(CPU_TOTAL, INT64_C(360000000000000));
}

Test(macos_tools, ps_ages)
{
    static const struct {
        const char *text;
        double seconds;
    } ages[] = {{"00:00", 0},        {"60:00", 3600},        {"01:00:01", 3601},
                {"24:00:00", 86400}, {"01-00:00:01", 86401}, {"400-01:00:00", 34563600}};
    for (size_t i = 0; i < sizeof ages / sizeof *ages; i++) {
        ps("S", "0:00.00", ages[i].text);
        EXPECT_RANGE(PROCESS_ELAPSED, (ages[i].seconds - 1) * SECONDS,
                     (ages[i].seconds + 1) * SECONDS, 1.1 * SECONDS);
    }
}

Test(macos_tools, ps_states_and_the_zeros_that_some_bring)
{
    const char *const states[][2] = {{"R+", "running"},   {"Us", "uninterruptible"},
                                     {"S<s", "sleeping"}, {"I", "sleeping"},
                                     {"TX", "stopped"},   {"ZN", "zombie"}};
    for (size_t i = 0; i < sizeof states / sizeof *states; i++) {
        ps(states[i][0], "0:00.00", "00:01");
        EXPECT_TEXT(PROCESS_STATE, states[i][1]);
    }
    const char *const portless[] = {"Z", "?", "?Es"};
    for (size_t i = 0; i < sizeof portless / sizeof *portless; i++) {
        ps(portless[i], "0:00.00", "00:01");
        EXPECT_NO(CPU_TOTAL);
        EXPECT_NO(MEMORY_RSS);
        EXPECT_NUMBER(PROCESS_PPID, 1);
    }
}

Test(macos_tools, ps_output_that_is_not_understood_is_refused)
{
    const char *const row = "7 1 7 501 S 0 0:00.01 0:00.01 0:00.00 1 1 00:01";
    cr_expect(parses(&macos_ps, 7, format("%s 0.1 " STARTED, row)));
    cr_expect(!parses(&macos_ps, 8, format("%s 0.1 " STARTED, row)));
    cr_expect(!parses(&macos_ps, 7, format("%s 0,1 " STARTED, row)));
    cr_expect(!parses(&macos_ps, 7, format("%s 0.1 Mi. 29 Juli 15:37:10 2026", row)));
    cr_expect(!parses(&macos_ps, 7, row));
    cr_expect(!parses(&macos_ps, 7, ""));
}

#define TOP_SUMMARY "Processes: 521 total, 2 running\nDisks: 83/383G read.\n\n"

static void top(const char *row)
{
    cr_assert(parses(&macos_top, 7,
                     format(TOP_SUMMARY "PID  PPID UID STATE    TIME     #TH #PORTS MEM   CSW "
                                        "PAGEINS COMMAND\n%s\n",
                            row)),
              "%s", row);
}

static void top_with(const char *time, const char *size)
{
    top(format("7 1 501 sleeping %s 3 60 %s 12 4 x", time, size));
    EXPECT_NUMBER(SCHED_SWITCHES, 12);
}

Test(macos_tools, top_times_are_cut_short)
{
    top_with("99:59.99", "0B");
    EXPECT_RANGE(CPU_TOTAL, 5999.9901 * SECONDS, 6000 * SECONDS, 0.021 * SECONDS);
    top_with("01:40:00", "0B");
    EXPECT_RANGE(CPU_TOTAL, 6000 * SECONDS, 6001 * SECONDS, 0.021 * SECONDS);
    top_with("100 hrs", "0B");
    EXPECT_RANGE(CPU_TOTAL, 360000 * SECONDS, 363600 * SECONDS, 0.021 * SECONDS);
}

Test(macos_tools, top_sizes_are_rounded)
{
    static const struct {
        const char *text;
        double count, unit;
    } sizes[] = {
        {"0B", 0, 1},      {"9999B", 9999, 1}, {"10K+", 10, KIBS},      {"9999K-", 9999, KIBS},
        {"10M", 10, MIBS}, {"10G", 10, GIBS},  {"10T", 10, 1024 * GIBS}};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        top_with("00:00.30", sizes[i].text);
        EXPECT_RANGE(MEMORY_FOOTPRINT, (sizes[i].count - 0.5) * sizes[i].unit,
                     (sizes[i].count + 0.5) * sizes[i].unit, 1);
        EXPECT_NO(MEMORY_RSS);
    }
    top_with("00:00.30", "N/A");
    EXPECT_NO(MEMORY_FOOTPRINT);
}

Test(macos_tools, top_marks_states_and_names)
{
    top("7*   1    -2  stuck    00:00.30 9/2 60+    4208K 2147483647 4-  Brave Browser He ");
    EXPECT_NUMBER(PROCESS_UID, 4294967294);
    EXPECT_TEXT(PROCESS_STATE, "uninterruptible");
    EXPECT_NUMBER(PROCESS_THREADS, 9);
    EXPECT_NUMBER(IO_MACH_PORTS, 60);
    EXPECT_NO(SCHED_SWITCHES);
    EXPECT_NUMBER(MEMORY_MAJOR_FAULTS, 4);
    EXPECT_TEXT(PROCESS_NAME, "Brave Browser He");
    cr_expect(claim_of(PROCESS_NAME)->is_prefix);
    top("7-   1    0   unknown  00:00.30 1   60     4208K 1 4 g++   ");
    EXPECT_NO(PROCESS_STATE);
    EXPECT_TEXT(PROCESS_NAME, "g++");
    cr_expect(!claim_of(PROCESS_NAME)->is_prefix);
    cr_expect(!parses(&macos_top, 7, TOP_SUMMARY));
}

Test(macos_tools, vmmap_and_footprint_sizes)
{
    static const struct {
        const char *text;
        double bytes, last_digit;
    } sizes[] = {{"824", 824, 1},
                 {"848K", 848 * KIBS, KIBS},
                 {"580.7M", 580.7 * MIBS, 0.1 * MIBS},
                 {"1.7G", 1.7 * GIBS, 0.1 * GIBS},
                 {"253248616 B", 253248616, 1},
                 {"848 KB", 848 * KIBS, KIBS},
                 {"242 MB", 242 * MIBS, MIBS}};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        const double reach = sizes[i].last_digit > 1 ? 0.99 * sizes[i].last_digit : 0;
        cr_assert(contains(sizes[i].text, " ")
                      ? parses(&macos_footprint, 7,
                               format("a [7]: 64-bit\n  phys_footprint: %s\n", sizes[i].text))
                      : parses(&macos_vmmap, 7,
                               format("Process: a [7]\nPhysical footprint:  %s\n", sizes[i].text)));
        EXPECT_RANGE(MEMORY_FOOTPRINT, sizes[i].bytes - reach, sizes[i].bytes + reach,
                     0.02 * sizes[i].last_digit);
    }
    cr_expect(!parses(&macos_vmmap, 7, "Process: a [7]\nPhysical footprint: 1,7G\n"));
    cr_expect(!parses(&macos_vmmap, 7,
                      "Process: a7 [8]\nParent Process: b [7]\nPhysical footprint: 1.7G\n"));
}

static const char *capture(const char *name)
{
    const char *const text = read_text(format("../shared/captures/%s.txt", name));
    if (text == NULL)
        cr_skip_test("needs ../shared/captures");
    return text;
}

Test(macos_captures, vmmap_and_footprint)
{
    static const struct {
        const struct tool *tool;
        const char *name;
        int32_t pid;
        int64_t footprint, peak; /* 0 where there is nothing to find */
    } files[] = {
        {&macos_vmmap, "vmmap-summary-26.5-arm64-head", 39461, 868352, 884736},
        {&macos_vmmap, "vmmap-summary-14.1-arm64", 62913, 1825361101, 1932735283},
        {&macos_vmmap, "vmmap-summary-14.1-arm64", 1},
        {&macos_vmmap, "vmmap-summary-10.14-intel-no-footprint", 81463},
        {&macos_vmmap, "vmmap-fail-gone", 85083},
        {&macos_vmmap, "vmmap-fail-gone-2015", 3751},
        {&macos_vmmap, "vmmap-fail-denied", 1},
        {&macos_footprint, "footprint-bytes-27.2-arm64", 894, 253248616, 314623056},
        {&macos_footprint, "footprint-26.5-arm64", 39461, 868352, 884736},
        {&macos_footprint, "footprint-fail-gone", 39461},
    };
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        const bool found = parses(files[i].tool, files[i].pid, capture(files[i].name));
        cr_assert_eq(found, files[i].footprint != 0, "%s", files[i].name);
        if (found) {
            EXPECT_NUMBER(MEMORY_FOOTPRINT, files[i].footprint);
            EXPECT_NUMBER(MEMORY_FOOTPRINT_PEAK, files[i].peak);
        }
    }
}

Test(macos_captures, top)
{
    cr_assert(parses(&macos_top, 25187, capture("top-l1-10.14-intel")));
    EXPECT_TEXT(PROCESS_NAME, "Brave Browser He");
    EXPECT_NUMBER(MEMORY_FOOTPRINT, 372244480);
    cr_assert(parses(&macos_top, 0, capture("top-l1-10.14-intel")));
    EXPECT_NUMBER(MEMORY_FOOTPRINT, 542113792);
    cr_assert(parses(&macos_top, 99060, capture("top-l1-2026-all-columns")));
    EXPECT_NUMBER(PROCESS_UID, 501);
    EXPECT_NUMBER(CPU_TOTAL, 300000000);
    EXPECT_NUMBER(PROCESS_THREADS, 2);
    EXPECT_NUMBER(IO_MACH_PORTS, 60);
    EXPECT_NUMBER(MEMORY_FOOTPRINT, 4308992);
    EXPECT_NUMBER(SCHED_SWITCHES, 1223);
    EXPECT_NUMBER(MEMORY_MAJOR_FAULTS, 4);
    EXPECT_TEXT(PROCESS_STATE, "sleeping");
    cr_expect(!parses(&macos_top, 1, capture("top-l1-2021-vsize-na")));
}

static bool skip_cell(struct span *row, struct claim *claim)
{
    (void)claim;
    return span_take_word(row).length > 0;
}

/* The captures have other columns than pstat asks for; `keywords` lists those that they have. */
static bool parses_ps_columns(const char *keywords, int32_t pid, const char *output)
{
    struct column columns[16] = {0};
    struct command command = macos_ps.commands[0];
    struct span rest = span_of(keywords);
    for (size_t i = 0; rest.length > 0; i++) {
        const struct span keyword = span_take_word(&rest);
        columns[i].read = skip_cell;
        for (const struct column *known = command.columns; known->read != NULL; known++)
            if (span_is(keyword, known->keyword))
                columns[i] = *known;
    }
    command.columns = columns;
    return parse_with(&command, pid, output);
}

Test(macos_captures, ps)
{
    cr_assert(parses_ps_columns("pid ppid state time rss vsz", 62913, capture("ps-o-14.1-arm64")));
    EXPECT_NUMBER(CPU_TOTAL, 242910000000);
    EXPECT_NUMBER(MEMORY_RSS, 1541029888);
    EXPECT_NUMBER(MEMORY_VIRTUAL, 429385678848);
    cr_assert(
        parses_ps_columns("pid ppid pgid - time vsz rss etime", 3644, capture("ps-o-arm64-etime")));
    EXPECT_NUMBER(PROCESS_ELAPSED, 2629000000000);

    const char *const aux = "- pid - %mem vsz rss - state - time";
    cr_assert(parses_ps_columns(aux, 568, capture("ps-aux-10.11-intel")));
    EXPECT_TEXT(PROCESS_STATE, "uninterruptible");
    EXPECT_NUMBER(CPU_TOTAL, 10580000000);
    cr_assert(parses_ps_columns(aux, 1043, capture("ps-aux-10.14-intel-zombie")));
    EXPECT_NO(MEMORY_RSS);

    const char *const dated = "pid ppid - lstart - rss %mem";
    const char *const locales = capture("ps-o-26-arm64-locales");
    cr_assert(parses_ps_columns(dated, 1, locales));
    EXPECT_NUMBER(PROCESS_STARTED, INT64_C(1785339430000000000));
    cr_expect(!parses_ps_columns(dated, 1, strchr(locales, '\n')));
    cr_expect(!parses_ps_columns("pid ppid - %mem rss", 666, capture("ps-o-ru-comma")));
}
