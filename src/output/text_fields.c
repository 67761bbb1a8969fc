/* The sections of the screen. Which line a field stands on follows from its declaration. */
#include "os/os.h"
#include "output/escape.h"
#include "output/format.h"
#include "output/output.h"
#include "units.h"

enum { VALUE_COLUMN = 14, ASIDE_COLUMN = 25, MOST_LINES_WITH_ALL = 24, USUAL_SCREEN_BYTES = 1800 };

struct page {
    const struct screen *screen;
    const struct options *options;
    const struct report *report;
    /* A section's title, and a line's label, are printed with the first thing under them. */
    const char *title;
    const struct field *line;
    bool line_open, has_aside;
    size_t column;
    struct buffer piece;
};

static const char *title_of(const struct field *field)
{
    const struct {
        const char *section, *title;
    } titles[] = {
        {"process.", "Process"},
        {"cpu.", "CPU"},
        {"sched.", "CPU"},
        {"memory.", "Memory"},
        {"io.", os_system == SYSTEM_LINUX ? "I/O, with reaped children" : "I/O"},
        {"files.", "Files and limits"},
        {"limits.", "Files and limits"},
        {"cgroup.", "Files and limits"},
        {"host.", "Host"},
    };
    for (size_t i = 0; i < COUNT_OF(titles); i++)
        if (field->key[0] == titles[i].section[0] &&
            span_starts(span_of(field->key), titles[i].section))
            return titles[i].title;
    return "Other";
}

static void end_line(struct page *page)
{
    buffer_add(page->screen->out, page->line_open ? "\n" : "");
    page->line_open = page->has_aside = false;
}

static void open_line(struct page *page)
{
    struct buffer *const out = page->screen->out;
    const char *const title = title_of(page->line);
    if (title != page->title && strcmp(title, page->title) != 0) {
        print_styled(page->screen, BOLD, page->title = title);
        buffer_add(out, "\n");
    }
    const size_t width = 2 + strlen(page->line->label);
    page->column = width < VALUE_COLUMN ? VALUE_COLUMN : width + 1;
    buffer_add(out, "  ");
    buffer_add(out, page->line->label);
    buffer_repeat(out, ' ', page->column - width);
    page->line_open = true;
}

/* Amounts are shown as rates, and times and levels as differences. */
static void add_change(struct page *page, enum field_id id)
{
    const struct change *const change = page->report->change;
    const struct field *const field = &fields[id];
    if (change == NULL || holds_real(field->unit) || !is_set(field->unit, change->values[id]))
        return;
    struct value amount = change->values[id];
    const double rate = (double)amount.integer * SECOND / (double)change->nanoseconds;
    const bool as_rate = field->kind == COUNTER && field->unit != UNIT_SECONDS && rate >= 1;
    if (as_rate)
        amount.integer = nearest_integer(rate);
    buffer_add(&page->piece, amount.integer > 0 ? " (+" : " (");
    format_value(&page->piece, field->unit, amount);
    buffer_add(&page->piece, as_rate ? "/s)" : ")");
}

static bool is_worth_showing(const struct page *page, enum field_id id)
{
    const struct field *const field = &fields[id];
    const struct value *const values = page->report->now->values;
    const struct value value = values[id];
    if (!page->options->shown[id] || (!page->options->all && !(field->flags & SCREEN)))
        return false;
    if (field->unless_same_as != NO_FIELD &&
        values_equal(field->unit, value, values[field->unless_same_as]))
        return false;
    if (field->unit == UNIT_BOOLEAN)
        return is_set(field->unit, value);
    if (field->flags & IF_SET)
        return is_set(field->unit, value) ||
               (page->options->all && field->label != NULL &&
                (value.state == UNLIMITED || is_unreadable(value.state) ||
                 (is_present(value) && field->unit != UNIT_LIST)));
    if (field->aside != NULL)
        return is_present(value);
    return is_present(value) || value.state == UNLIMITED || is_unreadable(value.state) ||
           is_present(values[field->usage]) || is_unreadable(values[field->usage].state);
}

