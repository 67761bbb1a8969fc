/* Whether a report holds the marks of more than one process or program. */
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "soak/soak.h"

/* A bit for each digit that follows `mark`, except in "NAME [PID]", which names another. */
static unsigned marks_in(const char *text, const char *mark)
{
    unsigned marks = 0;
    while ((text = strstr(text, mark)) != NULL)
        if (text += strlen(mark), *text >= '0' && *text <= '9' && strncmp(text + 1, " [", 2) != 0)
            marks |= 1U << (*text - '0');
    return marks;
}

static const char *blend_in(const char *text, unsigned lives, unsigned ghosts)
{
    if (__builtin_popcount(lives | marks_in(text, "life-")) > 1)
        return "a blend of two processes";
    return __builtin_popcount(ghosts | marks_in(text, "ghost-")) > 1 ? "a blend of two programs"
                                                                     : NULL;
}

const char *fault_in_text(const char *report)
{
    return blend_in(report, 0, 0);
}

static json_int_t integer_in(const json_t *report, const char *section, const char *name)
{
    return json_integer_value(json_object_get(json_object_get(report, section), name));
}

static unsigned mark_of_size(json_int_t bytes)
{
    return bytes >= GHOST_BYTES ? 1U << (bytes / GHOST_BYTES - 1) : 0;
}

const char *fault_in_json(const char *report)
{
    json_t *const json = json_loads(report, JSON_REJECT_DUPLICATES, NULL);
    if (json == NULL)
        return "not JSON";
    /* Relatives and peers rightly run other programs. */
    json_t *const tree = json_object_get(json, "tree");
    for (size_t i = json_array_size(tree); i-- > 0;)
        if (json_integer_value(json_object_get(json_array_get(tree, i), "depth")) != 0)
            json_array_remove(tree, i);
    json_object_del(json_object_get(json, "change"), "tree");
    json_t *const fds = json_object_get(json, "fds");
    for (size_t i = 0; i < json_array_size(fds); i++)
        json_object_del(json_array_get(fds, i), "peer_name");

    const json_int_t limit = integer_in(json, "files", "limit");
    /* Between fork and exec a process is a copy of this program. */
    const char *const name =
        json_string_value(json_object_get(json_object_get(json, "process"), "name"));
    char *const text = json_dumps(json, JSON_COMPACT);
    const char *const fault =
        blend_in(text, limit > 0 ? 1U << (limit - FIRST_FILE_LIMIT) : 0,
                 mark_of_size(integer_in(json, "memory", "virtual_bytes")) |
                     mark_of_size(integer_in(json, "maps_total", "virtual_bytes")) |
                     (name != NULL && strcmp(name, "soak") == 0 ? 1U << GHOSTS : 0));
    free(text);
    json_decref(json);
    return fault;
}
