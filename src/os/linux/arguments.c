/* The command line, which a process may have overwritten. */
#include "os/linux/process.h"

/* A name may hold any byte, as those of npm do. Only a space before the = marks a title. */
static bool starts_variable(struct span text)
{
    return span_contains(span_take_until(&text, ' '), "=");
}

/*
 * With its last NUL overwritten, the kernel reads on past the arguments. That is right for a long
 * title, and shows the first variable of the environment otherwise.
 */
static bool cut_environment(const struct os_process *process, struct span *text)
{
    const uint64_t start = (uint64_t)process->live_stat.numbers[STAT_ARGS_START];
    const uint64_t end = (uint64_t)process->live_stat.numbers[STAT_ARGS_END];
    if (end <= start || text->length <= end - start)
        return false;
    if (starts_variable(span_after(*text, end - start)))
        text->length = end - start;
    return true;
}

enum state read_arguments(struct os_process *process, struct snapshot *snapshot)
{
    /* Without stat there is no telling where the arguments end. */
    if (!process->has_stat)
        return TIMEOUT;
    struct span text;
    const enum state state = read_file(process->live_dir, "cmdline", &text);
    if (state != PRESENT || text.length == 0)
        return state != PRESENT ? state : NONE;
    const bool overran = cut_environment(process, &text);

    size_t tail = 0;
    while (tail < text.length && text.at[text.length - 1 - tail] == '\0')
        tail++;
    text.length -= tail;
    size_t count = text.length > 0;
    for (size_t i = 0; i < text.length; i++)
        count += text.at[i] == '\0';
    /* A few empty arguments at the end are real; a run of them is what a shorter title left. */
    const size_t empty = tail > 0 ? tail - 1 : 0;
    const bool padded = empty > (count > 1 ? 2 : 1) || count == 0;

    struct list *const list = snapshot_list(snapshot, count + (padded ? 0 : empty));
    const char *next = arena_copy(&snapshot->arena, text.at, text.length);
    for (; list->count < count; next += strlen(next) + 1)
        list->items[list->count++] = next;
    while (!padded && list->count < count + empty)
        list->items[list->count++] = "";
    snapshot->values[PROCESS_ARGS] = list_value(list);
    snapshot->values[PROCESS_ARGS_REWRITTEN] = integer_value(padded || overran || tail == 0);
    return PRESENT;
}
