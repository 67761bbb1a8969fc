/*
 * Readings of a user or a group. They need only its name, so any worker can make them while the
 * process is being read, and one serves several processes.
 */
#pragma once

#include <pthread.h>

#include "reading.h"

struct sharing {
    pthread_mutex_t lock;
    /* A list of PIDs has runs of one user and one group, so only the newest is tried. */
    struct shared_reading *newest[SUBJECT_COUNT];
};

/* The uid of a snapshot's user, or the name of its groups. */
struct value *name_of_subject(struct snapshot *snapshot, enum subject subject);
/* The reading of the subject with that name. A new one has not begun. */
struct reading *sharing_find(struct sharing *sharing, enum subject subject, struct value name);
/* Copies what the process's shared readings found into its own. */
void sharing_deliver(struct reading *process);
void sharing_free(struct sharing *sharing);
