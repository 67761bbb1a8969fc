/* The limits of a process's cgroup and of those above it, in version 1, version 2 or a mix. */
#include <fcntl.h>
#include <limits.h>
#include <math.h>

#include "os/linux/cgroup_mounts.h"
#include "os/linux/process.h"
#include "units.h"

/* Version 1 writes "no limit" as the largest number of whole pages. */
#define NO_MEMORY_LIMIT (INT64_C(1) << 62)

/* One cgroup on the way from the process's own to the top of the mount. */
struct level {
    const struct cgroup_mount *mount;
    struct span path;
    bool version_2;
};

static bool own_level_in(const struct cgroups *cgroups, enum hierarchy hierarchy,
                         struct level *level)
{
    *level = (struct level){find_cgroup_mount(cgroups, hierarchy), {0}, hierarchy == UNIFIED};
    if (level->mount == NULL)
        return false;
    level->path = cgroups->paths[hierarchy];
    span_take_suffix(&level->path, "/");
    return true;
}

static enum hierarchy hierarchy_of(const struct cgroups *cgroups, enum hierarchy controller)
{
    return cgroups->paths[controller].length > 0 ? controller : UNIFIED;
}

static bool own_level(const struct cgroups *cgroups, enum hierarchy controller, struct level *level)
{
    return own_level_in(cgroups, hierarchy_of(cgroups, controller), level);
}

static bool is_in_host_root(const struct cgroups *cgroups, enum hierarchy hierarchy)
{
    return span_is(cgroups->paths[hierarchy], "/") && paths_start_at_host_root();
}

static bool go_up(struct level *level)
{
    if (level->path.length <= strlen(level->mount->root))
        return false;
    while (level->path.at[--level->path.length] != '/')
        continue;
    return true;
}

static enum state read_at(const struct level *level, const char *name, struct span *text)
{
    const struct span below = span_after(level->path, strlen(level->mount->root));
    char path[PATH_MAX];
    *text = (struct span){0};
    if (strlen(level->mount->point) + below.length + strlen(name) + 2 > sizeof path)
        return FAILED;
    stpcpy(stpcpy(mempcpy(stpcpy(path, level->mount->point), below.at, below.length), "/"), name);
    return read_file(AT_FDCWD, path, text);
}

/* The number after `key` in a file; "" for the first word. */
static struct value number_at(const struct level *level, const char *name, const char *key,
                              int64_t scale)
{
    struct span text;
    const enum state state = read_at(level, name, &text);
    if (state != PRESENT)
        return absent(state);
    if (span_starts(text, "max") || span_starts(text, "-1"))
        return absent(UNLIMITED);
    return span_number(*key != '\0' ? span_find_key(text, key) : text, scale);
}

static struct value path_of(const struct level *level, struct snapshot *snapshot)
{
    return level->path.length > 0 ? snapshot_text(snapshot, level->path) : text_value("/");
}

static struct value path_beside(struct value figure, const struct level *level,
                                struct snapshot *snapshot)
{
    return is_present(figure) ? path_of(level, snapshot) : figure;
}

struct bound {
    struct level level;
    struct value limit, usage, reclaimable;
    /* The bound with the least is the one that bites first. */
    double room, least_room_below;
};

/* A level with no limit file has no limit, provided that the level itself is there. */
static struct bound tightest(const struct level *own, void (*read_bound)(struct bound *bound))
{
    struct bound best = {.level = *own, .limit = absent(UNSUPPORTED), .room = HUGE_VAL};
    struct level level = *own;
    do {
        struct bound bound = {.level = level, .least_room_below = best.room};
        if (level.path.length == 0 && paths_start_at_host_root())
            bound.limit = absent(level.path.length == own->path.length ? UNLIMITED : UNSUPPORTED);
        else
            read_bound(&bound);
        if (is_unreadable(bound.limit.state))
            return (struct bound){.level = *own, .limit = bound.limit};
        if (is_present(bound.limit) && bound.room < best.room)
            best = bound;
        else if (bound.limit.state == UNLIMITED && best.limit.state == UNSUPPORTED)
            best.limit = bound.limit;
    } while (go_up(&level));
    struct span ignored;
    if (best.limit.state == UNSUPPORTED &&
        read_at(own, own->version_2 ? "cgroup.controllers" : "notify_on_release", &ignored) ==
            PRESENT)
        best.limit = absent(UNLIMITED);
    return best;
}

