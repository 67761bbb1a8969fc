/* --json. Tables are written row by row, so that memory does not grow with them a second time. */
#include "output/json_value.h"
#include "output/output.h"
#include "output/sink.h"
#include "work.h"

enum { ROWS_PER_CHUNK = 64, CHUNKS_PER_ROUND = 64 };

struct rows_job {
    const struct table_layout *layout;
    const struct table *table;
    bool with_change;
    size_t first_row;
    struct buffer chunks[CHUNKS_PER_ROUND];
};

static void put(json_t *object, const char *key, json_t *value)
{
    json_object_set_new_nocheck(object, key, value);
}

static void put_reason(json_t *reasons, const char *key, enum state state)
{
    put(reasons, key, json_string_nocheck(reason_name(state)));
}

static bool is_printed(const struct field *column, bool with_change)
{
    return !(column->flags & INTERNAL) && (with_change || !(column->flags & NEEDS_CHANGE));
}

/* One object serves all the rows: only its values are replaced. */
static void add_row(struct buffer *out, const struct rows_job *job, json_t *object,
                    const struct value *row)
{
    json_t *reasons = NULL;
    void *member = json_object_iter(object);
    for (size_t i = 0; i < job->layout->column_count; i++) {
        const struct field *const column = &job->layout->columns[i];
        if (!is_printed(column, job->with_change))
            continue;
        json_t *const value = json_of_value(column->unit, row[i]);
        if (member == NULL) {
            put(object, column->key, value);
        } else {
            json_object_iter_set_new(object, member, value);
            member = json_object_iter_next(object, member);
        }
        if (is_unreadable(row[i].state) || row[i].state == UNSUPPORTED)
            put_reason(reasons != NULL ? reasons : (reasons = json_object()), column->key,
                       row[i].state);
    }
    if (reasons != NULL)
        put(object, "absent", reasons);
    json_append(out, object, JSON_COMPACT);
    if (reasons != NULL)
        json_object_del(object, "absent");
}

static void add_chunk(void *context, size_t chunk)
{
    struct rows_job *const job = context;
    struct buffer out = job->chunks[chunk];
    json_t *const object = json_object();
    const size_t first = job->first_row + chunk * ROWS_PER_CHUNK;
    for (size_t i = first; i < first + ROWS_PER_CHUNK && i < job->table->count; i++) {
        buffer_append(&out, ",", i > 0);
        add_row(&out, job, object, job->table->rows[i]);
    }
    json_decref(object);
    job->chunks[chunk] = out;
}

static void add_table(struct buffer *out, enum table_id id, const struct table *table,
                      bool with_change)
{
    if (table->state != PRESENT) {
        buffer_add(out, "null");
        return;
    }
    struct rows_job job = {.layout = &layouts[id], .table = table, .with_change = with_change};
    buffer_add(out, job.layout->is_total ? "" : "[");
    while (job.first_row < table->count) {
        const size_t left = (table->count - job.first_row + ROWS_PER_CHUNK - 1) / ROWS_PER_CHUNK;
        const size_t chunks = left < CHUNKS_PER_ROUND ? left : CHUNKS_PER_ROUND;
        work_run(&(struct work){.count = chunks,
                                .items_per_thread = 2,
                                .may_run_in_place = true,
                                .context = &job,
                                .run = add_chunk});
        for (size_t i = 0; i < chunks; i++) {
            buffer_append(out, job.chunks[i].bytes, job.chunks[i].length);
            job.chunks[i].length = 0;
            sink_flush_if_full(out);
        }
        job.first_row += chunks * ROWS_PER_CHUNK;
    }
    buffer_add(out, job.layout->is_total ? "" : "]");
    for (size_t i = 0; i < CHUNKS_PER_ROUND; i++)
        buffer_free(&job.chunks[i]);
}

static void add_key(struct buffer *out, const char *key)
{
    buffer_add(out, ",\"");
    buffer_add(out, key);
    buffer_add(out, "\":");
}

/* Writes the members without the braces, and frees the object. */
static void add_members(struct buffer *out, json_t *object)
{
    json_append(out, object, JSON_COMPACT | JSON_EMBED);
    json_decref(object);
}

