/* What one reading must yield, and so which sources it reads. */
#pragma once

#include "fields/field.h"

struct plan {
    bool fields[FIELD_COUNT];
    source_set sources;
};

/* Each of these also adds whatever its argument depends on. */
void plan_add_field(struct plan *plan, enum field_id id);
void plan_add_table(struct plan *plan, enum table_id table);
void plan_add_sources(struct plan *plan, source_set wanted);