static void describe(struct page *page, enum field_id id)
{
    const struct field *const field = &fields[id];
    const struct value value = page->report->now->values[id];
    const struct value usage = page->report->now->values[field->usage];
    struct buffer *const piece = &page->piece;
    if (is_present(usage)) {
        format_value(piece, field->unit, usage);
        add_change(page, field->usage);
        if (is_present(value))
            format_pattern(piece, " of {}", field->unit, value);
        else if (value.state == UNLIMITED)
            buffer_add(piece, ", no limit");
    } else if (is_unreadable(usage.state)) {
        print_reason(piece, usage.state);
        if (is_present(value))
            format_pattern(piece, ", limit {}", field->unit, value);
    } else if (is_present(value)) {
        format_pattern(piece, field->usage != NO_FIELD ? "limit {}" : "{}", field->unit, value);
        add_change(page, id);
    } else if (value.state == UNLIMITED) {
        buffer_add(piece, "no limit");
    } else {
        print_reason(piece, value.state);
    }
}

/* The end of a path says more than its start. */
static struct span cut_from_start(struct buffer *out, struct span text, size_t room)
{
    const size_t width = text_width(text);
    if (width <= room)
        return text;
    buffer_add(out, "...");
    return span_after(text, bytes_in_width(text, width - room + strlen("...") + 1));
}

static void print_head(struct page *page, enum field_id id)
{
    struct buffer *const out = page->screen->out;
    describe(page, id);
    open_line(page);
    const size_t line_start = out->length - page->column;
    struct span text = buffer_span(&page->piece);
    const size_t lines = page->options->all ? MOST_LINES_WITH_ALL : id == PROCESS_ARGS ? 2 : 1;
    if (lines == 1 && fields[id].unit == UNIT_TEXT)
        text = cut_from_start(out, text, page->screen->columns - page->column);
    print_wrapped(page->screen, text, out->length - line_start, VALUE_COLUMN, lines);

    size_t start = out->length;
    while (start > line_start && out->bytes[start - 1] != '\n')
        start--;
    page->column = text_width(span_after(buffer_span(out), start));
}

static void print_aside(struct page *page, enum field_id id)
{
    struct buffer *const out = page->screen->out;
    format_pattern(&page->piece, fields[id].aside, fields[id].unit, page->report->now->values[id]);
    add_change(page, id);
    if (!page->line_open) { /* the value that it stands beside does not apply */
        open_line(page);
        buffer_add(out, "-");
        page->column++;
    }
    struct span text = buffer_span(&page->piece);
    const size_t width = text_width(text);
    size_t gap = page->has_aside ? 1 : 2;
    if (!page->has_aside && page->column + gap < ASIDE_COLUMN)
        gap = ASIDE_COLUMN - page->column;
    buffer_add(out, page->has_aside ? "," : "");
    page->column += page->has_aside;
    if (page->column > ASIDE_COLUMN && page->column + gap + width >= page->screen->columns) {
        buffer_add(out, "\n");
        page->column = 0;
        gap = ASIDE_COLUMN;
    }
    buffer_repeat(out, ' ', gap);
    text = cut_from_start(out, text, page->screen->columns - ASIDE_COLUMN - 1);
    buffer_append(out, text.at, text.length);
    page->column += gap + width;
    page->has_aside = true;
}

void print_fields(const struct screen *screen, const struct options *options,
                  const struct report *report)
{
    struct page page = {.screen = screen, .options = options, .report = report, .title = ""};
    buffer_reserve(screen->out, USUAL_SCREEN_BYTES);
    EACH_FIELD (id) {
        const struct field *const field = &fields[id];
        if (field->label != NULL) {
            end_line(&page);
            page.line = field;
        }
        page.piece.length = 0;
        if (field->label != NULL && is_worth_showing(&page, id))
            print_head(&page, id);
        else if (field->aside != NULL && page.line != NULL && is_worth_showing(&page, id))
            print_aside(&page, id);
    }
    end_line(&page);
    buffer_free(&page.piece);
}
