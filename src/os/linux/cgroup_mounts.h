/* Where a process's cgroups are mounted for us. */
#pragma once

#include "os/linux/process.h"

struct cgroup_mount {
    /* The cgroup that stands at `point`; "" for the root. */
    const char *root, *point;
};

/* Whether "/" is the host's root cgroup, which has no limits and cannot be frozen. */
bool paths_start_at_host_root(void);
/* Whether a comma-separated list names the version 1 controller of the hierarchy. */
bool names_controller(struct span controllers, enum hierarchy hierarchy);
/* NULL if no mount holds the process's cgroup in that hierarchy. */
const struct cgroup_mount *find_cgroup_mount(const struct os_process *process,
                                             enum hierarchy hierarchy);
