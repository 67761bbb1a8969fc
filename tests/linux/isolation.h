/* Targets in a PID namespace of their own, and checks that several suites share. */
#pragma once

#include "support/target.h"

#define CONTAINED_PID "2"

/*
 * Like start_target, in new PID and mount namespaces with their own /proc. There it is
 * CONTAINED_PID, and is reaped as soon as it exits. Returns its PID outside.
 */
pid_t start_contained(void (*arrange)(void));
/* For PSTAT_AFTER: both namespaces, or the PID namespace with the /proc from outside. */
void in_container(void);
void in_container_pids(void);

/* For `prepare` functions: leaves with a status that skip_if_unprepared() knows. */
void prepare_needs(bool condition);
struct result skip_if_unprepared(struct result result);
#define REPORT_IF_PREPARED(prepare, ...) \
    json_of(skip_if_unprepared(PSTAT_AFTER(prepare, "--json", __VA_ARGS__)))
/* A mount namespace from which no mount spreads. */
bool unshare_mounts(void);
/* Only the child returns; the parent leaves with its status. */
void continue_in_child(void);
bool write_file(const char *path, const char *text);

/* `keys` are separated by spaces. */
void expect_absent(json_t *report, const char *reason, const char *keys);
/* Runs -o with the keys, and expects the values, which are separated by spaces here. */
void expect_values(pid_t pid, const char *keys, const char *values);
