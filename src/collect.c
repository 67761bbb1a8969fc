#include "collect.h"

#include <stdlib.h>

#include "census.h"
#include "clock.h"
#include "os/os.h"
#include "os/store.h"
#include "work.h"

/* A process that calls exec during each of this many readings is not reported. */
enum { MOST_ATTEMPTS = 12 };

/* Kept outside the worker, so that another can carry on after a stall. */
struct reading {
    struct snapshot *snapshot;
    struct os_process *process;
    source_set to_read;
    /* The source being read; SOURCE_COUNT while verifying. */
    enum source source;
    unsigned attempts;
    uint64_t stalled_locks;
    uint8_t outcomes[SOURCE_COUNT]; /* enum state */
};

struct collection {
    source_set sources;
    struct reading *readings;
    size_t process_count;
};

struct start {
    const char *procfs;
    enum state state;
};

static void start_backend(void *context, size_t item)
{
    (void)item;
    struct start *const start = context;
    start->state = os_start(start->procfs);
}

enum state collect_start(const char *procfs)
{
    struct start start = {procfs, TIMEOUT};
    work_run(&(struct work){.count = 1,
                            .items_per_thread = 1,
                            .may_run_in_place = procfs == NULL,
                            .context = &start,
                            .run = start_backend});
    return start.state;
}

static enum state read_source(const struct reading *reading)
{
    const enum lock lock = sources[reading->source].lock;
    if (reading->stalled_locks & BIT(lock))
        return TIMEOUT;
    if (lock == MEMORY_LOCK && !work_is_guarded())
        return FAILED;
    if (reading->source == ANY_USER)
        return store_user_name(reading->snapshot);
    return os_read(reading->process, reading->source, reading->snapshot);
}

static void give_up_on(const struct reading *reading, enum state state)
{
    struct snapshot *const snapshot = reading->snapshot;
    snapshot->is_gone = state == GONE;
    if (state == GONE)
        snapshot->failure =
            reading->attempts == 0 ? "no such process" : "exited while it was being read";
    else
        snapshot->failure =
            state == DENIED ? "exists, but is hidden from this user; try sudo" : "cannot be read";
}

static void read_sources(struct reading *reading)
{
    struct snapshot *const snapshot = reading->snapshot;
    for (; reading->source < SOURCE_COUNT && snapshot->failure == NULL; reading->source++) {
        if (!(reading->to_read & BIT(reading->source)))
            continue;
        const enum state outcome = read_source(reading);
        reading->outcomes[reading->source] = (uint8_t)outcome;
        if (sources[reading->source].identifies && outcome != PRESENT && outcome != TIMEOUT)
            give_up_on(reading, outcome);
    }
}

/* Returns whether the reading is over. */
static bool verify(struct reading *reading)
{
    struct snapshot *const snapshot = reading->snapshot;
    if (snapshot->failure != NULL || (reading->stalled_locks & BIT(EXEC_LOCK)))
        return true;
    const enum sameness sameness = os_verify(reading->process);
    if (sameness == SAME_PROCESS)
        return true;
    snapshot_clear(snapshot);
    reading->attempts++;
    reading->source = NO_SOURCE;
    if (sameness == GONE_PROCESS)
        give_up_on(reading, GONE);
    else if (reading->attempts == MOST_ATTEMPTS)
        snapshot->failure = "changed its program or its threads during every reading";
    return snapshot->failure != NULL;
}

static void release(struct reading *reading)
{
    if (reading->process != NULL)
        os_destroy(reading->process);
    reading->process = NULL;
}

static void read_item(void *context, size_t item)
{
    const struct collection *const collection = context;
    struct reading *const reading = &collection->readings[item];
    if (item == collection->process_count) {
        read_sources(reading);
        return;
    }
    for (bool over = false; !over; release(reading)) {
        if (reading->process == NULL) {
            reading->process = os_create(reading->snapshot->pid, collection->sources);
            reading->snapshot->taken_at = clock_wall();
        }
        read_sources(reading);
        over = verify(reading);
    }
}

static bool skip_stalled_source(void *context, size_t item)
{
    struct reading *const reading = &((const struct collection *)context)->readings[item];
    if (reading->source == SOURCE_COUNT) {
        /* It went into exec after the first read, so the figures may be of two programs. */
        reading->snapshot->failure = "stopped answering while it was being read";
        release(reading);
        return false;
    }
    const enum lock lock = sources[reading->source].lock;
    if (lock != NO_LOCK)
        reading->stalled_locks |= BIT(lock);
    reading->outcomes[reading->source++] = TIMEOUT;
    return true;
}

