/* The rows and totals of --tree. */
#pragma once

#include "census.h"

enum family_kind { FAMILY_BY_PARENT, FAMILY_BY_SESSION, FAMILY_BY_GROUP };

/* The census needs its groups for FAMILY_BY_GROUP. Without `with_costly` there is no PSS. */
void family_store(struct snapshot *snapshot, const struct census *census, enum family_kind kind,
                  bool with_costly);
