#include "output/format.h"

#include <time.h>

#include "output/escape.h"
#include "units.h"

static uint64_t take_sign(struct buffer *out, int64_t number)
{
    if (number < 0)
        buffer_add(out, "-");
    return number < 0 ? -(uint64_t)number : (uint64_t)number;
}

static void add_padded(struct buffer *out, int64_t number, size_t places)
{
    char digits[DECIMAL_BYTES];
    const char *const text = decimal_text(number, digits);
    const size_t length = strlen(text);
    buffer_repeat(out, '0', places > length ? places - length : 0);
    buffer_add(out, text);
}

/* amount / unit, rounded to `places` decimals. Integers, so that no locale has a say. */
static void add_fraction(struct buffer *out, uint64_t amount, uint64_t unit, size_t places)
{
    uint64_t scale = 1;
    for (size_t i = 0; i < places; i++)
        scale *= 10;
    const uint64_t fraction = (amount % unit * scale + unit / 2) / unit;
    buffer_integer(out, (int64_t)(amount / unit + fraction / scale));
    if (places > 0) {
        buffer_add(out, ".");
        add_padded(out, (int64_t)(fraction % scale), places);
    }
}

static void add_real(struct buffer *out, double real, size_t places)
{
    add_fraction(out, take_sign(out, nearest_integer(real * 1e6)), 1000000, places);
}

static void drop_trailing_zeros(struct buffer *out)
{
    while (out->bytes[out->length - 1] == '0')
        out->length--;
    out->length -= out->bytes[out->length - 1] == '.';
}

static void add_size(struct buffer *out, uint64_t bytes)
{
    static const char *const names[] = {" B", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB"};
    size_t power = 0;
    uint64_t unit = 1;
    for (; (bytes + unit / 2) / unit >= 1024; power++)
        unit *= 1024;
    add_fraction(out, bytes, unit, power > 0 && bytes / unit < 100);
    buffer_add(out, names[power]);
}

void format_seconds(struct buffer *out, int64_t nanoseconds)
{
    add_fraction(out, take_sign(out, nanoseconds), SECOND, 3);
    buffer_add(out, " s");
}

static void add_time(struct buffer *out, int64_t nanoseconds)
{
    if (nanoseconds == 0) {
        buffer_add(out, "0 s");
    } else if (nanoseconds > -10 * MILLISECOND && nanoseconds < 10 * MILLISECOND) {
        add_fraction(out, take_sign(out, nanoseconds), MILLISECOND, 3);
        buffer_add(out, " ms");
    } else {
        format_seconds(out, nanoseconds);
    }
}

static void add_date_and_time(struct buffer *out, const struct tm *time, char between)
{
    const int parts[] = {time->tm_year + 1900, time->tm_mon + 1, time->tm_mday,
                         time->tm_hour,        time->tm_min,     time->tm_sec};
    const char separators[] = {'-', '-', between, ':', ':'};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        add_padded(out, parts[i], 2);
        buffer_append(out, &separators[i], i < COUNT_OF(separators));
    }
}

static void add_local_time(struct buffer *out, int64_t nanoseconds)
{
    const time_t seconds = (time_t)(nanoseconds / SECOND);
    struct tm time = {0};
    localtime_r(&seconds, &time);
    add_date_and_time(out, &time, ' ');
    const long minutes = (time.tm_gmtoff < 0 ? -time.tm_gmtoff : time.tm_gmtoff) / 60;
    buffer_add(out, time.tm_gmtoff < 0 ? " -" : " +");
    add_padded(out, minutes / 60 * 100 + minutes % 60, 4);
}

void format_timestamp(struct buffer *out, int64_t nanoseconds)
{
    const int64_t fraction = (nanoseconds % SECOND + SECOND) % SECOND;
    const time_t seconds = (time_t)(nanoseconds / SECOND - (nanoseconds % SECOND < 0));
    struct tm time = {0};
    gmtime_r(&seconds, &time);
    add_date_and_time(out, &time, 'T');
    buffer_add(out, ".");
    add_padded(out, fraction / MICROSECOND, 6);
    buffer_add(out, "Z");
}

