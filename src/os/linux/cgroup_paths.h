/* Which cgroups a process is in. */
#pragma once

#include "snapshot.h"

enum hierarchy { BY_MEMORY, UNIFIED, BY_CPU, BY_PIDS, BY_FREEZER, HIERARCHIES };

/* A process's path in each hierarchy; empty where it has none. */
struct cgroups {
    struct span paths[HIERARCHIES];
    bool has_version_1;
};

/* A bit for each version 1 hierarchy whose controller is in the comma-separated list. */
uint64_t hierarchies_of(struct span controllers);
/* From the snapshot's `groups`, which must be present. */
struct cgroups cgroups_of(const struct snapshot *snapshot);
