#include "findings/findings.h"

#include <stdlib.h>

#include "clock.h"
#include "collect.h"
#include "findings/rule.h"
#include "units.h"

#define SECOND_LOOK_DELAY (100 * MILLISECOND)

static const struct rule rules[] = {
    {"zombie",
     {PROCESS_STATE, PROCESS_PPID},
     {PROCESS_PARENT_NAME, PROCESS_EXIT_CODE, PROCESS_EXIT_SIGNAL},
     .check = check_zombie},
    {"stopped",
     {PROCESS_STATE},
     {PROCESS_TRACER_PID, PROCESS_SIGNALS_PENDING},
     .check = check_stopped},
    {"frozen", {CGROUP_FROZEN}, {PROCESS_SIGNALS_PENDING}, .check = check_frozen},
    {"uninterruptible",
     {PROCESS_THREADS_UNINTERRUPTIBLE},
     {PROCESS_WAITS_ON, CGROUP_FROZEN},
     .check = check_uninterruptible},
    {"blocked_on_pipe", {PROCESS_STATE}, {PROCESS_WAITS_ON}, .check = check_blocked_on_pipe},
    {"fds_near_limit", {FILES_OPEN, FILES_LIMIT}, {FILES_FREE}, .check = check_fds_near_limit},
    {"listen_backlog", {FILES_WAITING_CONNECTIONS}, .check = check_listen_backlog},
    {"memory_near_limit",
     {CGROUP_MEMORY, CGROUP_MEMORY_LIMIT, CGROUP_RECLAIMABLE, CGROUP_LIMIT_PATH},
     {CGROUP_OOM_KILLS},
     .check = check_memory_near_limit},
    {"memory_growing",
     {MEMORY_FOOTPRINT},
     {MEMORY_ANON, MEMORY_SHARED, MEMORY_SWAP, MEMORY_COMPRESSED},
     .needs_change = true,
     .check = check_memory_growing},
    {"swapping",
     {MEMORY_FOOTPRINT},
     {MEMORY_SWAP, MEMORY_COMPRESSED, MEMORY_MAJOR_FAULTS, HOST_MEMORY_LEVEL},
     .check = check_swapping},
    {"cpu_throttled",
     {CGROUP_THROTTLED, CGROUP_CPU_LIMIT, CGROUP_CPU_LIMIT_PATH, CPU_PERCENT},
     {CGROUP_THROTTLED_PERIODS},
     .needs_change = true,
     .check = check_cpu_throttled},
    {"cpu_starved",
     {CPU_PERCENT},
     {CPU_WAIT_PERCENT, SCHED_ALLOWED_CPUS, HOST_CPUS, SCHED_NICE},
     .needs_change = true,
     .check = check_cpu_starved},
    {"busy_thread",
     {CPU_PERCENT},
     {PROCESS_THREADS},
     .needs_change = true,
     .check = check_busy_thread},
    {"deleted_files_open", {FILES_DELETED}, .check = check_deleted_files},
    {"exe_replaced",
     {PROCESS_EXE_DELETED},
     {PROCESS_EXE, PROCESS_EXE_REPLACED},
     .check = check_exe_replaced},
    {"main_thread_exited",
     {PROCESS_MAIN_THREAD_STATE, PROCESS_STATE, PROCESS_THREADS},
     {PROCESS_PPID, PROCESS_PARENT_NAME},
     .check = check_main_thread_exited},
    {"zombie_children", {PROCESS_ZOMBIE_CHILDREN}, .check = check_zombie_children},
};

static void plan_add_cheap(struct plan *plan, const enum field_id ids[MOST_RULE_FIELDS])
{
    for (size_t i = 0; i < MOST_RULE_FIELDS && ids[i] != NO_FIELD; i++)
        if (!(fields[ids[i]].flags & COSTLY))
            plan_add_field(plan, ids[i]);
}

