/* Where a process's cgroups are mounted for us. */
#pragma once

#include "os/linux/procfs.h"

enum hierarchy { BY_MEMORY, UNIFIED, BY_CPU, BY_PIDS, BY_FREEZER, HIERARCHIES };

/* A process's path in each hierarchy; empty where it has none. */
struct cgroups {
    struct span paths[HIERARCHIES];
    bool has_version_1;
};

struct cgroup_mount {
    /* The cgroup that stands at `point`; "" for the root. */
    const char *root, *point;
};

/* Whether "/" is the host's root cgroup, which has no limits and cannot be frozen. */
bool paths_start_at_host_root(void);
/* Whether a comma-separated list names the version 1 controller of the hierarchy. */
bool names_controller(struct span controllers, enum hierarchy hierarchy);
/* NULL if no mount holds the process's cgroup in that hierarchy. */
const struct cgroup_mount *find_cgroup_mount(const struct cgroups *cgroups,
                                             enum hierarchy hierarchy);
