/* Where a process's cgroups are mounted for us. */
#pragma once

#include "os/linux/cgroup_paths.h"

struct cgroup_mount {
    /* The cgroup that stands at `point`; "" for the root. */
    const char *root, *point;
};

/* Whether "/" is the host's root cgroup, which has no limits and cannot be frozen. */
bool paths_start_at_host_root(void);
/* NULL if no mount holds the process's cgroup in that hierarchy. */
const struct cgroup_mount *find_cgroup_mount(const struct cgroups *cgroups,
                                             enum hierarchy hierarchy);
