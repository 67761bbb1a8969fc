/* Cgroups of either version, made below the test's own and removed when it ends. */
#pragma once

#include "support/target.h"

struct cgroup {
    /* `path` is as /proc/PID/cgroup shows it, and `dir` holds its files. */
    const char *controller, *path, *dir;
    bool version_2;
};

/* For "memory", "cpu", "pids" or "freezer". Skips the test if it cannot be made. */
struct cgroup make_cgroup(const char *controller);
/* In version 2, `parent` can then hold no process itself. */
struct cgroup make_cgroup_below(struct cgroup parent, const char *name);

/* Memory that it has already touched stays charged where it was. */
void move_to_cgroup(struct cgroup cgroup, pid_t pid);
/* The same for the calling process, in a target's `arrange`. */
void enter_cgroup(struct cgroup cgroup);

/* Also keeps the cgroup out of swap, so that the limit bites. */
void limit_memory(struct cgroup cgroup, int64_t bytes);
void limit_cpu(struct cgroup cgroup, double cores);
void limit_tasks(struct cgroup cgroup, int tasks);
/* Returns once it is frozen. */
void freeze_cgroup(struct cgroup cgroup);
