#include "findings/rule.h"

#include "output/escape.h"
#include "output/format.h"
#include "units.h"

enum other_reading { EARLIER, SECOND_LOOK, OTHER_READINGS };

const struct table *table_of(const struct inquiry *inquiry, enum table_id id)
{
    return &inquiry->report->now->tables[id];
}

static void **slot_of(struct inquiry *inquiry, enum other_reading reading, enum table_id id,
                      const struct value *row)
{
    const int64_t key[] = {reading, id, integer_or(row[0], -1)};
    return index_slot(&inquiry->other_rows, (struct span){(const char *)key, sizeof key});
}

static const struct value *other_row(struct inquiry *inquiry, enum other_reading reading,
                                     enum table_id id, const struct value *row)
{
    const struct snapshot *const others[OTHER_READINGS] = {
        inquiry->changes != NULL ? inquiry->report->earlier : NULL, inquiry->second_look};
    for (enum other_reading i = 0; i < OTHER_READINGS && !inquiry->indexed[id]; i++)
        if (others[i] != NULL)
            EACH_ROW (other, &others[i]->tables[id])
                *slot_of(inquiry, i, id, other) = other;
    inquiry->indexed[id] = true;
    return *slot_of(inquiry, reading, id, row);
}

const struct value *earlier_row(struct inquiry *inquiry, enum table_id id, const struct value *row)
{
    return other_row(inquiry, EARLIER, id, row);
}

bool persists(struct inquiry *inquiry, enum table_id id, const struct value *row, size_t column,
              size_t other_column)
{
    const struct field *const columns = layouts[id].columns;
    for (enum other_reading reading = 0; reading < OTHER_READINGS; reading++) {
        const struct value *const other = other_row(inquiry, reading, id, row);
        if (other != NULL && values_equal(columns[column].unit, row[column], other[column]) &&
            values_equal(columns[other_column].unit, row[other_column], other[other_column]))
            return true;
    }
    inquiry->wants_second_look = true;
    return false;
}

bool is_held(struct inquiry *inquiry, const struct value *thread)
{
    return persists(inquiry, TABLE_THREADS, thread, THREAD_STATE, THREAD_CPU);
}

double rate_of(const struct inquiry *inquiry, enum field_id id)
{
    if (inquiry->changes == NULL)
        return 0;
    return (double)integer_or(inquiry->changes[id], 0) * SECOND /
           (double)inquiry->report->change->nanoseconds;
}

void say_words(struct inquiry *inquiry, const char *words)
{
    buffer_add(&inquiry->message, words);
}

void say(struct inquiry *inquiry, const char *pattern, enum unit unit, struct value value)
{
    if (!is_present(value))
        return;
    if (unit != UNIT_TEXT) {
        format_pattern(&inquiry->message, pattern, unit, value);
        return;
    }
    /* Text stays as it is here; each output escapes the whole message in its own way. */
    struct span rest = span_of(pattern);
    const struct span before = span_take_until(&rest, '{');
    buffer_append(&inquiry->message, before.at, before.length);
    say_words(inquiry, value.text);
    say_words(inquiry, rest.at + 1);
}

void say_field(struct inquiry *inquiry, const char *pattern, enum field_id id)
{
    say(inquiry, pattern, fields[id].unit, inquiry->values[id]);
}

void say_who(struct inquiry *inquiry, struct value name, struct value id)
{
    say(inquiry, "{} ", UNIT_TEXT, name);
    say(inquiry, "[{}]", UNIT_NUMBER, id);
}

void say_thread(struct inquiry *inquiry, const struct value *thread)
{
    say_words(inquiry, "thread ");
    say_who(inquiry, thread[THREAD_NAME], thread[THREAD_TID]);
}

bool say_item(struct inquiry *inquiry, size_t count)
{
    say_words(inquiry, count > 0 && count < MOST_NAMED ? "; " : "");
    return count < MOST_NAMED;
}

void say_rest(struct inquiry *inquiry, size_t count)
{
    if (count > MOST_NAMED)
        say(inquiry, "; and {} more", UNIT_NUMBER, unsigned_value(count - MOST_NAMED));
    say_words(inquiry, ".");
}

bool suggest_pstat_on(struct inquiry *inquiry, const char *options, struct value pid)
{
    if (!is_positive(pid))
        return true;
    buffer_add(&inquiry->next, "pstat ");
    if (inquiry->procfs != NULL) {
        buffer_add(&inquiry->next, "--procfs ");
        quote_for_shell(&inquiry->next, inquiry->procfs);
        buffer_add(&inquiry->next, " ");
    }
    buffer_printf(&inquiry->next, "%s %lld", options, (long long)pid.integer);
    return true;
}

bool suggest_pstat(struct inquiry *inquiry, const char *options)
{
    return suggest_pstat_on(inquiry, options, inquiry->values[PROCESS_PID]);
}

bool suggest_tool(struct inquiry *inquiry, const char *pattern)
{
    /* Another tool would take the PID for one of this namespace. */
    if (inquiry->procfs != NULL)
        return suggest_pstat(inquiry, "--threads -i 1");
    format_pattern(&inquiry->next, pattern, UNIT_NUMBER, inquiry->values[PROCESS_PID]);
    return true;
}
