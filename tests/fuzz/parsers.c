/* The targets that need no files: each hands its input straight to one kind of parser. */
#include <jansson.h>

#include "compare/judge.h"
#include "fuzz/fuzz.h"
#include "os/darwin/procargs.h"
#include "os/linux/sockets.h"
#include "output/escape.h"
#include "output/output.h"
#include "support/terminal.h"
#include "units.h"

enum { PID = 7, INODES = 4 };

static void search_sockets(const struct socket_list *list, struct span input, bool is_reply)
{
    struct snapshot snapshot = {0};
    struct socket_search search = {.snapshot = &snapshot,
                                   .list = list,
                                   .rows.arena = &snapshot.arena,
                                   .paths.arena = &snapshot.arena,
                                   .missing = INODES};
    for (int64_t inode = 1; inode <= INODES; inode++) {
        struct value *const row = table_add_row(&snapshot, TABLE_FDS);
        row[FD_KIND] = text_value("socket");
        *index_slot(&search.rows, integer_key(&inode)) = row;
    }
    if (is_reply)
        visit_diag_reply(&search, input);
    for (struct span line; !is_reply && span_take_line(&input, &line);)
        visit_socket_line(&search, line);
    size_t missing = 0;
    EACH_ROW (row, &snapshot.tables[TABLE_FDS]) {
        check_values(layouts[TABLE_FDS].columns, row, FD_COLUMNS);
        missing += is_text(row[FD_KIND], "socket");
    }
    REQUIRE(missing == search.missing);
    snapshot_clear(&snapshot);
}

void fuzz_sockets(struct span input)
{
    static const struct socket_list lists[] = {
        {PROTOCOL_UNIX}, {PROTOCOL_UDP}, {PROTOCOL_TCP}, {PROTOCOL_TCP, .version_6 = true}};
    for (size_t i = 0; i < 2 * COUNT_OF(lists); i++)
        search_sockets(&lists[i / 2], input, i % 2);
}

void fuzz_procargs(struct span input)
{
    struct snapshot snapshot = {0};
    for (int is_64_bit = 0; is_64_bit <= 1; is_64_bit++) {
        const struct value arguments = parse_procargs(&snapshot, input, is_64_bit);
        check_values(&fields[PROCESS_ARGS], &arguments, 1);
        if (!is_present(arguments))
            continue;
        /* Any more would be the environment. */
        int32_t argc = 0;
        memcpy(&argc, input.at, sizeof argc);
        REQUIRE(argc >= 0 && arguments.list->count <= (size_t)argc);
    }
    snapshot_clear(&snapshot);
}

static void invent_reading(struct snapshot *reading, int64_t amount)
{
    EACH_FIELD (id) {
        const enum unit unit = fields[id].unit;
        reading->values[id] = unit == UNIT_LIST   ? absent(NONE)
                              : unit == UNIT_TEXT ? text_value(STATE_SLEEPING)
                              : holds_real(unit)  ? real_value((double)amount)
                                                  : integer_value(amount);
    }
}

static void judge_claims(const char *tool, const struct claims *claims)
{
    static struct snapshot before, after;
    static const struct options options;
    invent_reading(&before, PID);
    invent_reading(&after, MIB);
    struct verdict_row rows[MOST_CLAIMS];
    struct comparison comparison = {.tools = {{tool, tool, "ok", .rows = rows}}, .tool_count = 1};
    for (size_t i = 0, *count = &comparison.tools[0].row_count; i < claims->count; i++)
        *count += judge(&claims->items[i], &before, &after, &rows[*count]);

    struct buffer out = {0};
    print_json(&out, &options, &(struct report){&after, .comparison = &comparison});
    check_output(buffer_span(&out), true);
    out.length = 0;
    print_comparison(&(struct screen){&out, 80, false}, &comparison);
    check_output(buffer_span(&out), false);
    buffer_free(&out);
}

void fuzz_peers(struct span input)
{
    static const struct tool *const tools[] = {
#define TOOL(id) &(id),
#include "compare/tools.def"
    };
    struct arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(tools) * MOST_COMMANDS; i++) {
        const struct tool *const tool = tools[i / MOST_COMMANDS];
        const struct command *const command = &tool->commands[i % MOST_COMMANDS];
        struct claims claims = {.arena = &arena, .pid = PID};
        if (command->arguments != NULL && command->parse(command, input, &claims))
            judge_claims(tool->name, &claims);
    }
    arena_free(&arena);
}

void fuzz_escape(struct span input)
{
    struct arena arena = {0};
    const char *const text = arena_copy(&arena, input.at, input.length);
    struct buffer escaped = {0};
    struct buffer out = {0};
    escape_text(&escaped, text);
    const size_t width = text_width(buffer_span(&escaped));
    REQUIRE(is_harmless(escaped.bytes, escaped.length, ""));
    const struct span half = {escaped.bytes, bytes_in_width(buffer_span(&escaped), width / 2)};
    REQUIRE(text_width(half) <= width / 2 && is_harmless(half.at, half.length, ""));

    /* jansson takes only UTF-8. */
    json_t *const original = json_string(text);
    json_t *const mended = json_string(valid_utf8(text, &out));
    REQUIRE(mended != NULL && (original == NULL || json_equal(original, mended)));
    json_decref(original);
    json_decref(mended);

    enum { COLUMNS = 80, INDENT = 14 };
    out.length = 0;
    print_wrapped(&(struct screen){&out, COLUMNS, false}, buffer_span(&escaped), INDENT, INDENT,
                  1 + input.length % 4);
    for (struct span rest = buffer_span(&out), line; span_take_line(&rest, &line);)
        REQUIRE(is_harmless(line.at, line.length, "") && text_width(line) <= COLUMNS);
    buffer_free(&out);
    buffer_free(&escaped);
    arena_free(&arena);
}