static void add_usage(struct bound *bound, const char *name)
{
    bound->usage = number_at(&bound->level, name, "", 1);
    bound->room = (double)integer_or(bound->limit, 0) - (double)integer_or(bound->usage, 0);
}

static const char *memory_usage_file(const struct level *level)
{
    return level->version_2 ? "memory.current" : "memory.usage_in_bytes";
}

static struct value reclaimable_memory(const struct level *level)
{
    static const char *const version_1_keys[] = {"total_active_file ", "total_inactive_file ",
                                                 "total_slab_reclaimable "};
    static const char *const version_2_keys[] = {"active_file ", "inactive_file ",
                                                 "slab_reclaimable "};
    struct span text;
    const enum state state = read_at(level, "memory.stat", &text);
    if (state != PRESENT)
        return absent(state);
    struct span lines[COUNT_OF(version_2_keys)];
    span_find_keys(text, level->version_2 ? version_2_keys : version_1_keys, COUNT_OF(lines),
                   lines);
    return sum_of(sum_of(span_number(lines[0], 1), span_number(lines[1], 1)),
                  integer_value(integer_or(span_number(lines[2], 1), 0)));
}

static void read_memory_bound(struct bound *bound)
{
    const struct level *const level = &bound->level;
    bound->limit =
        number_at(level, level->version_2 ? "memory.max" : "memory.limit_in_bytes", "", 1);
    if (integer_or(bound->limit, 0) >= NO_MEMORY_LIMIT)
        bound->limit = absent(UNLIMITED);
    if (!is_present(bound->limit))
        return;
    add_usage(bound, memory_usage_file(level));
    if (bound->room >= bound->least_room_below)
        return;
    /* Cache is room too, or a parent full of it would hide a child that is about to be killed. */
    bound->reclaimable = reclaimable_memory(level);
    bound->room += (double)integer_or(bound->reclaimable, 0);
}

enum state read_cgroup_memory(struct os_process *process, struct snapshot *snapshot)
{
    (void)process;
    const struct cgroups cgroups = cgroups_of(snapshot);
    struct level own;
    if (!own_level(&cgroups, BY_MEMORY, &own))
        return UNSUPPORTED;
    struct bound bound = tightest(&own, read_memory_bound);
    struct value *const values = snapshot->values;
    if (is_present(bound.limit)) {
        values[CGROUP_LIMIT_PATH] = path_of(&bound.level, snapshot);
        values[CGROUP_RECLAIMABLE] = bound.reclaimable;
    } else {
        add_usage(&bound, memory_usage_file(&own));
    }
    values[CGROUP_MEMORY_LIMIT] = bound.limit;
    values[CGROUP_MEMORY] = bound.usage;
    /* Version 1 counts a kill only where the victim was; version 2 also in the levels above. */
    const struct level *const counted = own.version_2 ? &bound.level : &own;
    values[CGROUP_OOM_KILLS] =
        number_at(counted, own.version_2 ? "memory.events" : "memory.oom_control", "oom_kill ", 1);
    values[CGROUP_OOM_KILLS_PATH] = path_beside(values[CGROUP_OOM_KILLS], counted, snapshot);
    return bound.limit.state == UNLIMITED ? NONE : bound.limit.state;
}

static void read_cpu_bound(struct bound *bound)
{
    const struct level *const level = &bound->level;
    const struct value quota =
        number_at(level, level->version_2 ? "cpu.max" : "cpu.cfs_quota_us", "", 1);
    bound->limit = quota;
    if (!is_present(quota))
        return;
    struct span text;
    read_at(level, level->version_2 ? "cpu.max" : "cpu.cfs_period_us", &text);
    bound->limit = ratio_of(quota, span_number(span_word(text, level->version_2), 1), 1);
    bound->room = is_present(bound->limit) ? bound->limit.real : 0;
}

