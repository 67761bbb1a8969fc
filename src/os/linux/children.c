/* A process's children by its own account, which includes those that hidepid hides. */
#include "os/linux/procfs.h"
#include "os/store.h"

enum state os_list_children(int32_t pid, struct arena *arena, struct id_list *children)
{
    char path[ID_PATH_BYTES];
    struct id_list threads;
    const enum state state = list_ids(procfs.dir, id_path(path, pid, "task"), 0, arena, &threads);
    for (size_t i = 0; i < threads.count; i++) {
        struct span text;
        read_file(procfs.dir, arena_printf(arena, "%s/%d/children", path, threads.ids[i]), &text);
        for (uint64_t id = 0; span_unsigned(span_take_word(&text), 10, &id) && id <= INT32_MAX;)
            id_list_add(children, arena, (int32_t)id);
    }
    return state;
}
