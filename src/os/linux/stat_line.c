#include "os/linux/stat_line.h"

#include <unistd.h>

#include "os/linux/procfs.h"
#include "units.h"

bool parse_stat_line(struct span text, struct stat_line *line)
{
    *line = (struct stat_line){0};
    /* The name may hold anything, so it runs from the first ( to the last ). */
    if (!span_integer(span_trim(span_take_until(&text, '(')), &line->numbers[STAT_PID]))
        return false;
    size_t name_end = text.length;
    while (name_end > 0 && text.at[name_end - 1] != ')')
        name_end--;
    if (name_end == 0)
        return false;
    span_copy_into((struct span){text.at, name_end - 1}, line->name, sizeof line->name);
    text = span_after(text, name_end);

    const struct span state = span_take_word(&text);
    if (state.length != 1)
        return false;
    line->state = state.at[0];
    for (line->count = STAT_STATE; line->count + 1 < STAT_FIELDS; line->count++) {
        const struct span word = span_take_word(&text);
        int64_t *const number = &line->numbers[line->count + 1];
        uint64_t bits = 0;
        if (word.length == 0)
            break;
        if (span_unsigned(word, 10, &bits))
            *number = (int64_t)bits;
        else if (!span_integer(word, number))
            return false;
    }
    return line->count >= STAT_VIRTUAL_BYTES;
}

enum state read_stat_line(int dir, const char *name, struct stat_line *line)
{
    struct span text;
    const enum state state = read_file(dir, name, &text);
    if (state != PRESENT)
        return state == UNSUPPORTED ? GONE : state;
    if (!parse_stat_line(text, line))
        return FAILED;
    /* With no threads left it is being reaped, and the line is mostly blanks. */
    return line->state == 'X' || (procfs.live && line->numbers[STAT_THREADS] == 0 &&
                                  line->numbers[STAT_PGID] == -1)
               ? GONE
               : PRESENT;
}

struct value stat_number(const struct stat_line *line, enum stat_field field)
{
    return field <= line->count ? integer_value(line->numbers[field]) : absent(UNSUPPORTED);
}

struct value stat_time(const struct stat_line *line, enum stat_field field)
{
    return ticks_to_nanoseconds((uint64_t)line->numbers[field], (uint64_t)sysconf(_SC_CLK_TCK));
}

struct value stat_cpu_time(const struct stat_line *line)
{
    return sum_of(stat_time(line, STAT_USER_TICKS), stat_time(line, STAT_SYSTEM_TICKS));
}

bool letter_is_dead(char letter)
{
    return letter == 'Z' || letter == 'X' || letter == 'x';
}

const char *state_word(char letter)
{
    if (letter_is_dead(letter))
        return STATE_ZOMBIE;
    if (letter == 'T' || letter == 't')
        return STATE_STOPPED;
    return letter == 'R' ? STATE_RUNNING : letter == 'D' ? STATE_UNINTERRUPTIBLE : STATE_SLEEPING;
}
