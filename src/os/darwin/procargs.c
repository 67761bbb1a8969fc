#include "os/darwin/procargs.h"

static struct span base_name(struct span path)
{
    while (span_contains(path, "/"))
        span_take_until(&path, '/');
    return path;
}

/* Whether argv[0] is what a shell or a launcher passes, and so no title written over it. */
static bool names_program(struct span first, struct span path)
{
    span_take_prefix(&first, "-"); /* a login shell */
    const struct span name = base_name(path);
    return span_equal(first, path) || span_equal(first, name) ||
           (span_equal(base_name(first), name) && !span_contains(first, " "));
}

static bool looks_like_variable(struct span text)
{
    return !span_starts(text, "-") && span_contains(span_take_word(&text), "=");
}

/*
 * The kernel does not say where the arguments end, and argc is the one from exec. A title that
 * covers several of them leaves fewer strings than that, and then the environment is next.
 */
static size_t count_before_environment(const struct list *list, struct span path)
{
    const struct span first = span_of(list->items[0]);
    if (span_contains(first, " ")) /* it may even end inside a variable */
        return 1;
    /* Another name for the program, as sh is for bash, has covered nothing. */
    const bool may_cover = first.length > base_name(path).length && !span_starts(first, "/");
    size_t kept = 1;
    while (kept < list->count && !(may_cover && looks_like_variable(span_of(list->items[kept]))))
        kept++;
    /* A short title is padded with NULs. */
    while (kept > 1 && list->items[kept - 1][0] == '\0')
        kept--;
    return kept;
}

struct value parse_procargs(struct snapshot *snapshot, struct span area, bool is_64_bit)
{
    int32_t count = 0;
    if (area.length < sizeof count)
        return absent(FAILED);
    memcpy(&count, area.at, sizeof count);
    area = span_after(area, sizeof count);
    if (count < 0 || (size_t)count > area.length)
        return absent(FAILED);

    /*
     * The path is padded to a word. Skipping all NULs instead would swallow an empty argv[0], and
     * then show the first variable of the environment as the last argument.
     */
    const size_t word = is_64_bit ? 8 : 4;
    struct span rest = area;
    const struct span path = span_take_until(&rest, '\0');
    area = span_after(area, (path.length + word) / word * word);

    struct list *const list = snapshot_list(snapshot, (size_t)count);
    while (list->count < (size_t)count && area.length > 0)
        list->items[list->count++] = snapshot_text(snapshot, span_take_until(&area, '\0')).text;
    if (list->count > 0 && !names_program(span_of(list->items[0]), path))
        list->count = count_before_environment(list, path);
    else if (list->count < (size_t)count)
        return absent(FAILED);
    snapshot->values[PROCESS_ARGS_REWRITTEN] = integer_value(list->count < (size_t)count);
    return list_value(list);
}
