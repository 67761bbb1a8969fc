/* A snapshot of each schema that pstat has written must load for good. */
#include "saved.h"
#include "output/format.h"
#include "output/json_value.h"
#include "support/staging.h"

#define SCHEMA_1 "tests/fixtures/snapshot-schema-1.json"

enum { SAVED_PID = 2 };

static json_t *saved_json(void)
{
    json_t *const json = json_load_file(SCHEMA_1, 0, NULL);
    cr_assert_not_null(json, "run from the project's root");
    return json;
}

static void expect_value(const char *key, enum unit unit, struct value value, const json_t *json)
{
    json_t *const again = json_of_value(unit, value);
    cr_assert_neq(value.state, UNREAD, "%s", key);
    cr_assert(json_equal(again, json), "%s became %s", key, json_text(again, 0));
    json_decref(again);
}

static void expect_row(const struct table_layout *layout, const struct value *row, json_t *json)
{
    const char *key;
    json_t *cell;
    json_object_foreach (json, key, cell) {
        const size_t column = column_named(layout, key);
        if (strcmp(key, "absent") == 0)
            continue;
        cr_assert_lt(column, layout->column_count, "%s.%s is no longer known", layout->key, key);
        expect_value(key, layout->columns[column].unit, row[column], cell);
    }
}

Test(saved, schema_1_loads_whole)
{
    struct saved saved;
    struct snapshot now = {.pid = SAVED_PID};
    const struct snapshot *loaded = NULL;
    saved_start(&saved, &now.pid, 1);
    cr_assert(saved_load(&saved, SCHEMA_1), "%s", saved.problem);
    cr_assert_null(saved_find(&saved, &now, &loaded));

    /* What has been found in the snapshot is struck from the file's own object. */
    json_t *const json = saved_json();
    EACH_FIELD (id) {
        const struct span name = field_section(&fields[id]);
        json_t *const section = json_object_getn(json, name.at, name.length);
        const json_t *const member = json_object_get(section, field_name(&fields[id]));
        if (member == NULL)
            continue;
        expect_value(fields[id].key, fields[id].unit, loaded->values[id], member);
        if (json_is_null(member))
            cr_assert_str_eq(reason_name(loaded->values[id].state),
                             reason_at(json, fields[id].key));
        json_object_del(section, field_name(&fields[id]));
        if (json_object_size(section) == 0)
            json_object_deln(json, name.at, name.length);
    }
    EACH_TABLE (id) {
        if (layouts[id].key == NULL)
            continue;
        json_t *const rows = json_object_get(json, layouts[id].key);
        const struct table *const table = &loaded->tables[id];
        cr_assert_eq(table->count, json_is_object(rows) ? 1 : json_array_size(rows));
        for (size_t i = 0; i < table->count; i++)
            expect_row(&layouts[id], table->rows[i],
                       json_is_object(rows) ? rows : json_array_get(rows, i));
        json_object_del(json, layouts[id].key);
    }
    expect_value("taken_at", UNIT_TIME, integer_value(loaded->taken_at), json_at(json, "taken_at"));
    json_object_del(json, "taken_at");
    json_object_del(json, "absent");
    cr_assert_str_eq(json_text(json, 0), "{\"schema\": 1}", "not loaded: %s", json_text(json, 0));
    json_decref(json);
    saved_free(&saved);
}

Test(saved, a_cut_at_any_byte_is_called_a_cut)
{
    const char *const text = "[{\"a\": [true, null, -1.5e+3, \"\\u00e9\\ud83d\\ude00\\n日本}\"]}]";
    for (size_t length = 1; length < strlen(text); length++) {
        struct saved saved;
        saved_start(&saved, NULL, 0);
        cr_assert_not(saved_parse(&saved, (struct span){text, length}));
        cr_assert(contains(saved.problem, "cut off"), "%zu bytes: %s", length, saved.problem);
        saved_free(&saved);
    }
}
