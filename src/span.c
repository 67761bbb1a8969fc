#include "span.h"

#include <string.h>

#include "units.h"

static bool is_space(char byte)
{
    return (uint8_t)byte <= ' ' && (byte == ' ' || (byte >= '\t' && byte <= '\r'));
}

static struct span trim_start(struct span text)
{
    size_t spaces = 0;
    while (spaces < text.length && is_space(text.at[spaces]))
        spaces++;
    return span_after(text, spaces);
}

struct span span_trim(struct span text)
{
    while (text.length > 0 && is_space(text.at[text.length - 1]))
        text.length--;
    return trim_start(text);
}

bool span_equal(struct span left, struct span right)
{
    return left.length == right.length &&
           (left.length == 0 || memcmp(left.at, right.at, left.length) == 0);
}

bool span_contains(struct span text, const char *part)
{
    return text.length > 0 && memmem(text.at, text.length, part, strlen(part)) != NULL;
}

bool span_take_suffix(struct span *rest, const char *suffix)
{
    const size_t length = strlen(suffix);
    if (length > rest->length || !span_is(span_after(*rest, rest->length - length), suffix))
        return false;
    rest->length -= length;
    return true;
}

struct span span_take_until(struct span *rest, char separator)
{
    const char *const end = rest->length > 0 ? memchr(rest->at, separator, rest->length) : NULL;
    const struct span piece = {rest->at, end != NULL ? (size_t)(end - rest->at) : rest->length};
    *rest = span_after(*rest, piece.length + 1);
    return piece;
}

struct span span_take_word(struct span *rest)
{
    const struct span text = trim_start(*rest);
    size_t length = 0;
    while (length < text.length && !is_space(text.at[length]))
        length++;
    *rest = span_after(text, length);
    return (struct span){text.at, length};
}

struct span span_take_item(struct span *rest)
{
    while (rest->length > 0 && (is_space(rest->at[0]) || rest->at[0] == ','))
        *rest = span_after(*rest, 1);
    struct span item = {rest->at, 0};
    while (item.length < rest->length && !is_space(item.at[item.length]) &&
           item.at[item.length] != ',')
        item.length++;
    *rest = span_after(*rest, item.length);
    return item;
}

bool span_take_line(struct span *rest, struct span *line)
{
    if (rest->length == 0)
        return false;
    *line = span_take_until(rest, '\n');
    return true;
}

struct span span_word(struct span text, size_t index)
{
    for (; index > 0; index--)
        span_take_word(&text);
    return span_take_word(&text);
}

static unsigned digit_value(char byte)
{
    if (byte >= '0' && byte <= '9')
        return (unsigned)(byte - '0');
    const int lower = byte | 0x20;
    return lower >= 'a' && lower <= 'f' ? (unsigned)(lower - 'a' + 10) : UINT8_MAX;
}

bool span_unsigned(struct span digits, unsigned base, uint64_t *number)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < digits.length; i++) {
        const unsigned digit = digit_value(digits.at[i]);
        if (digit >= base || (sum >> 56 != 0 && sum > (UINT64_MAX - digit) / base))
            return false;
        sum = sum * base + digit;
    }
    *number = sum;
    return digits.length > 0;
}

bool span_integer(struct span digits, int64_t *number)
{
    const bool negative = span_take_prefix(&digits, "-");
    uint64_t size = 0;
    if (!span_unsigned(digits, 10, &size) || size > INT64_MAX)
        return false;
    *number = negative ? -(int64_t)size : (int64_t)size;
    return true;
}

bool span_real(struct span digits, double *number)
{
    const struct span whole_digits = span_take_until(&digits, '.');
    uint64_t whole = 0;
    uint64_t fraction = 0;
    if (whole_digits.length + digits.length == 0 ||
        (whole_digits.length > 0 && !span_unsigned(whole_digits, 10, &whole)) ||
        (digits.length > 0 && !span_unsigned(digits, 10, &fraction)))
        return false;
    double divisor = 1;
    for (size_t i = 0; i < digits.length; i++)
        divisor *= 10;
    *number = (double)whole + (double)fraction / divisor;
    return true;
}

struct value span_number(struct span text, int64_t scale)
{
    const struct span word = span_take_word(&text);
    int64_t number = 0;
    if (word.length == 0)
        return absent(UNSUPPORTED);
    return span_integer(word, &number) ? scaled(number, scale) : absent(FAILED);
}

void span_find_keys(struct span text, const char *const keys[], size_t count, struct span found[])
{
    memset(found, 0, count * sizeof *found);
    /* Each line is tried only against the missing keys that start much as it does. */
    enum { BUCKETS = 32 };
    uint32_t keys_by_letter[BUCKETS] = {0};
    for (size_t i = 0; i < count; i++)
        keys_by_letter[(uint8_t)keys[i][0] % BUCKETS] |= UINT32_C(1) << i;
    for (struct span line; count > 0 && span_take_line(&text, &line);) {
        uint32_t *const bucket =
            &keys_by_letter[line.length > 0 ? (uint8_t)line.at[0] % BUCKETS : 0];
        for (uint32_t left = *bucket; left != 0; left &= left - 1) {
            const int i = __builtin_ctz(left);
            if (span_take_prefix(&line, keys[i])) {
                found[i] = line;
                *bucket &= ~(UINT32_C(1) << i);
                count--;
                break;
            }
        }
    }
}

struct span span_find_key(struct span text, const char *key)
{
    struct span found;
    span_find_keys(text, &key, 1, &found);
    return found;
}

void span_copy_into(struct span text, char *array, size_t size)
{
    const size_t length = text.length < size ? text.length : size - 1;
    if (length > 0)
        memcpy(array, text.at, length);
    array[length] = '\0';
}
