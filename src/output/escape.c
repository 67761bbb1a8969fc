#include "output/escape.h"

#include <locale.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

#define BAD_BYTE UINT32_MAX

enum { LONGEST_CHARACTER = 4 };

static void use_utf8(void)
{
    setlocale(LC_CTYPE, UTF8_LOCALE);
}

/* Takes a character off `rest`. Loading the locale is slow, and most reports are all ASCII. */
static uint32_t take_character(struct span *rest)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    uint32_t character = (uint8_t)rest->at[0];
    size_t length = 1;
    if (character >= 0x80) {
        pthread_once(&once, use_utf8);
        mbstate_t state = {0};
        wchar_t wide = 0;
        length = mbrtowc(&wide, rest->at, rest->length, &state);
        character = (uint32_t)wide;
        if (length < 2 || length > LONGEST_CHARACTER || character > 0x10FFFF) {
            length = 1;
            character = BAD_BYTE;
        }
    }
    *rest = (struct span){rest->at + length, rest->length - length};
    return character;
}

static bool is_plain_ascii(char byte)
{
    return byte >= ' ' && byte <= '~' && byte != '\\';
}

/* The C library calls these printable, but they reorder or hide text. */
static bool is_deceptive(uint32_t character)
{
    return character == 0x061C || character == 0x200B || character == 0x200E ||
           character == 0x200F || (character >= 0x2028 && character <= 0x202E) ||
           (character >= 0x2060 && character <= 0x206F) || character == 0xFEFF;
}

static size_t width_of(uint32_t character)
{
    const int width = character < 0x80 || character == BAD_BYTE ? 1 : wcwidth((wchar_t)character);
    return width >= 0 ? (size_t)width : 1;
}

static void add_escape(struct buffer *out, uint32_t character, uint8_t first_byte)
{
    if (character == '\\' || character == '\n' || character == '\t')
        buffer_add(out, character == '\\' ? "\\\\" : character == '\n' ? "\\n" : "\\t");
    else if (character < 0x80 || character == BAD_BYTE)
        buffer_printf(out, "\\x%02x", first_byte);
    else
        buffer_printf(out, "\\u%04x", character);
}

void escape_text(struct buffer *out, const char *text)
{
    for (;;) {
        size_t plain = 0;
        while (is_plain_ascii(text[plain]))
            plain++;
        buffer_append(out, text, plain);
        const char *const start = text + plain;
        if (*start == '\0')
            return;
        struct span rest = {start, strnlen(start, LONGEST_CHARACTER)};
        const uint32_t character = take_character(&rest);
        text = rest.at;
        if (character < 0xA0 || character == BAD_BYTE || is_deceptive(character))
            add_escape(out, character, (uint8_t)*start);
        else
            buffer_append(out, start, (size_t)(text - start));
    }
}

size_t text_width(struct span text)
{
    size_t width = 0;
    while (width < text.length && (uint8_t)text.at[width] < 0x80)
        width++;
    for (text = span_after(text, width); text.length > 0;)
        width += width_of(take_character(&text));
    return width;
}

size_t bytes_in_width(struct span text, size_t width)
{
    if (text.length <= width) /* no character is wider than it is long */
        return text.length;
    struct span rest = text;
    for (size_t used = 0; rest.length > 0;) {
        struct span next = rest;
        if ((used += width_of(take_character(&next))) > width)
            break;
        rest = next;
    }
    return text.length - rest.length;
}

const char *valid_utf8(const char *text, struct buffer *scratch)
{
    const char *copied = text;
    scratch->length = 0;
    for (struct span rest = span_of(text); rest.length > 0;) {
        const char *const start = rest.at;
        if (take_character(&rest) != BAD_BYTE)
            continue;
        buffer_append(scratch, copied, (size_t)(start - copied));
        buffer_add(scratch, "\xEF\xBF\xBD");
        copied = rest.at;
    }
    if (copied == text)
        return text;
    buffer_add(scratch, copied);
    return buffer_text(scratch);
}

void quote_for_shell(struct buffer *out, const char *word)
{
    static const char safe[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
                               "%+,-./:=@_";
    if (*word != '\0' && word[strspn(word, safe)] == '\0') {
        buffer_add(out, word);
        return;
    }
    buffer_add(out, "'");
    for (; *word != '\0'; word++)
        buffer_append(out, *word == '\'' ? "'\"'\"'" : word, *word == '\'' ? 5 : 1);
    buffer_add(out, "'");
}

void complain(const char *format, ...)
{
    struct buffer message = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&message, format, arguments);
    va_end(arguments);

    struct buffer line = {0};
    escape_text(&line, buffer_text(&message));
    fprintf(stderr, "pstat: %s\n", buffer_text(&line));
    buffer_free(&message);
    buffer_free(&line);
}
