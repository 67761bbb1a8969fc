#include "output/json_value.h"

#include <time.h>

#include "output/escape.h"
#include "output/format.h"
#include "units.h"

enum { DELETE = 0x7f };

static json_t *json_of_text(const char *text)
{
    struct buffer scratch = {0};
    json_t *const json = json_string_nocheck(valid_utf8(text, &scratch));
    buffer_free(&scratch);
    return json;
}

static json_t *json_of_list(const struct list *list)
{
    json_t *const array = json_array();
    for (size_t i = 0; i < list->count; i++)
        json_array_append_new(array, json_of_text(list->items[i]));
    return array;
}

static json_t *json_of_bare_text(enum unit unit, struct value value)
{
    struct buffer text = {0};
    format_bare(&text, unit, value);
    json_t *const json = json_stringn_nocheck(text.bytes, text.length);
    buffer_free(&text);
    return json;
}

json_t *json_of_value(enum unit unit, struct value value)
{
    if (!is_present(value))
        return json_null();
    switch (unit) {
    case UNIT_SECONDS:
        return json_real((double)value.integer / 1e9);
    case UNIT_PERCENT:
    case UNIT_REAL:
        return json_real((double)nearest_integer(value.real * 1e6) / 1e6);
    case UNIT_TIME:
    case UNIT_TOKEN:
        return json_of_bare_text(unit, value);
    case UNIT_BOOLEAN:
        return json_boolean(value.integer);
    case UNIT_TEXT:
        return json_of_text(value.text);
    case UNIT_LIST:
        return json_of_list(value.list);
    default:
        return json_integer(value.integer);
    }
}

static struct value value_of_number(enum unit unit, const json_t *json)
{
    if (holds_real(unit))
        return real_value(json_number_value(json));
    if (unit == UNIT_SECONDS)
        return integer_value(nearest_integer(json_number_value(json) * 1e9));
    if (unit != UNIT_NUMBER && unit != UNIT_BYTES)
        return absent(UNREAD);
    /* Tools that hold every number as a double write 1e+17 or 4096.0. */
    return integer_value(json_is_integer(json) ? json_integer_value(json)
                                               : nearest_integer(json_real_value(json)));
}

static struct value value_of_timestamp(const char *text)
{
    struct tm time = {0};
    const char *const rest = strptime(text, "%Y-%m-%dT%H:%M:%S", &time);
    struct span fraction = span_of(rest != NULL ? rest : "");
    double seconds = 0;
    if (!span_take_suffix(&fraction, "Z") ||
        (fraction.length > 0 && !span_real(fraction, &seconds)))
        return absent(UNREAD);
    return sum_of(scaled(timegm(&time), SECOND), integer_value(nearest_integer(seconds * 1e9)));
}

static struct value value_of_string(struct snapshot *snapshot, enum unit unit, const char *text)
{
    uint64_t token = 0;
    if (unit == UNIT_TOKEN && span_unsigned(span_of(text), 10, &token))
        return integer_value((int64_t)token);
    if (unit == UNIT_TIME)
        return value_of_timestamp(text);
    return unit == UNIT_TEXT ? snapshot_text(snapshot, span_of(text)) : absent(UNREAD);
}

static struct value value_of_array(struct snapshot *snapshot, const json_t *array)
{
    struct list *const list = snapshot_list(snapshot, json_array_size(array));
    for (; list->count < json_array_size(array); list->count++) {
        const char *const item = json_string_value(json_array_get(array, list->count));
        if (item == NULL)
            return absent(UNREAD);
        list->items[list->count] = snapshot_text(snapshot, span_of(item)).text;
    }
    return list_value(list);
}

struct value value_of_json(struct snapshot *snapshot, enum unit unit, const json_t *json)
{
    if (json_is_number(json))
        return value_of_number(unit, json);
    if (json_is_string(json))
        return value_of_string(snapshot, unit, json_string_value(json));
    if (json_is_boolean(json) && unit == UNIT_BOOLEAN)
        return integer_value(json_is_true(json));
    if (json_is_array(json) && unit == UNIT_LIST)
        return value_of_array(snapshot, json);
    return absent(json_is_null(json) ? NONE : UNREAD);
}

json_t *json_child(json_t *parent, struct span key)
{
    json_t *child = json_object_getn(parent, key.at, key.length);
    if (child == NULL)
        json_object_setn_new_nocheck(parent, key.at, key.length, child = json_object());
    return child;
}

static int append_piece(const char *bytes, size_t length, void *out)
{
    buffer_append(out, bytes, length);
    return 0;
}

/* DEL is the one control character that jansson leaves raw. */
static void escape_deletes(struct buffer *out, size_t start)
{
    struct buffer raw = {0};
    buffer_append(&raw, out->bytes + start, out->length - start);
    out->length = start;
    for (size_t i = 0; i < raw.length; i++)
        if (raw.bytes[i] == DELETE)
            buffer_add(out, "\\u007F");
        else
            buffer_append(out, &raw.bytes[i], 1);
    buffer_free(&raw);
}

void json_append(struct buffer *out, const json_t *json, size_t flags)
{
    const size_t start = out->length;
    json_dump_callback(json, append_piece, out,
                       flags | JSON_ENSURE_ASCII | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    if (out->length > start && memchr(out->bytes + start, DELETE, out->length - start) != NULL)
        escape_deletes(out, start);
}
