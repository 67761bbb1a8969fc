#include "support/terminal.h"

#include <jansson.h>
#include <stdint.h>
#include <string.h>

static bool starts_wide_control(const uint8_t *bytes)
{
    if (bytes[0] == 0xC2)
        return bytes[1] < 0xA0;
    /* U+2028 to U+202E, and U+2066 to U+2069 */
    return bytes[0] == 0xE2 && ((bytes[1] == 0x80 && bytes[2] >= 0xA8 && bytes[2] <= 0xAE) ||
                                (bytes[1] == 0x81 && bytes[2] >= 0xA6 && bytes[2] <= 0xA9));
}

bool is_harmless(const char *text, size_t length, const char *allowed)
{
    json_t *const as_utf8 = json_stringn(length > 0 ? text : "", length);
    bool harmless = as_utf8 != NULL;
    json_decref(as_utf8);
    const uint8_t *const bytes = (const uint8_t *)text;
    for (size_t i = 0; harmless && i < length; i++)
        harmless = bytes[i] < ' ' || bytes[i] == 0x7F
                       ? bytes[i] != '\0' && strchr(allowed, bytes[i]) != NULL
                       : !starts_wide_control(bytes + i);
    return harmless;
}
