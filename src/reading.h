/* How far the reading of one subject has come. */
#pragma once

#include "os/os.h"

/* Kept outside the worker, so that another can carry on after a stall. */
struct reading {
    struct snapshot *snapshot;
    /* NULL unless the subject is a process. */
    struct os_process *process;
    enum subject subject;
    /* The source being read; SOURCE_COUNT once all have been. */
    enum source source;
    unsigned attempts;
    uint64_t stalled_locks;
    uint8_t outcomes[SOURCE_COUNT]; /* enum state */

    /* The readings that a process shares with others, by subject. */
    struct reading *_Atomic shared[SUBJECT_COUNT];
    /* The shared reading that this one's worker took on last. */
    struct reading *taken_on;
    /* Of a shared reading: the one whose worker took it on. */
    const struct reading *_Atomic taker;
};
