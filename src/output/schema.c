/* --schema: the JSON Schema of --json, made from the declarations. */
#include "output/json_value.h"
#include "output/output.h"

static json_t *schema_of_field(const struct field *field)
{
    static const char *const types[] = {
        [UNIT_NUMBER] = "integer", [UNIT_BYTES] = "integer", [UNIT_SECONDS] = "number",
        [UNIT_TIME] = "string",    [UNIT_TOKEN] = "string",  [UNIT_BOOLEAN] = "boolean",
        [UNIT_PERCENT] = "number", [UNIT_REAL] = "number",   [UNIT_TEXT] = "string",
        [UNIT_LIST] = "array",
    };
    json_t *const schema =
        json_pack("{s[ss] ss}", "type", types[field->unit], "null", "description", field->help);
    if (field->unit == UNIT_LIST)
        json_object_set_new(schema, "items", json_pack("{ss}", "type", "string"));
    if (field->unit == UNIT_TIME)
        json_object_set_new(schema, "format", json_string("date-time"));
    return schema;
}

/* Later releases may add keys, so no object forbids others. */
static json_t *object_schema(json_t *properties)
{
    return json_pack("{ss so}", "type", "object", "properties", properties);
}

static json_t *reference(const char *name)
{
    return json_pack("{ss+}", "$ref", "#/$defs/", name);
}

static json_t *array_of(json_t *items)
{
    return json_pack("{ss so}", "type", "array", "items", items);
}

static json_t *or_null(json_t *schema)
{
    return json_pack("{s[o{ss}]}", "anyOf", schema, "type", "null");
}

static json_t *schema_of_row(const struct table_layout *layout)
{
    json_t *const properties = json_object();
    json_t *const required = json_array();
    for (size_t i = 0; i < layout->column_count; i++) {
        const struct field *const column = &layout->columns[i];
        if (column->flags & INTERNAL)
            continue;
        json_object_set_new(properties, column->key, schema_of_field(column));
        if (!(column->flags & NEEDS_CHANGE))
            json_array_append_new(required, json_string(column->key));
    }
    json_object_set_new(properties, "absent", reference("absent"));
    json_t *const schema = object_schema(properties);
    json_object_set_new(schema, "required", required);
    return schema;
}

static void put_sections(json_t *properties, bool of_change)
{
    EACH_FIELD (id) {
        const struct field *const field = &fields[id];
        if (of_change && !field_can_change(field))
            continue;
        json_t *const section = json_child(properties, field_section(field));
        json_object_set_new(section, "type", json_string("object"));
        json_t *const schema = schema_of_field(field);
        if (of_change)
            json_object_del(schema, "description");
        json_object_set_new(json_child(section, span_of("properties")), field_name(field), schema);
    }
}

static json_t *schema_of_change(void)
{
    json_t *const properties = json_pack("{s{ss}}", "seconds", "type", "number");
    put_sections(properties, true);
    EACH_TABLE (id)
        if (layouts[id].title != NULL)
            json_object_set_new(
                properties, layouts[id].key,
                object_schema(json_pack("{so so}", "added", array_of(reference(layouts[id].key)),
                                        "removed", array_of(reference(layouts[id].key)))));
    return or_null(object_schema(properties));
}

static json_t *schema_of_comparison(void)
{
    json_t *const verdicts = json_array();
    for (enum verdict verdict = 0; verdict < VERDICTS; verdict++)
        json_array_append_new(verdicts, json_string(verdict_name(verdict)));
    json_t *const text = json_pack("{ss}", "type", "string");
    json_t *const note = json_pack("{s[ss]}", "type", "string", "null");
    json_t *const value = json_pack("{s[sss]}", "type", "number", "string", "null");
    json_t *const tool =
        json_pack("{sO sO sO sO}", "name", text, "command", text, "status", text, "note", note);
    json_t *const row =
        json_pack("{sO so sO sO so s{so} so}", "field", text, "tool", text, "before", value,
                  "after", value, "theirs", value, "verdict", "enum", verdicts, "note", note);
    return object_schema(json_pack("{so so}", "tools", array_of(object_schema(tool)), "rows",
                                   array_of(object_schema(row))));
}

void print_schema(struct buffer *out)
{
    json_t *const reasons = json_array();
    for (enum state state = UNLIMITED; state <= FAILED; state++)
        json_array_append_new(reasons, json_string(reason_name(state)));
    json_t *const definitions =
        json_pack("{s{ss ss s{so}}}", "absent", "type", "object", "description",
                  "Why each null is null.", "additionalProperties", "enum", reasons);
    json_t *const properties = json_pack("{s{si} s{ss ss}}", "schema", "const", SCHEMA_VERSION,
                                         "taken_at", "type", "string", "format", "date-time");
    put_sections(properties, false);
    json_object_set_new(properties, "absent", reference("absent"));
    EACH_TABLE (id) {
        const char *const key = layouts[id].key;
        if (key == NULL)
            continue;
        json_object_set_new(definitions, key, schema_of_row(&layouts[id]));
        json_object_set_new(
            properties, key,
            or_null(layouts[id].is_total ? reference(key) : array_of(reference(key))));
    }
    json_object_set_new(properties, "change", schema_of_change());
    json_object_set_new(properties, "compare", schema_of_comparison());

    json_t *const schema = json_pack(
        "{ss ss ss s[sssss] so so}", "$schema", "https://json-schema.org/draft/2020-12/schema",
        "title", "One process, as pstat --json prints it", "type", "object", "required", "schema",
        "taken_at", "origin", "absent", "findings", "properties", properties, "$defs", definitions);
    json_append(out, schema, JSON_INDENT(2));
    buffer_add(out, "\n");
    json_decref(schema);
}
