#include "collect.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "census.h"
#include "clock.h"
#include "os/store.h"
#include "sharing.h"
#include "work.h"

/* A process that calls exec during each of this many readings is not reported. */
enum { MOST_ATTEMPTS = 12 };

struct collection {
    source_set sources;
    source_set to_read[SUBJECT_COUNT];
    /* One for each process, and then the host's. */
    struct reading *readings;
    size_t process_count;
    struct sharing sharing;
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
    if (reading->subject == OF_USER || reading->subject == OF_GROUP) {
        const struct value *const name = name_of_subject(reading->snapshot, reading->subject);
        if (!is_present(*name))
            return name->state;
    }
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

static void read_shared(const struct collection *collection, struct reading *shared)
{
    for (; shared->source < SOURCE_COUNT; shared->source++)
        if (collection->to_read[shared->subject] & BIT(shared->source))
            shared->outcomes[shared->source] = (uint8_t)read_source(shared);
}

/* Reads the user or the group of `process`, unless another worker came first. */
static void take_on(const struct collection *collection, struct reading *taker,
                    const struct reading *process, enum subject subject)
{
    struct reading *const shared = process->shared[subject];
    const struct reading *earlier = NULL;
    if (shared != NULL &&
        (atomic_compare_exchange_strong(&shared->taker, &earlier, taker) || earlier == taker)) {
        taker->taken_on = shared;
        read_shared(collection, shared);
    }
}

static void offer(struct collection *collection, struct reading *reading, enum subject subject,
                  enum state outcome)
{
    const struct value name = *name_of_subject(reading->snapshot, subject);
    reading->shared[subject] =
        sharing_find(&collection->sharing, subject, outcome == PRESENT ? name : absent(outcome));
}

static void read_own_source(struct collection *collection, struct reading *reading)
{
    const struct source_traits *const traits = &sources[reading->source];
    const enum state outcome = read_source(reading);
    reading->outcomes[reading->source] = (uint8_t)outcome;
    if (traits->identifies && outcome != PRESENT && outcome != TIMEOUT)
        give_up_on(reading, outcome);
    else if (traits->names != OF_PROCESS && collection->to_read[traits->names] != 0)
        offer(collection, reading, traits->names, outcome);
}

static void read_sources(struct collection *collection, struct reading *reading)
{
    for (; reading->source < SOURCE_COUNT && reading->snapshot->failure == NULL;
         reading->source++) {
        const enum subject subject = sources[reading->source].subject;
        if (!(collection->to_read[subject] & BIT(reading->source)))
            continue;
        if (subject == OF_PROCESS)
            read_own_source(collection, reading);
        else if (reading->shared[subject] != NULL)
            take_on(collection, reading, reading, subject);
        else
            reading->outcomes[reading->source] = TIMEOUT; /* as did the source that names it */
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
    reading->shared[OF_USER] = reading->shared[OF_GROUP] = NULL;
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

/* The host is soon read, so its worker then helps the others. */
static void read_host_and_help(const struct collection *collection, struct reading *host)
{
    read_shared(collection, host);
    if (host->taken_on != NULL) /* it stalled there */
        read_shared(collection, host->taken_on);
    for (size_t i = 0; i < collection->process_count; i++) {
        take_on(collection, host, &collection->readings[i], OF_USER);
        take_on(collection, host, &collection->readings[i], OF_GROUP);
    }
}

static void read_item(void *context, size_t item)
{
    struct collection *const collection = context;
    struct reading *const reading = &collection->readings[item];
    if (reading->subject == OF_HOST) {
        read_host_and_help(collection, reading);
        return;
    }
    for (bool over = false; !over; release(reading)) {
        if (reading->process == NULL) {
            reading->process = os_create(reading->snapshot->pid, collection->sources);
            reading->snapshot->taken_at = clock_wall();
        }
        read_sources(collection, reading);
        over = verify(reading);
    }
}

static bool skip_stalled_source(void *context, size_t item)
{
    struct reading *reading = &((const struct collection *)context)->readings[item];
    if (reading->taken_on != NULL && reading->taken_on->source < SOURCE_COUNT)
        reading = reading->taken_on;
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
        reading->shared[OF_HOST] = &collection->readings[collection->process_count];
        sharing_deliver(reading);
        give_reasons(plan, reading);
    }
    arena_free(&census.arena);
}

static void sort_by_subject(source_set wanted, source_set to_read[static SUBJECT_COUNT])
{
    const source_set available = sources_of_system(os_system);
    EACH_SOURCE (source) {
        const struct source_traits *const traits = &sources[source];
        const bool has_reader = !traits->part_of && (source < ANY_CHILDREN || source == ANY_USER);
        if (has_reader && (traits->identifies || (wanted & BIT(source))))
            to_read[traits->subject] |= BIT(source) & available;
    }
}

void collect(const struct plan *plan, struct snapshot *snapshots, size_t count)
{
    struct snapshot host = {0};
    struct collection collection = {.sources = plan->sources,
                                    .readings = allocate_zeroed(count + 1, sizeof(struct reading)),
                                    .process_count = count,
                                    .sharing.lock = PTHREAD_MUTEX_INITIALIZER};
    sort_by_subject(plan->sources, collection.to_read);
    for (size_t i = 0; i < count; i++)
        collection.readings[i].snapshot = &snapshots[i];
    collection.readings[count].snapshot = &host;
    collection.readings[count].subject = OF_HOST;
    /* Together these are as much work as a process. */
    const bool worth_a_helper = collection.to_read[OF_HOST] && collection.to_read[OF_GROUP];
    work_run(&(struct work){.count = count + 1,
                            .items_per_thread = worth_a_helper ? 1 : 4,
                            .context = &collection,
                            .run = read_item,
                            .stalled = skip_stalled_source});
    finish(plan, &collection);
    sharing_free(&collection.sharing);
    arena_free(&host.arena);
    free(collection.readings);
}
