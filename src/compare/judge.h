/* The verdict on one claim. There is no percentage tolerance: it would hide errors of unit. */
#pragma once

#include "compare/compare.h"
#include "compare/tool.h"
#include "plan.h"

/*
 * Adds what judging needs, and the sizes, which tools with no columns claim. Some explanations are
 * costly, and wait for a disagreement.
 */
void plan_add_judging(struct plan *plan, bool with_costly);
/* False if neither reading has the field. */
bool judge(const struct claim *claim, const struct snapshot *before, const struct snapshot *after,
           struct verdict_row *row);
