/* Reads processes by a plan, under the guard against hangs. */
#pragma once

#include "plan.h"
#include "snapshot.h"

/* Prepares the backend; returns why it cannot read at all, or PRESENT. */
enum state collect_start(const char *procfs);

/*
 * Fills each empty snapshot, whose pid is set. Afterwards it has a failure, or each field of the
 * plan has a value or a reason. The pid of a thread is replaced by that of its process.
 */
void collect(const struct plan *plan, struct snapshot *snapshots, size_t count);