static void put_sections(json_t *object, json_t *reasons, const char *prefix,
                         const struct value *values, const bool *shown)
{
    struct buffer key = {0};
    EACH_FIELD (id) {
        const struct field *const field = &fields[id];
        if (!shown[id] || values[id].state == UNREAD)
            continue;
        put(json_child(object, field_section(field)), field_name(field),
            json_of_value(field->unit, values[id]));
        if (is_present(values[id]))
            continue;
        key.length = 0;
        buffer_add(&key, prefix);
        buffer_add(&key, field->key);
        put_reason(reasons, buffer_text(&key), values[id].state);
    }
    buffer_free(&key);
}

static json_t *text_or_null(const char *text)
{
    return json_of_value(UNIT_TEXT, text != NULL ? text_value(text) : absent(NONE));
}

static json_t *json_of_comparison(const struct comparison *comparison)
{
    json_t *const tools = json_array();
    json_t *const rows = json_array();
    for (size_t i = 0; i < comparison->tool_count; i++) {
        const struct tool_result *const tool = &comparison->tools[i];
        json_array_append_new(tools, json_pack("{ss ss ss so}", "name", tool->name, "command",
                                               tool->command, "status", tool->status, "note",
                                               text_or_null(tool->note)));
        for (const struct verdict_row *row = tool->rows; row < tool->rows + tool->row_count;
             row++) {
            const enum unit unit = fields[row->field].unit;
            json_array_append_new(
                rows, json_pack("{ss ss so so so ss so}", "field", fields[row->field].key, "tool",
                                tool->name, "before", json_of_value(unit, row->before), "after",
                                json_of_value(unit, row->after), "theirs",
                                json_of_value(unit, row->theirs), "verdict",
                                verdict_name(row->verdict), "note", text_or_null(row->note)));
        }
    }
    return json_pack("{so so}", "tools", tools, "rows", rows);
}

static void add_change(struct buffer *out, const struct options *options,
                       const struct change *change, json_t *members)
{
    add_key(out, "change");
    if (members == NULL) {
        buffer_add(out, "null");
        return;
    }
    buffer_add(out, "{");
    add_members(out, members);
    EACH_TABLE (id) {
        if (!options->tables[id] || change->added[id].state != PRESENT)
            continue;
        add_key(out, layouts[id].key);
        buffer_add(out, "{\"added\":");
        add_table(out, id, &change->added[id], true);
        add_key(out, "removed");
        add_table(out, id, &change->removed[id], true);
        buffer_add(out, "}");
    }
    buffer_add(out, "}");
}

void print_json(struct buffer *out, const struct options *options, const struct report *report)
{
    const struct snapshot *const now = report->now;
    const struct change *const change = report->change;
    json_t *const top = json_object();
    json_t *const reasons = json_object();
    put(top, "schema", json_integer(SCHEMA_VERSION));
    put(top, "taken_at", json_of_value(UNIT_TIME, integer_value(now->taken_at)));
    put_sections(top, reasons, "", now->values, options->shown);

    json_t *changes = NULL;
    if (change != NULL && change->state == PRESENT) {
        changes = json_object();
        put(changes, "seconds", json_of_value(UNIT_SECONDS, integer_value(change->nanoseconds)));
        put_sections(changes, reasons, "change.", change->values, options->shown);
    } else if (change != NULL) {
        put_reason(reasons, "change", change->state);
    }
    EACH_TABLE (id)
        if (options->tables[id] && now->tables[id].state != PRESENT)
            put_reason(reasons, layouts[id].key, now->tables[id].state);
    put(top, "absent", reasons);
    if (report->comparison != NULL)
        put(top, "compare", json_of_comparison(report->comparison));

    buffer_add(out, "{");
    add_members(out, top);
    EACH_TABLE (id) {
        if (!options->tables[id])
            continue;
        add_key(out, layouts[id].key);
        add_table(out, id, &now->tables[id], change != NULL);
    }
    if (change != NULL)
        add_change(out, options, change, changes);
    buffer_add(out, "}\n");
}
