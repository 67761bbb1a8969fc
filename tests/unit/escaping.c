/* Whatever bytes a process chooses, what is printed is harmless and tells which they were. */
#include <criterion/criterion.h>
#include <stdlib.h>

#include "output/escape.h"
#include "output/json_value.h"
#include "support/random.h"
#include "support/terminal.h"

enum { ROUNDS = 20000 };

static const char *hostile_text(struct buffer *text)
{
    static const char *const pieces[] = {
        "a",        " ",        "\\",           "\\x1b",        "\033[2J",          "\x7f",
        "\xC2\x9B", "\xC3\xA9", "\xE2\x80\xAE", "\xE6\x97\xA5", "\xF0\x9F\x98\x80", "\xE2\x80"};
    text->length = 0;
    for (size_t count = random_below(12); count > 0; count--) {
        if (random_below(2))
            buffer_add(text, pieces[random_below(COUNT_OF(pieces))]);
        else
            buffer_repeat(text, (char)(1 + random_below(255)), 1);
    }
    return buffer_text(text);
}

/* Returns the rest. A \u escape means the same in JSON. */
static const char *undo_escape(struct buffer *out, const char *escape)
{
    if (escape[1] == 'x') {
        buffer_repeat(out, (char)strtol((char[]){escape[2], escape[3], '\0'}, NULL, 16), 1);
        return escape + 4;
    }
    const int length = escape[1] == 'u' ? 6 : 2;
    struct buffer quoted = {0};
    buffer_printf(&quoted, "\"%.*s\"", length, escape);
    json_t *const character = json_loads(buffer_text(&quoted), JSON_DECODE_ANY, NULL);
    cr_assert_not_null(character, "%s", quoted.bytes);
    buffer_add(out, json_string_value(character));
    json_decref(character);
    buffer_free(&quoted);
    return escape + length;
}

Test(escaping, no_control_survives_and_nothing_is_lost)
{
    struct buffer text = {0}, escaped = {0}, restored = {0};
    for (int i = 0; i < ROUNDS; i++) {
        escaped.length = restored.length = 0;
        escape_text(&escaped, hostile_text(&text));
        cr_assert(is_harmless(escaped.bytes, escaped.length, ""), "round %d", i);
        for (const char *at = buffer_text(&escaped); *at != '\0';) {
            if (*at == '\\')
                at = undo_escape(&restored, at);
            else
                buffer_append(&restored, at++, 1);
        }
        cr_assert(span_equal(buffer_span(&restored), buffer_span(&text)), "%s", escaped.bytes);
    }
    buffer_free(&text);
    buffer_free(&escaped);
    buffer_free(&restored);
}

Test(escaping, json_is_harmless_and_keeps_valid_text)
{
    struct buffer text = {0}, out = {0};
    for (int i = 0; i < ROUNDS; i++) {
        json_t *const ours = json_of_value(UNIT_TEXT, text_value(hostile_text(&text)));
        out.length = 0;
        json_append(&out, ours, 0);
        json_t *const parsed = json_loads(buffer_text(&out), JSON_DECODE_ANY, NULL);
        json_t *const valid = json_string(text.bytes);
        cr_assert(is_harmless(out.bytes, out.length, "") && parsed != NULL, "round %d", i);
        cr_assert(valid != NULL ? json_equal(parsed, valid) : strstr(out.bytes, "\\uFFFD") != NULL,
                  "%s", out.bytes);
        json_decref(ours);
        json_decref(parsed);
        json_decref(valid);
    }
    buffer_free(&text);
    buffer_free(&out);
}

#define BAD "\xEF\xBF\xBD"

Test(escaping, each_bad_byte_is_replaced)
{
    static const char *const cases[][2] = {
        {"\xC2\x80\xE0\xA0\x80\xF4\x8F\xBF\xBF", "\xC2\x80\xE0\xA0\x80\xF4\x8F\xBF\xBF"},
        {"\xC1\xBF", BAD BAD},                 /* overlong */
        {"\xE0\x9F\xBF", BAD BAD BAD},         /* overlong */
        {"\xED\xA0\x80", BAD BAD BAD},         /* a surrogate */
        {"\xF4\x90\x80\x80", BAD BAD BAD BAD}, /* above U+10FFFF */
        {"x\xE6\x97", "x" BAD BAD},            /* cut off, as the kernel cuts a name */
    };
    struct buffer scratch = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        cr_assert_str_eq(valid_utf8(cases[i][0], &scratch), cases[i][1], "case %zu", i);
    buffer_free(&scratch);
}