/* Why something that comes from `wanted` is missing; PRESENT if all of them were read. */
static enum state outcome_of(const struct reading *reading, source_set wanted)
{
    for (wanted &= sources_of_system(os_system); wanted != 0; wanted &= wanted - 1) {
        const enum source source = (enum source)__builtin_ctzll(wanted);
        const enum source reader = sources[source].part_of ? sources[source].part_of : source;
        if (reading->outcomes[reader] != PRESENT)
            return (enum state)reading->outcomes[reader];
    }
    return PRESENT;
}

static void copy_host(struct reading *reading, const struct reading *host)
{
    struct snapshot *const snapshot = reading->snapshot;
    EACH_SOURCE (source)
        if (sources[source].of_host)
            reading->outcomes[source] = host->outcomes[source];
    EACH_FIELD (id) {
        const struct value value = host->snapshot->values[id];
        if (is_present(value) && fields[id].unit == UNIT_TEXT)
            snapshot->values[id] = snapshot_text(snapshot, span_of(value.text));
        else if (value.state != UNREAD)
            snapshot->values[id] = value;
    }
}

static void give_reasons(const struct plan *plan, const struct reading *reading)
{
    struct value *const values = reading->snapshot->values;
    EACH_FIELD (id) {
        if (!plan->fields[id] || values[id].state != UNREAD || fields[id].derive != NULL)
            continue;
        const enum state outcome = outcome_of(reading, field_sources(&fields[id], os_system));
        values[id] = absent(outcome == PRESENT ? UNSUPPORTED : outcome);
    }
    EACH_FIELD (id) {
        const struct field *const field = &fields[id];
        if (plan->fields[id] && field->derive != NULL)
            values[id] = field->derive(
                (const struct value[]){values[field->inputs[0]], values[field->inputs[1]]});
    }
    EACH_TABLE (id) {
        if (!(layouts[id].filled_by & plan->sources))
            continue;
        const enum state outcome = outcome_of(reading, layouts[id].filled_by);
        if (outcome != PRESENT)
            reading->snapshot->tables[id] = (struct table){0};
        reading->snapshot->tables[id].state = outcome;
    }
}

static void finish(const struct plan *plan, const struct collection *collection)
{
    struct census census = {0};
    if (plan->sources & BIT(ANY_CHILDREN))
        census_take(&census, false);
    for (size_t i = 0; i < collection->process_count; i++) {
        struct reading *const reading = &collection->readings[i];
        struct snapshot *const snapshot = reading->snapshot;
        if (snapshot->failure == NULL && !is_present(snapshot->values[PROCESS_PID]))
            snapshot->failure = "timed out";
        if (snapshot->failure != NULL)
            continue;
        if (plan->sources & BIT(ANY_CHILDREN))
            reading->outcomes[ANY_CHILDREN] = (uint8_t)census_store_children(&census, snapshot);
        copy_host(reading, &collection->readings[collection->process_count]);
        give_reasons(plan, reading);
    }
    arena_free(&census.arena);
}

void collect(const struct plan *plan, struct snapshot *snapshots, size_t count)
{
    source_set of_process = 0;
    source_set of_host = 0;
    EACH_SOURCE (source) {
        const struct source_traits *const traits = &sources[source];
        const bool has_reader = !traits->part_of && (source < ANY_CHILDREN || source == ANY_USER);
        if (has_reader && (traits->identifies || (plan->sources & BIT(source))))
            *(traits->of_host ? &of_host : &of_process) |= BIT(source);
    }

    struct snapshot host = {0};
    struct collection collection = {plan->sources,
                                    allocate_zeroed(count + 1, sizeof(struct reading)), count};
    for (size_t i = 0; i < count; i++) {
        collection.readings[i].snapshot = &snapshots[i];
        collection.readings[i].to_read = of_process & sources_of_system(os_system);
    }
    collection.readings[count] = (struct reading){.snapshot = &host, .to_read = of_host};
    work_run(&(struct work){.count = count + 1,
                            .items_per_thread = 4,
                            .context = &collection,
                            .run = read_item,
                            .stalled = skip_stalled_source});
    finish(plan, &collection);
    snapshot_clear(&host);
    free(collection.readings);
}
