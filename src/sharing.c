#include "sharing.h"

#include <stdlib.h>

#include "clock.h"
#include "units.h"

/* A group's counters give rates over the process's interval, so they must be of the same moment. */
#define GROUP_LIFETIME MILLISECOND

struct shared_reading {
    struct shared_reading *older;
    int64_t wanted_at;
    struct reading reading;
    struct snapshot snapshot;
};

struct value *name_of_subject(struct snapshot *snapshot, enum subject subject)
{
    return subject == OF_USER ? &snapshot->values[PROCESS_UID] : &snapshot->groups;
}

struct reading *sharing_find(struct sharing *sharing, enum subject subject, struct value name)
{
    const enum unit unit = subject == OF_USER ? UNIT_NUMBER : UNIT_TEXT;
    const int64_t now = clock_monotonic();
    pthread_mutex_lock(&sharing->lock);
    struct shared_reading *shared = sharing->newest[subject];
    if (shared == NULL || !values_equal(unit, *name_of_subject(&shared->snapshot, subject), name) ||
        (subject == OF_GROUP && now - shared->wanted_at > GROUP_LIFETIME)) {
        shared = allocate_zeroed(1, sizeof *shared);
        shared->older = sharing->newest[subject];
        shared->wanted_at = now;
        *name_of_subject(&shared->snapshot, subject) =
            value_copy(&shared->snapshot.arena, unit, name);
        shared->reading.snapshot = &shared->snapshot;
        shared->reading.subject = subject;
        sharing->newest[subject] = shared;
    }
    pthread_mutex_unlock(&sharing->lock);
    return &shared->reading;
}

static void deliver(struct reading *process, const struct reading *shared)
{
    EACH_SOURCE (source)
        if (sources[source].subject == shared->subject)
            process->outcomes[source] = shared->outcomes[source];
    const struct value *const found = shared->snapshot->values;
    EACH_FIELD (id)
        if (found[id].state != UNREAD)
            process->snapshot->values[id] =
                value_copy(&process->snapshot->arena, fields[id].unit, found[id]);
}

void sharing_deliver(struct reading *process)
{
    for (enum subject subject = 0; subject < SUBJECT_COUNT; subject++)
        if (process->shared[subject] != NULL)
            deliver(process, process->shared[subject]);
}

void sharing_free(struct sharing *sharing)
{
    for (enum subject subject = 0; subject < SUBJECT_COUNT; subject++) {
        while (sharing->newest[subject] != NULL) {
            struct shared_reading *const shared = sharing->newest[subject];
            sharing->newest[subject] = shared->older;
            arena_free(&shared->snapshot.arena);
            free(shared);
        }
    }
    pthread_mutex_destroy(&sharing->lock);
}
