#include "os/linux/cgroup_paths.h"

#include "buffer.h"
#include "os/linux/process.h"

uint64_t hierarchies_of(struct span controllers)
{
    uint64_t named = 0;
    while (controllers.length > 0) {
        const struct span name = span_take_until(&controllers, ',');
        named |= span_is(name, "memory")    ? BIT(BY_MEMORY)
                 : span_is(name, "cpu")     ? BIT(BY_CPU)
                 : span_is(name, "pids")    ? BIT(BY_PIDS)
                 : span_is(name, "freezer") ? BIT(BY_FREEZER)
                                            : 0;
    }
    return named;
}

static struct cgroups parse_membership(struct span text)
{
    struct cgroups cgroups = {0};
    for (struct span line; span_take_line(&text, &line);) {
        span_take_until(&line, ':');
        const struct span controllers = span_take_until(&line, ':');
        cgroups.has_version_1 |= controllers.length > 0;
        const uint64_t named = controllers.length > 0 ? hierarchies_of(controllers) : BIT(UNIFIED);
        for (enum hierarchy hierarchy = 0; hierarchy < HIERARCHIES; hierarchy++)
            if ((named & BIT(hierarchy)) && span_starts(line, "/"))
                cgroups.paths[hierarchy] = line;
    }
    return cgroups;
}

/* As snapshot.groups: the oldest version in use, and a line for each hierarchy. */
static struct value name_of(const struct cgroups *cgroups, struct arena *arena)
{
    struct buffer name = {0};
    buffer_add(&name, cgroups->has_version_1 ? "1" : "2");
    for (enum hierarchy hierarchy = 0; hierarchy < HIERARCHIES; hierarchy++) {
        buffer_append(&name, cgroups->paths[hierarchy].at, cgroups->paths[hierarchy].length);
        buffer_add(&name, "\n");
    }
    return text_value(buffer_finish(&name, arena));
}

struct cgroups cgroups_of(const struct snapshot *snapshot)
{
    struct span lines = span_of(snapshot->groups.text + 1);
    struct cgroups cgroups = {.has_version_1 = snapshot->groups.text[0] == '1'};
    for (enum hierarchy hierarchy = 0; hierarchy < HIERARCHIES; hierarchy++)
        cgroups.paths[hierarchy] = span_take_until(&lines, '\n');
    return cgroups;
}

enum state read_cgroups(struct os_process *process, struct snapshot *snapshot)
{
    struct span text;
    const enum state state = read_file(process->live_dir, "cgroup", &text);
    if (state != PRESENT)
        return state;
    const struct cgroups cgroups = parse_membership(text);
    snapshot->groups = name_of(&cgroups, &snapshot->arena);
    struct span path = {0};
    for (enum hierarchy hierarchy = 0; hierarchy < HIERARCHIES; hierarchy++)
        if (cgroups.paths[hierarchy].length > 0 && (path.length == 0 || span_is(path, "/")))
            path = cgroups.paths[hierarchy];
    if (path.length > 0)
        snapshot->values[CGROUP_PATH] = snapshot_text(snapshot, path);
    return PRESENT;
}
