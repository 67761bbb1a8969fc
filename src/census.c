#include "census.h"

#include <stdlib.h>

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
            (struct glance){.pid = list.ids[census->count], .ppid = -1, .state = TIMEOUT};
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

struct roll_call {
    struct census *census;
    /* For each glance. */
    struct id_list *children;
};

static void ask_for_children(void *context, size_t item)
{
    const struct roll_call *const call = context;
    const struct glance *const parent = &call->census->glances[item];
    if (parent->state == PRESENT)
        os_list_children(parent->pid, &call->census->arena, &call->children[item]);
}

static bool has_blind_spot(const struct census *census)
{
    for (size_t i = 0; i < census->count; i++)
        if (census->glances[i].state != PRESENT)
            return true;
    return census_find(census, 1) == census->count;
}

/* A process that cannot be seen or read is still named by its parent. */
static void add_unseen_children(struct census *census, int32_t own_pid)
{
    const size_t seen = census->count;
    struct roll_call call = {census, arena_allocate(&census->arena, seen * sizeof *call.children)};
    work_run(&(struct work){
        .count = seen, .items_per_thread = 64, .context = &call, .run = ask_for_children});
    size_t most = seen;
    for (size_t i = 0; i < seen; i++)
        most += call.children[i].count;
    struct glance *const glances = arena_allocate(&census->arena, most * sizeof *glances);
    census->glances = memcpy(glances, census->glances, seen * sizeof *glances);

    size_t count = seen;
    for (size_t i = 0; i < seen; i++) {
        for (size_t child = 0; child < call.children[i].count; child++) {
            const int32_t pid = call.children[i].ids[child];
            const size_t known = census_find(census, pid);
            if (known == seen && pid != own_pid)
                glances[count++] = (struct glance){DENIED, pid, glances[i].pid};
            else if (known < seen && glances[known].state != PRESENT)
                glances[known].ppid = glances[i].pid;
        }
    }
    census->count = count;
    qsort(glances, count, sizeof *glances, by_pid);
}

void census_take(struct census *census, bool with_groups)
{
    *census = (struct census){.state = TIMEOUT, .with_groups = with_groups};
    work_run(&(struct work){
        .count = 1, .items_per_thread = 1, .context = census, .run = list_processes});
    work_run(&(struct work){
        .count = census->count, .items_per_thread = 64, .context = census, .run = glance_at});
    const int32_t own_pid = os_own_pid();
    size_t kept = 0;
    for (size_t i = 0; i < census->count; i++)
        if (census->glances[i].state != GONE && census->glances[i].pid != own_pid)
            census->glances[kept++] = census->glances[i];
    census->count = kept;
    if (kept > 0 && os_is_live() && has_blind_spot(census))
        add_unseen_children(census, own_pid);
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
        if (child->ppid != snapshot->pid || child->pid == child->ppid)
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
