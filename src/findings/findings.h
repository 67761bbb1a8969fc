/* Says what is wrong: the rules that turn figures into TABLE_FINDINGS. */
#pragma once

#include "plan.h"
#include "report.h"

/* Adds the rules' inputs, but none that is costly. */
void plan_add_findings(struct plan *plan, bool with_change);
/*
 * For each report that has no failure. Where a condition may be over in a moment, this pauses and
 * reads that process once more. `procfs` goes into the commands that findings suggest.
 */
void findings_store(const struct plan *plan, const char *procfs, const struct report *reports,
                    size_t count);