void format_duration(struct buffer *out, int64_t nanoseconds)
{
    static const struct {
        int64_t seconds;
        const char *name;
    } units[] = {{86400, "d "}, {3600, "h "}, {60, "m "}, {1, "s "}};
    const int64_t seconds = nanoseconds / SECOND;
    for (size_t i = 0; i + 1 < COUNT_OF(units); i++) {
        if (seconds < units[i].seconds)
            continue;
        buffer_integer(out, seconds / units[i].seconds);
        buffer_add(out, units[i].name);
        buffer_integer(out, seconds % units[i].seconds / units[i + 1].seconds);
        buffer_append(out, units[i + 1].name, 1);
        return;
    }
    add_fraction(out, take_sign(out, nanoseconds), SECOND, 1);
    buffer_add(out, "s");
}

static void add_list(struct buffer *out, const struct list *list, const char *empty_item)
{
    for (size_t i = 0; i < list->count; i++) {
        buffer_append(out, " ", i > 0);
        escape_text(out, list->items[i][0] != '\0' ? list->items[i] : empty_item);
    }
}

void format_bare(struct buffer *out, enum unit unit, struct value value)
{
    if (!is_present(value)) {
        buffer_add(out, value.state == UNLIMITED ? "unlimited" : "-");
    } else if (unit == UNIT_SECONDS) {
        add_fraction(out, take_sign(out, value.integer), SECOND, 9);
        drop_trailing_zeros(out);
    } else if (holds_real(unit)) {
        add_real(out, value.real, 6);
        drop_trailing_zeros(out);
    } else if (unit == UNIT_TIME) {
        format_timestamp(out, value.integer);
    } else if (unit == UNIT_BOOLEAN) {
        buffer_add(out, value.integer ? "true" : "false");
    } else if (unit == UNIT_TEXT) {
        escape_text(out, value.text);
    } else if (unit == UNIT_LIST) {
        add_list(out, value.list, "");
    } else if (unit == UNIT_TOKEN && value.integer < 0) {
        buffer_printf(out, "%llu", (unsigned long long)value.integer);
    } else {
        buffer_integer(out, value.integer);
    }
}

void format_value(struct buffer *out, enum unit unit, struct value value)
{
    switch (unit) {
    case UNIT_BYTES:
        add_size(out, take_sign(out, value.integer));
        break;
    case UNIT_SECONDS:
        add_time(out, value.integer);
        break;
    case UNIT_TIME:
        add_local_time(out, value.integer);
        break;
    case UNIT_BOOLEAN:
        buffer_add(out, value.integer ? "yes" : "no");
        break;
    case UNIT_PERCENT:
        add_real(out, value.real, 1);
        buffer_add(out, "%");
        break;
    case UNIT_REAL:
        add_real(out, value.real, 2);
        break;
    case UNIT_LIST:
        add_list(out, value.list, "''");
        break;
    default:
        format_bare(out, unit, value);
    }
}

void format_pattern(struct buffer *out, const char *pattern, enum unit unit, struct value value)
{
    const char *const hole = strchr(pattern, '{');
    buffer_append(out, pattern, hole != NULL ? (size_t)(hole - pattern) : strlen(pattern));
    if (hole == NULL)
        return;
    if (is_present(value))
        format_value(out, unit, value);
    else
        buffer_add(out, reason_name(value.state));
    buffer_add(out, hole + 2);
}

bool is_set(enum unit unit, struct value value)
{
    if (!is_present(value))
        return false;
    if (unit == UNIT_TEXT)
        return value.text[0] != '\0' && !is_text(value, "off");
    if (unit == UNIT_LIST)
        return value.list->count > 0;
    return holds_real(unit) ? value.real > 0 || value.real < 0 : value.integer != 0;
}
