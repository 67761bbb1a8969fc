/* Each print format of the Linux tools: what it must stand for, and what it must not. */
#include "compare/tool.h"
#include "support/run.h"

enum make { PROCPS, TOYBOX, BUSYBOX };

static struct arena arena;
static struct claims claims;

static bool parse(const struct command *command, const char *output)
{
    claims = (struct claims){.arena = &arena, .pid = 42};
    return command->parse(command, span_of(output), &claims);
}

/* A row of procps's ps in which one column prints `cell`. */
static const struct claim *from_ps(enum field_id field, const char *cell)
{
    const struct command *const command = &linux_ps.commands[PROCPS];
    const char *row = "";
    for (const struct column *column = command->columns; column->read != NULL; column++)
        row = format("%s %s", row,
                     column->field == field             ? cell
                     : column->field == PROCESS_STATE   ? "Ssl"
                     : column->field == CPU_TOTAL       ? "00:00:00"
                     : column->field == PROCESS_ELAPSED ? "10-00:00:00"
                     : column->field == PROCESS_STARTED ? "Thu Jan  1 00:00:00 1970"
                                                        : "42");
    cr_assert(parse(command, format("%s\n", row)), "%s", row);
    return find_claim(&claims, field);
}

static const struct claim *from_table(const struct command *command, const char *header,
                                      enum field_id field, const char *cell)
{
    cr_assert(parse(command, format("  PID %s\n  420 %s\n   42 %s\n", header, cell, cell)), "%s",
              cell);
    return find_claim(&claims, field);
}

static const struct claim *from_top(const char *header, enum field_id field, const char *cell)
{
    return from_table(&linux_top.commands[0], header, field, cell);
}

/* A cell, a value that prints as it, and the nearest on either side that cannot. */
struct reading {
    const char *cell;
    double truth, too_low, too_high;
};

static void expect(const struct claim *claim, struct reading reading, double unit)
{
    cr_assert_not_null(claim, "%s", reading.cell);
    cr_expect(claim->low <= reading.truth * unit && reading.truth * unit <= claim->high &&
                  reading.too_low * unit < claim->low && claim->high < reading.too_high * unit,
              "%s stands for %f to %f", reading.cell, claim->low / unit, claim->high / unit);
}

#define EXPECT_ALL(claim, unit, ...) \
    do { \
        const struct reading readings[] = {__VA_ARGS__}; \
        for (size_t i = 0; i < sizeof readings / sizeof *readings; i++) { \
            const char *const cell = readings[i].cell; \
            expect(claim, readings[i], unit); \
        } \
    } while (0)

Test(linux_tools, times_of_ps)
{
    EXPECT_ALL(from_ps(CPU_TOTAL, cell), 1e9, {"00:00:59", 59.99, 58.9, 60.1},
               {"0:59", 59.99, 58.9, 60.1}, {"01:40:00", 6000, 5999.9, 6001.1},
               {"1440:00", 86400, 86399.9, 86401.1}, {"1-00:00:00", 86400, 86399.9, 86401.1},
               {"4-00:59:59", 349199, 349198.9, 349200.1},
               {"15-00:00:00", 1296000, 1295999.9, 1296001.1});
    EXPECT_ALL(from_ps(PROCESS_ELAPSED, cell), 1e9, {"01:03", 63.9, 61, 66},
               {"01:00:03", 3603, 3601, 3606}, {"1-00:00:05", 86405, 86403, 86408});
    EXPECT_ALL(from_ps(PROCESS_STARTED, cell), 1e9,
               {"Sat Jan  2 12:44:35 2027", 1798893876.8, 1798893873, 1798893878});
}

Test(linux_tools, times_of_top_and_toybox)
{
    EXPECT_ALL(from_top("TIME+", CPU_TOTAL, cell), 1e9, {"0:59.99", 60.01, 59.9, 60.1},
               {"100:00.00", 6000, 5999.9, 6000.1}, {"360:59.50", 21659.5, 21659.4, 21659.6},
               {"6,01", 21719, 21659, 21721}, {"24,00", 86400, 86399, 86461},
               {"96,59", 349199, 349139, 349201}, {"4d+1h", 352799, 349199, 352801},
               {"14d+2h", 1216800, 1216799, 1220401}, {"2w+1d", 1382399, 1295999, 1382401});
    EXPECT_ALL(from_table(&linux_ps.commands[TOYBOX], "TIME+", CPU_TOTAL, cell), 1e9,
               {"00:00:59", 59.99, 58.9, 60.1}, {"0:59.99", 59.99, 59.9, 60.1},
               {"1-01:00:00", 90000, 89999, 90002});
}

