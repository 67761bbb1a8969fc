#include "os/darwin/procargs.h"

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
    struct span path = area;
    const size_t path_bytes = span_take_until(&path, '\0').length + 1;
    area = span_after(area, (path_bytes + word - 1) / word * word);

    struct list *const list = snapshot_list(snapshot, (size_t)count);
    while (list->count < (size_t)count && area.length > 0)
        list->items[list->count++] = snapshot_text(snapshot, span_take_until(&area, '\0')).text;
    if (list->count < (size_t)count)
        return absent(FAILED);
    /* A title written over the arguments ends in a run of NULs. */
    size_t kept = list->count;
    while (kept > 0 && list->items[kept - 1][0] == '\0')
        kept--;
    if (list->count - kept > 2)
        list->count = kept;
    return list_value(list);
}
