#include "plan.h"

#include "os/os.h"

void plan_add_sources(struct plan *plan, source_set wanted)
{
    if ((wanted & ~plan->sources) == 0)
        return;
    source_set added = wanted & sources_of_system(os_system);
    while ((added &= ~plan->sources) != 0) {
        const int source = __builtin_ctzll(added);
        plan->sources |= BIT(source);
        added |= sources[source].needs & sources_of_system(os_system);
    }
}

static void add_alone(struct plan *plan, enum field_id id)
{
    plan->fields[id] = true;
    plan_add_sources(plan, field_sources(&fields[id], os_system));
}

void plan_add_field(struct plan *plan, enum field_id id)
{
    const struct field *const field = &fields[id];
    add_alone(plan, id);
    if (field->read_at != NO_FIELD)
        add_alone(plan, field->read_at);
    for (size_t i = 0; i < MOST_INPUTS && field->inputs[i] != NO_FIELD; i++)
        add_alone(plan, field->inputs[i]);
}

void plan_add_table(struct plan *plan, enum table_id table)
{
    for (size_t i = 0; i < layouts[table].column_count; i++)
        plan_add_sources(plan, field_sources(&layouts[table].columns[i], os_system));
}
