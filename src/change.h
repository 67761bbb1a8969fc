/* What changed between two readings of one process. */
#pragma once

#include "plan.h"
#include "snapshot.h"

struct change {
    enum state state;
    const char *why_absent;
    int64_t nanoseconds;
    /* Differences. UNREAD where a reading did not ask for the field. */
    struct value values[FIELD_COUNT];
    /* PRESENT for a table in both readings. The rows belong to the two snapshots. */
    struct table added[TABLE_COUNT], removed[TABLE_COUNT];
};

enum kinship { SAME_PROGRAM, OTHER_PROGRAM, OTHER_PROCESS, OTHER_BOOT, OTHER_HOST };

/* Adds the fields that kinship_of and change_between need. */
void plan_add_origin(struct plan *plan);
enum kinship kinship_of(const struct snapshot *earlier, const struct snapshot *later);

/*
 * For two readings of one process. Also stores in `later` the fields and columns that need two
 * readings. Its threads must still be in the kernel's order.
 */
void change_between(const struct snapshot *earlier, struct snapshot *later, struct change *change);
