/* The print formats that several tools share. */
#include <time.h>

#include "compare/tool.h"
#include "units.h"

bool claim_interval(struct claim *claim, double printed, double below, double above)
{
    claim->theirs = holds_real(fields[claim->field].unit) ? real_value(printed)
                                                          : integer_value(nearest_integer(printed));
    claim->low = printed - below;
    claim->high = printed + above;
    return true;
}

static double last_digit_worth(struct span number)
{
    span_take_until(&number, '.');
    double worth = 1;
    for (size_t i = 0; i < number.length; i++)
        worth /= 10;
    return worth;
}

bool parse_clock(struct span text, double *nanoseconds, double *step)
{
    uint64_t days = 0;
    if (span_contains(text, "-") && !span_unsigned(span_take_until(&text, '-'), 10, &days))
        return false;
    *step = last_digit_worth(text) * SECOND;
    double seconds = 0;
    size_t parts = 0;
    for (double part = 0; text.length > 0; parts++) {
        if (!span_real(span_take_until(&text, ':'), &part))
            return false;
        seconds = 60 * seconds + part;
    }
    *nanoseconds = (86400 * (double)days + seconds) * SECOND;
    return parts == 2 || parts == 3;
}

bool claim_clock(struct claim *claim, struct span text, double grain)
{
    double time = 0;
    double step = 0;
    return parse_clock(text, &time, &step) && claim_interval(claim, time, grain, step + grain);
}

struct value meaning_of(struct span word, const char *const pairs[][2], size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (span_is(word, pairs[i][0]))
            return text_value(pairs[i][1]);
    return absent(UNREAD);
}

bool parse_size(struct span text, double plain_unit, double *bytes, double *step)
{
    static const char letters[] = {'b', 'k', 'm', 'g', 't', 'p', 'e'};
    const char *const letter =
        text.length > 0 ? memchr(letters, text.at[text.length - 1] | 0x20, sizeof letters) : NULL;
    const double unit =
        letter != NULL ? (double)(INT64_C(1) << 10 * (letter - letters)) : plain_unit;
    text.length -= letter != NULL;
    if (!span_real(text, bytes))
        return false;
    *bytes *= unit;
    *step = unit * last_digit_worth(text);
    return true;
}

bool read_integer(struct span *row, struct claim *claim)
{
    struct span word = span_take_word(row);
    int64_t number = 0;
    if (span_is(word, "-") || span_is(word, "N/A"))
        return true;
    /* Apple's top marks what has changed, and some kinds of process. */
    while (span_take_suffix(&word, "+") || span_take_suffix(&word, "-") ||
           span_take_suffix(&word, "*"))
        continue;
    return span_integer(word, &number) && claim_interval(claim, (double)number, 0, 0);
}

/* Some tools print an id as signed. */
bool read_uid(struct span *row, struct claim *claim)
{
    return read_integer(row, claim) &&
           (!is_present(claim->theirs) ||
            claim_interval(claim, (uint32_t)claim->theirs.integer, 0, 0));
}

bool read_kib(struct span *row, struct claim *claim)
{
    uint64_t kib = 0;
    return span_unsigned(span_take_word(row), 10, &kib) &&
           claim_interval(claim, (double)kib * KIB, 0, KIB - 1);
}

/* All that is left of the row. A + at the end may mark a cut. */
bool read_name(struct span *row, struct claim *claim)
{
    struct span name = span_trim(*row);
    *row = span_after(*row, row->length);
    const bool marked = span_take_suffix(&name, " <defunct>"); /* which may be part of the name */
    if (name.length > 0)
        claim->theirs = text_value(arena_copy(claim->arena, name.at, name.length));
    claim->is_prefix = marked || span_take_suffix(&name, "+");
    return true;
}

/* All that is left of the row. A number stands for a user with no name, and claims nothing. */
bool read_user_name(struct span *row, struct claim *claim)
{
    int64_t uid = 0;
    return span_integer(span_trim(*row), &uid) || read_name(row, claim);
}

bool read_state_letter(struct span *row, struct claim *claim)
{
    static const char *const states[][2] = {
        {"R", STATE_RUNNING},  {"D", STATE_UNINTERRUPTIBLE}, {"U", STATE_UNINTERRUPTIBLE},
        {"S", STATE_SLEEPING}, {"I", STATE_SLEEPING},        {"P", STATE_SLEEPING},
        {"T", STATE_STOPPED},  {"t", STATE_STOPPED},         {"Z", STATE_ZOMBIE},
        {"X", STATE_ZOMBIE},
    };
    const struct span word = span_take_word(row);
    const struct span letter = {word.at, word.length > 0};
    claim->theirs = meaning_of(letter, states, COUNT_OF(states));
    return is_present(claim->theirs) || span_is(letter, "?") || span_is(letter, "H");
}

bool read_elapsed(struct span *row, struct claim *claim)
{
    return claim_clock(claim, span_take_word(row), SECOND);
}

/* Five words, in the C locale and UTC: Sat Jan  2 12:44:35 2027 */
bool read_start_time(struct span *row, struct claim *claim)
{
    const struct span start = span_trim(*row);
    for (int i = 0; i < 5; i++)
        span_take_word(row);
    if (start.length == 0)
        return false;
    struct tm time = {0};
    const char *const rest =
        strptime(arena_copy(claim->arena, start.at, (size_t)(row->at - start.at)),
                 "%a %b %d %H:%M:%S %Y", &time);
    return rest != NULL && *rest == '\0' &&
           claim_interval(claim, (double)timegm(&time) * SECOND, SECOND, 2 * SECOND);
}

bool read_rounded_percent(struct span *row, struct claim *claim)
{
    const double half_step = 0.0501; /* with room for a tool that works in single precision */
    double percent = 0;
    return span_real(span_take_word(row), &percent) &&
           claim_interval(claim, percent, half_step, half_step);
}
