#include "census.h"

#include <stdlib.h>
#include <unistd.h>

#include "work.h"

static void list_processes(void *context, size_t item)
{
    (void)item;
    struct census *const census = context;
    struct id_list list = {0};
    census->state = os_list_processes(&census->arena, &list);
    census->glances = arena_allocate(&census->arena, list.count * sizeof *census->glances);
    for (; census->count < list.count; census->count++)
        census->glances[census->count] =
            (struct glance){.pid = list.ids[census->count], .state = TIMEOUT};
}

static void glance_at(void *context, size_t item)
{
    struct census *const census = context;
    struct glance *const glance = &census->glances[item];
    glance->state = os_glance(glance, census->with_groups ? &census->arena : NULL);
}

static int by_pid(const void *left, const void *right)
{
    const int32_t left_pid = ((const struct glance *)left)->pid;
    const int32_t right_pid = ((const struct glance *)right)->pid;
    return (left_pid > right_pid) - (left_pid < right_pid);
}

void census_take(struct census *census, bool with_groups)
{
    *census = (struct census){.state = TIMEOUT, .with_groups = with_groups};
    work_run(&(struct work){
        .count = 1, .items_per_thread = 1, .context = census, .run = list_processes});
    work_run(&(struct work){
        .count = census->count, .items_per_thread = 64, .context = census, .run = glance_at});
    const int32_t own_pid = os_is_live() ? getpid() : -1;
    size_t kept = 0;
    for (size_t i = 0; i < census->count; i++)
        if (census->glances[i].state != GONE && census->glances[i].pid != own_pid)
            census->glances[kept++] = census->glances[i];
    census->count = kept;
}

size_t census_find(const struct census *census, int32_t pid)
{
    const struct glance key = {.pid = pid};
    const struct glance *const found =
        census->count > 0 ? bsearch(&key, census->glances, census->count, sizeof key, by_pid)
                          : NULL;
    return found != NULL ? (size_t)(found - census->glances) : census->count;
}

enum state census_store_children(const struct census *census, struct snapshot *snapshot)
{
    /* A saved copy holds only the processes that someone chose to save. */
    if (census->state != PRESENT || !os_is_live())
        return census->state != PRESENT ? census->state : UNSUPPORTED;
    int64_t zombies = 0;
    for (size_t i = 0; i < census->count; i++) {
        const struct glance *const child = &census->glances[i];
        if (child->state != PRESENT || child->ppid != snapshot->pid || child->pid == child->ppid)
            continue;
        struct value *const row = table_add_row(snapshot, TABLE_CHILDREN);
        row[TREE_PID] = integer_value(child->pid);
        row[TREE_NAME] = snapshot_text(snapshot, span_of(child->name));
        if (child->zombie)
            row[TREE_STATE] = text_value(STATE_ZOMBIE);
        zombies += child->zombie;
    }
    snapshot->values[PROCESS_CHILDREN] = unsigned_value(snapshot->tables[TABLE_CHILDREN].count);
    snapshot->values[PROCESS_ZOMBIE_CHILDREN] = integer_value(zombies);
    return PRESENT;
}