void plan_add_findings(struct plan *plan, bool with_change)
{
    for (const struct rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
        if (rule->needs_change && !with_change)
            continue;
        plan_add_cheap(plan, rule->inputs);
        plan_add_cheap(plan, rule->extras);
    }
}

static bool was_read(const struct plan *plan, const struct snapshot *snapshot, enum field_id id)
{
    /* A table that was asked for brings its summary along. */
    const bool planned = plan->fields[id] || (fields[id].flags & COSTLY);
    return planned && is_present(snapshot->values[id]);
}

static bool can_check(const struct rule *rule, const struct plan *plan,
                      const struct inquiry *inquiry)
{
    for (size_t i = 0; i < MOST_RULE_FIELDS && rule->inputs[i] != NO_FIELD; i++)
        if (!was_read(plan, inquiry->report->now, rule->inputs[i]))
            return false;
    return !rule->needs_change || inquiry->changes != NULL;
}

static struct value keys_of(const struct rule *rule, const struct plan *plan, struct snapshot *now)
{
    struct list *const keys = snapshot_list(now, (size_t)2 * MOST_RULE_FIELDS);
    for (size_t i = 0; i < (size_t)2 * MOST_RULE_FIELDS; i++) {
        const enum field_id id =
            i < MOST_RULE_FIELDS ? rule->inputs[i] : rule->extras[i - MOST_RULE_FIELDS];
        if (id != NO_FIELD && was_read(plan, now, id))
            keys->items[keys->count++] = fields[id].key;
    }
    return list_value(keys);
}

/* Returns whether a rule wants a second look. */
static bool apply_rules(const struct plan *plan, const char *procfs, const struct report *report,
                        const struct snapshot *second_look)
{
    struct snapshot *const now = report->now;
    const bool has_change = report->change != NULL && report->change->state == PRESENT;
    struct inquiry inquiry = {.values = now->values,
                              .changes = has_change ? report->change->values : NULL,
                              .report = report,
                              .procfs = procfs,
                              .other_rows = {.arena = &now->arena},
                              .second_look = second_look};
    now->tables[TABLE_FINDINGS] = (struct table){.state = PRESENT};
    for (const struct rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
        inquiry.message.length = inquiry.next.length = 0;
        if (!can_check(rule, plan, &inquiry) || !rule->check(&inquiry))
            continue;
        struct value *const row = table_add_row(now, TABLE_FINDINGS);
        row[FINDING_ID] = text_value(rule->id);
        row[FINDING_MESSAGE] = snapshot_text(now, buffer_span(&inquiry.message));
        row[FINDING_FIELDS] = keys_of(rule, plan, now);
        if (inquiry.next.length > 0)
            row[FINDING_NEXT] = snapshot_text(now, buffer_span(&inquiry.next));
    }
    buffer_free(&inquiry.message);
    buffer_free(&inquiry.next);
    return inquiry.wants_second_look;
}

void findings_store(const struct plan *plan, const char *procfs, const struct report *reports,
                    size_t count)
{
    struct snapshot *looks = NULL;
    size_t *const owners = allocate_zeroed(count, sizeof *owners);
    size_t look_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (reports[i].now->failure != NULL || !apply_rules(plan, procfs, &reports[i], NULL))
            continue;
        looks = looks != NULL ? looks : allocate_zeroed(count, sizeof *looks);
        looks[look_count].pid = reports[i].now->pid;
        owners[look_count++] = i;
    }
    if (look_count > 0) {
        struct plan again = {0};
        plan_add_sources(&again, plan->sources & (BIT(L_TASKS) | BIT(L_TASK_SCHEDSTAT) |
                                                  BIT(M_THREADS) | BIT(M_FDS) | BIT(ANY_CHILDREN)));
        clock_sleep_until(clock_monotonic() + SECOND_LOOK_DELAY);
        collect(&again, looks, look_count);
    }
    for (size_t i = 0; i < look_count; i++) {
        apply_rules(plan, procfs, &reports[owners[i]], &looks[i]);
        snapshot_clear(&looks[i]);
    }
    free(looks);
    free(owners);
}
