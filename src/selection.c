#include "selection.h"

#include <ctype.h>

#include "output/escape.h"

enum { LONGEST_KEY = 64, MOST_SUGGESTIONS = 3, MOST_OUTPUT_COLUMNS = 512 };

static size_t edit_distance(struct span typed, const char *known)
{
    size_t row[LONGEST_KEY + 1];
    for (size_t i = 0; i <= typed.length; i++)
        row[i] = i;
    for (; *known != '\0'; known++) {
        size_t diagonal = row[0]++;
        for (size_t i = 1; i <= typed.length; i++) {
            const size_t replaced = diagonal + (tolower((uint8_t)typed.at[i - 1]) != *known);
            const size_t moved = 1 + (row[i] < row[i - 1] ? row[i] : row[i - 1]);
            diagonal = row[i];
            row[i] = replaced < moved ? replaced : moved;
        }
    }
    return row[typed.length];
}

/* People leave off the section or the unit as often as they slip a letter. */
static size_t remoteness(struct span typed, const struct field *field)
{
    char text[LONGEST_KEY + 1];
    span_copy_into(typed, text, sizeof text);
    char stem[LONGEST_KEY + 1];
    struct span name = span_of(strchr(text, '.') != NULL ? field->key : field_name(field));
    const size_t whole = edit_distance(typed, name.at);
    if (!span_take_suffix(&name, "_bytes"))
        span_take_suffix(&name, "_seconds");
    span_copy_into(name, stem, sizeof stem);
    const size_t stemmed = edit_distance(typed, stem);
    const size_t distance = 2 * (whole < stemmed ? whole : stemmed);
    return distance > 3 && strstr(field->key, text) != NULL ? 3 : distance;
}

static const char *option_for_table(struct span section)
{
    EACH_TABLE (id)
        if (layouts[id].key != NULL && id != TABLE_FINDINGS && span_is(section, layouts[id].key))
            return layouts[layouts[id].is_total ? id - 1 : id].key;
    return NULL;
}

static void complain_of_key(struct span typed)
{
    typed.length = typed.length < LONGEST_KEY ? typed.length : LONGEST_KEY;
    struct span rest = typed;
    const char *const table = option_for_table(span_take_until(&rest, '.'));
    if (table != NULL) {
        complain("'%.*s' belongs to a table: use --%s%s", (int)typed.length, typed.at, table,
                 span_is(typed, "threads") ? ", or -o process.threads for their number" : "");
        return;
    }
    size_t scores[FIELD_COUNT] = {SIZE_MAX};
    EACH_FIELD (id)
        scores[id] = remoteness(typed, &fields[id]) + span_is(field_section(&fields[id]), "origin");
    struct buffer nearest = {0};
    for (int i = 0; i < MOST_SUGGESTIONS; i++) {
        enum field_id best = NO_FIELD;
        EACH_FIELD (id)
            best = scores[id] < scores[best] ? id : best;
        buffer_printf(&nearest, "%s%s", i > 0 ? ", " : "", fields[best].key);
        scores[best] = SIZE_MAX;
    }
    complain("unknown field '%.*s'; nearest: %s (see --list-fields)", (int)typed.length, typed.at,
             buffer_text(&nearest));
    buffer_free(&nearest);
}

/* What is there without being named. */
static bool is_included(const struct options *options, const struct field *field)
{
    return (options->all || !(field->flags & COSTLY)) &&
           (wants_change(options) || !(field->flags & NEEDS_CHANGE));
}

static bool add_column(struct options *options, enum field_id id, bool of_change)
{
    if (options->column_count == MOST_OUTPUT_COLUMNS) {
        complain("-o takes at most %d columns", MOST_OUTPUT_COLUMNS);
        return false;
    }
    options->columns[options->column_count++] = (struct output_column){id, of_change};
    options->shown[id] = id != NO_FIELD;
    return true;
}

static bool add_key(struct options *options, struct span typed)
{
    struct span key = typed;
    const bool of_change = span_take_prefix(&key, "change.");
    const size_t before = options->column_count;
    bool needs_change = of_change;
    if (of_change && span_is(key, "seconds") && !add_column(options, NO_FIELD, true))
        return false;
    EACH_FIELD (id) {
        const struct field *const field = &fields[id];
        const bool named = span_is(key, field->key);
        if ((!named && !(span_equal(key, field_section(field)) && is_included(options, field))) ||
            (of_change && !field_can_change(field)))
            continue;
        needs_change |= (field->flags & NEEDS_CHANGE) != 0;
        if (!add_column(options, id, of_change))
            return false;
    }
    if (options->column_count == before) {
        complain_of_key(typed);
        return false;
    }
    if (needs_change && !wants_change(options)) {
        complain("%.*s needs two readings: add --interval or --since", (int)typed.length, typed.at);
        return false;
    }
    return true;
}

static bool add_keys(struct options *options, struct span keys)
{
    options->columns =
        arena_allocate(&options->arena, MOST_OUTPUT_COLUMNS * sizeof *options->columns);
    for (struct span key; (key = span_take_item(&keys)).length > 0;)
        if (!add_key(options, key))
            return false;
    if (options->column_count == 0)
        complain("-o needs a field; see pstat --list-fields");
    return options->column_count > 0;
}

bool select_fields(struct options *options, struct span keys)
{
    if (keys.length > 0 && !add_keys(options, keys))
        return false;
    EACH_FIELD (id) {
        const struct field *const field = &fields[id];
        const bool on_screen = options->all || (field->flags & (SCREEN | HEADLINE));
        if (id <= ORIGIN_UPTIME)
            options->shown[id] |= options->json;
        else if (keys.length == 0)
            options->shown[id] = is_included(options, field) && (options->json || on_screen);
    }
    return true;
}
