/* A glance at every process on the host. */
#pragma once

#include "os/os.h"

struct census {
    enum state state;
    struct arena arena;
    /* In order of PID, without pstat itself and without those that exited meanwhile. */
    struct glance *glances;
    size_t count;
    bool with_groups;
};

void census_take(struct census *census, bool with_groups);
/* The index of the process, or census->count. */
size_t census_find(const struct census *census, int32_t pid);
/* Stores TABLE_CHILDREN and the fields that count it. */
enum state census_store_children(const struct census *census, struct snapshot *snapshot);
