/* Snapshots that --json saved, for --since. */
#pragma once

#include "index.h"
#include "snapshot.h"

enum { LARGEST_SAVED_MIB = 256 };

/* The latest sample of each process that has one of the PIDs asked for. */
struct saved {
    struct arena arena;
    struct index by_pid, by_process;
    struct shelf *shelves;
    /* Why loading failed. */
    const char *problem;
};

void saved_start(struct saved *saved, const int32_t *pids, size_t count);
/* `path` may be "-". These return false, with `problem` set, if any of the text is unusable. */
bool saved_load(struct saved *saved, const char *path);
bool saved_parse(struct saved *saved, struct span text);
/* Points `earlier` to the sample of the same process as `now`, or says why there is none. */
const char *saved_find(const struct saved *saved, const struct snapshot *now,
                       const struct snapshot **earlier);
void saved_free(struct saved *saved);
