/* Finding a process's row in a tool's output, and its cells in the row. */
#include "compare/tool.h"

struct claim *find_claim(struct claims *claims, enum field_id field)
{
    for (size_t i = 0; i < claims->count; i++)
        if (claims->items[i].field == field)
            return &claims->items[i];
    return NULL;
}

void drop_claim(struct claims *claims, enum field_id field)
{
    struct claim *const claim = find_claim(claims, field);
    if (claim != NULL)
        *claim = claims->items[--claims->count];
}

bool add_claim(struct claims *claims, enum field_id field, cell_reader *read, struct span *cell)
{
    struct claim claim = {.field = field, .arena = claims->arena};
    if (!read(cell, &claim))
        return false;
    if (is_present(claim.theirs) && claims->count < MOST_CLAIMS &&
        find_claim(claims, field) == NULL)
        claims->items[claims->count++] = claim;
    return true;
}

static bool is_about_pid(struct claims *claims)
{
    const struct claim *const pid = find_claim(claims, PROCESS_PID);
    return pid != NULL && pid->theirs.integer == claims->pid;
}

bool parse_bare_row(const struct command *command, struct span output, struct claims *claims)
{
    for (struct span row; span_take_line(&output, &row);) {
        const struct column *column = command->columns;
        claims->count = 0;
        while (column->read != NULL && add_claim(claims, column->field, column->read, &row))
            column++;
        if (column->read == NULL && is_about_pid(claims))
            return true;
    }
    return false;
}

static const struct column *column_with_header(const struct column *columns, struct span header)
{
    for (; columns->read != NULL; columns++)
        if (span_is(header, columns->header))
            return columns;
    return NULL;
}

static bool parse_row(const struct column *columns, struct span headers, struct span row,
                      struct claims *claims)
{
    const char *const header_start = headers.at;
    const char *const row_start = row.at;
    claims->count = 0;
    for (struct span header; (header = span_take_word(&headers)).length > 0;) {
        const struct column *const column = column_with_header(columns, header);
        if (column == NULL) {
            span_take_word(&row);
            continue;
        }
        /* A name may hold spaces, so it runs to where the next header starts. */
        struct span cell = row;
        const struct span next = span_word(headers, 0);
        const bool bounded = column->field == PROCESS_NAME && next.length > 0;
        const ptrdiff_t room = (next.at - header_start) - (row.at - row_start);
        if (bounded && room >= 0 && (size_t)room < row.length)
            cell.length = (size_t)room;
        if (!add_claim(claims, column->field, column->read, &cell))
            return false;
        row = span_after(row, (size_t)(cell.at - row.at));
    }
    return is_about_pid(claims);
}

static bool is_header(struct span line)
{
    for (struct span word; (word = span_take_word(&line)).length > 0;)
        if (span_is(word, "PID"))
            return true;
    return false;
}

bool parse_table(const struct command *command, struct span output, struct claims *claims)
{
    enum { LONGEST_HEADER = 4096 };
    struct span headers = {0};
    for (struct span line; span_take_line(&output, &line);) {
        if (headers.length > 0 && line.length > 0 &&
            parse_row(command->columns, headers, line, claims))
            return true;
        if (headers.length == 0 && line.length <= LONGEST_HEADER && is_header(line))
            headers = line;
    }
    return false;
}