Test(linux_tools, sizes)
{
    EXPECT_ALL(from_ps(MEMORY_RSS, cell), 1024, {"1301308", 1301308, 1301307, 1301309});
    EXPECT_ALL(from_top("RES", MEMORY_RSS, cell), 1024, {"999996", 999996, 999995, 999997},
               {"976.6m", 1000000, 999980, 1000100}, {"1.0g", 1048576, 990000, 1110000},
               {"1.0t", 1073741824, 1.01e9, 1.14e9}, {"3.4m", 3500, 3420, 3540});
    EXPECT_ALL(from_top("VIRT", MEMORY_VIRTUAL, cell), 1024, {"9003508", 9003508, 9003507, 9003509},
               {"94.4g", 99003508, 98900000, 99050000},
               {"5120.0g", 5368709120, 5368600000, 5368800000});
    EXPECT_ALL(from_table(&linux_ps.commands[BUSYBOX], "VSZ", MEMORY_VIRTUAL, cell), 1024,
               {"3508", 3508, 3507, 3510}, {"17m", 18400, 16384, 18500},
               {"970m", 994000, 992000, 994400}, {"8.5g", 9003508, 8800000, 9030000},
               {"94g", 99003508, 97500000, 99700000}, {"5.0t", 5368709120, 5.3e9, 5.5e9});
}

Test(linux_tools, percentages_ids_and_priorities)
{
    EXPECT_ALL(from_ps(MEMORY_PERCENT, cell), 1, {"5.2", 5.29, 5.19, 5.31});
    EXPECT_ALL(from_top("%MEM", MEMORY_PERCENT, cell), 1, {"5.3", 5.26, 5.24, 5.36});
    EXPECT_ALL(from_ps(CPU_LIFETIME_PERCENT, cell), 1, {"99.9", 99.99, 99.8, 100.1},
               {"150", 150.9, 149.9, 151.1});
    EXPECT_ALL(from_ps(PROCESS_UID, cell), 1, {"-294967296", 4e9, 4e9 - 1, 4e9 + 1});
    EXPECT_ALL(from_ps(SCHED_PRIORITY, cell), 1, {"25", 25, 24, 26}, {"-100", -100, -101, -99});
    EXPECT_ALL(from_top("PR", SCHED_PRIORITY, cell), 1, {"-11", -11, -12, -10},
               {"rt", -100, -102, -99});
    cr_expect_null(from_ps(SCHED_NICE, "-"));
    cr_expect_null(from_ps(PROCESS_TTY, "?"));
    cr_expect_null(from_ps(PROCESS_USER, "54321"));
    cr_expect_str_eq(from_ps(PROCESS_STATE, "t+")->theirs.text, "stopped");
    cr_expect(from_top("USER", PROCESS_USER, "verylon+")->is_prefix);
}

Test(linux_tools, the_columns_of_top_are_found_by_header)
{
    const struct command *const top = &linux_top.commands[0];
    const char *const summary = "top - 12:00:00 up 1:00\nTasks:   1 total\n\n";
    const char *const usual =
        "  PID USER      PR  NI    VIRT    RES    SHR S  %CPU  %MEM     TIME+ COMMAND\n";
    cr_assert(
        parse(top, format("%s%s   42 root 20 0 2920 1668 1560 Z 0.0 0.0 0:00.00 a b <defunct>\n",
                          summary, usual)));
    cr_expect_str_eq(find_claim(&claims, PROCESS_NAME)->theirs.text, "a b");
    cr_expect_not(parse(top, format("%s%s", summary, usual)));

    cr_assert(parse(top, "  PID USER PR NI VIRT  RES %CPU %MEM   TIME+ S COMMAND\n"
                         "   42 root 20  0 3.4m 2.0m  0.0  0.0 0:01.50 R sleep 100\n\n"));
    cr_expect_eq(find_claim(&claims, MEMORY_RSS)->theirs.integer, 2 * MIB);
    cr_expect_str_eq(find_claim(&claims, PROCESS_STATE)->theirs.text, "running");
    cr_expect_null(find_claim(&claims, PROCESS_NAME));
}

Test(linux_tools, the_total_of_pmap_cannot_be_forged_by_a_command_line)
{
    const struct command *const pmap = &linux_pmap.commands[0];
    cr_assert(parse(pmap, "42:   evil\ntotal kB 1 1 1\n"
                          "Address           Kbytes     RSS   Dirty Mode  Mapping\n"
                          "ffffffffff600000       4       0       0 --x--   [ anon ]\n"
                          "---------------- ------- ------- -------\n"
                          "total kB            2920    1668     108\n"));
    cr_expect_eq(find_claim(&claims, MEMORY_VIRTUAL)->theirs.integer, 2920 * KIB);
    cr_expect_eq(find_claim(&claims, MEMORY_VIRTUAL)->excess, 4 * KIB);
    cr_expect_eq(find_claim(&claims, MEMORY_RSS)->theirs.integer, 1668 * KIB);
    cr_expect_not(parse(pmap, "42:   denied\n"));
}