enum state read_cgroup_cpu(struct os_process *process, struct snapshot *snapshot)
{
    (void)process;
    const struct cgroups cgroups = cgroups_of(snapshot);
    static const struct keyed_field lines[] = {
        {"nr_throttled ", CGROUP_THROTTLED_PERIODS, 1},
        {"throttled_time ", CGROUP_THROTTLED, 1},
        {"throttled_usec ", CGROUP_THROTTLED, MICROSECOND},
    };
    if (is_in_host_root(&cgroups, hierarchy_of(&cgroups, BY_CPU))) {
        snapshot->values[CGROUP_CPU_LIMIT] = absent(UNLIMITED);
        return NONE;
    }
    struct level own;
    if (!own_level(&cgroups, BY_CPU, &own))
        return UNSUPPORTED;
    const struct bound bound = tightest(&own, read_cpu_bound);
    snapshot->values[CGROUP_CPU_LIMIT] = bound.limit;
    if (!is_present(bound.limit))
        return bound.limit.state == UNLIMITED ? NONE : bound.limit.state;
    snapshot->values[CGROUP_CPU_LIMIT_PATH] = path_of(&bound.level, snapshot);
    struct span text;
    const enum state state = read_at(&bound.level, "cpu.stat", &text);
    store_keyed(snapshot, text, lines, COUNT_OF(lines), span_number);
    return state;
}

static void read_task_bound(struct bound *bound)
{
    bound->limit = number_at(&bound->level, "pids.max", "", 1);
    if (is_present(bound->limit))
        add_usage(bound, "pids.current");
}

enum state read_cgroup_tasks(struct os_process *process, struct snapshot *snapshot)
{
    (void)process;
    const struct cgroups cgroups = cgroups_of(snapshot);
    if (is_in_host_root(&cgroups, hierarchy_of(&cgroups, BY_PIDS))) {
        snapshot->values[CGROUP_TASK_LIMIT] = absent(UNLIMITED);
        return UNSUPPORTED;
    }
    struct level own;
    if (!own_level(&cgroups, BY_PIDS, &own))
        return UNSUPPORTED;
    struct bound bound = tightest(&own, read_task_bound);
    if (!is_present(bound.limit))
        add_usage(&bound, "pids.current");
    snapshot->values[CGROUP_TASKS_PATH] = path_beside(bound.usage, &bound.level, snapshot);
    snapshot->values[CGROUP_TASK_LIMIT] = bound.limit;
    snapshot->values[CGROUP_TASKS] = bound.usage;
    return PRESENT;
}

static struct value frozen_in(const struct cgroups *cgroups, enum hierarchy hierarchy)
{
    if (is_in_host_root(cgroups, hierarchy))
        return integer_value(false);
    struct level own;
    if (!own_level_in(cgroups, hierarchy, &own))
        return absent(UNSUPPORTED);
    struct span text;
    const enum state state =
        read_at(&own, own.version_2 ? "cgroup.events" : "freezer.state", &text);
    /* The root has no such file, and cannot be frozen. */
    if (state != PRESENT)
        return state == UNSUPPORTED && own.path.length == 0 ? integer_value(false) : absent(state);
    return integer_value(span_starts(text, "FROZEN") || span_contains(text, "frozen 1"));
}

enum state read_cgroup_freezer(struct os_process *process, struct snapshot *snapshot)
{
    (void)process;
    const struct cgroups cgroups = cgroups_of(snapshot);
    const struct value unified = frozen_in(&cgroups, UNIFIED);
    const struct value separate = frozen_in(&cgroups, BY_FREEZER);
    snapshot->values[CGROUP_FROZEN] =
        is_positive(separate) || unified.state == UNSUPPORTED ? separate : unified;
    return PRESENT;
}
