/* The screen from top to bottom, and the bare line of -o. */
#include <unistd.h>

#include "output/escape.h"
#include "output/format.h"
#include "output/output.h"
#include "units.h"

void print_styled(const struct screen *screen, const char *style, const char *text)
{
    buffer_add(screen->out, screen->color ? style : "");
    buffer_add(screen->out, text);
    buffer_add(screen->out, screen->color ? "\033[0m" : "");
}

void print_reason(struct buffer *out, enum state reason)
{
    buffer_add(out, "n/a (");
    if (reason == DENIED)
        buffer_add(out, geteuid() == 0 ? "permission denied" : "permission denied; try sudo");
    else
        buffer_add(out, reason_name(reason));
    buffer_add(out, ")");
}

void print_wrapped(const struct screen *screen, struct span text, size_t column, size_t indent,
                   size_t most_lines)
{
    static const char cut_mark[] = "...";
    for (size_t line = 1;; line++, column = indent) {
        const size_t room = screen->columns - column;
        size_t length = bytes_in_width(text, room);
        if (length == text.length || line == most_lines) {
            const bool cut = length < text.length;
            buffer_append(screen->out, text.at,
                          cut ? bytes_in_width(text, room - strlen(cut_mark)) : length);
            buffer_add(screen->out, cut ? cut_mark : "");
            return;
        }
        size_t space = length;
        while (space > length / 3 && text.at[space] != ' ')
            space--;
        const bool at_space = text.at[space] == ' ';
        length = at_space ? space : length;
        buffer_append(screen->out, text.at, length);
        buffer_add(screen->out, "\n");
        buffer_repeat(screen->out, ' ', indent);
        text = span_after(text, length + at_space);
    }
}

static void print_headline(const struct screen *screen, const struct value *values)
{
    struct buffer line = {0};
    format_value(&line, UNIT_TEXT, values[PROCESS_NAME]);
    const size_t name_width = text_width(buffer_span(&line));
    print_styled(screen, BOLD, buffer_text(&line));
    line.length = 0;

    format_pattern(&line, "  pid {}", UNIT_NUMBER, values[PROCESS_PID]);
    if (is_present(values[PROCESS_USER]))
        format_pattern(&line, "  user {}", UNIT_TEXT, values[PROCESS_USER]);
    else if (is_present(values[PROCESS_UID]))
        format_pattern(&line, "  uid {}", UNIT_NUMBER, values[PROCESS_UID]);
    format_pattern(&line, is_present(values[PROCESS_STATE]) ? "  {}" : "  state n/a ({})",
                   UNIT_TEXT, values[PROCESS_STATE]);
    if (is_present(values[PROCESS_WAITS_ON])) {
        /* A futex's address matters only beside those of the other threads. */
        const char *const wait = values[PROCESS_WAITS_ON].text;
        buffer_add(&line, " in ");
        escape_text(&line, span_starts(span_of(wait), "futex 0x") ? "futex" : wait);
    }
    if (is_present(values[PROCESS_ELAPSED])) {
        buffer_add(&line, "  up ");
        format_duration(&line, values[PROCESS_ELAPSED].integer);
    }
    print_wrapped(screen, buffer_span(&line), name_width % screen->columns, 2, SIZE_MAX);
    buffer_add(screen->out, "\n");
    buffer_free(&line);
}

static void print_change_note(struct buffer *out, const struct change *change)
{
    if (change->state != PRESENT) {
        buffer_add(out, "No changes to show: ");
        buffer_add(out, change->why_absent);
        buffer_add(out, ".\n");
        return;
    }
    buffer_add(out, "\"now\" and the changes in brackets cover the last ");
    if (change->nanoseconds < SECOND)
        format_value(out, UNIT_SECONDS, integer_value(change->nanoseconds));
    else
        format_duration(out, change->nanoseconds);
    buffer_add(out, ".\n");
}

static void print_findings(const struct screen *screen, const struct table *findings)
{
    struct buffer line = {0};
    EACH_ROW (row, findings) {
        print_styled(screen, ALARM, "! ");
        line.length = 0;
        format_value(&line, UNIT_TEXT, row[FINDING_MESSAGE]);
        print_wrapped(screen, buffer_span(&line), 2, 2, SIZE_MAX);
        /* On a line of its own, and never broken, so that it can be copied. */
        if (is_present(row[FINDING_NEXT]))
            format_pattern(screen->out, "\n  Next: {}", UNIT_TEXT, row[FINDING_NEXT]);
        buffer_add(screen->out, "\n");
    }
    buffer_add(screen->out, findings->count > 0 ? "\n" : "");
    buffer_free(&line);
}

void print_text(const struct screen *screen, const struct options *options,
                const struct report *report)
{
    print_headline(screen, report->now->values);
    if (report->change != NULL)
        print_change_note(screen->out, report->change);
    buffer_add(screen->out, "\n");
    print_findings(screen, &report->now->tables[TABLE_FINDINGS]);
    if (report->comparison != NULL && !options->all)
        screen->out->length--;
    else
        print_fields(screen, options, report);
    print_tables(screen, options, report);
    if (report->comparison != NULL)
        print_comparison(screen, report->comparison);
}

void print_bare(const struct screen *screen, const struct options *options,
                const struct report *report)
{
    for (size_t i = 0; i < options->column_count; i++) {
        const struct output_column column = options->columns[i];
        buffer_append(screen->out, "\t", i > 0);
        if (!column.of_change)
            format_bare(screen->out, fields[column.field].unit, report->now->values[column.field]);
        else if (column.field != NO_FIELD)
            format_bare(screen->out, fields[column.field].unit,
                        report->change->values[column.field]);
        else
            format_bare(screen->out, UNIT_SECONDS,
                        (struct value){report->change->state, {report->change->nanoseconds}});
    }
    buffer_add(screen->out, "\n");
    print_tables(screen, options, report);
    if (report->comparison != NULL)
        print_comparison(screen, report->comparison);
}
