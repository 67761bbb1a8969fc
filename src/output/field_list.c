/* --list-fields: one tab-separated line for each field and each column of a table. */
#include "output/output.h"

static void add_sources(struct buffer *out, const struct field *field, enum system system)
{
    buffer_add(out, "\t");
    const size_t start = out->length;
    if (field->derive != NULL && field_exists_on(field, system))
        buffer_printf(out, "%s / %s", fields[field->inputs[0]].key, fields[field->inputs[1]].key);
    EACH_SOURCE (source)
        if ((field_sources(field, system) & BIT(source)) && field_exists_on(field, system))
            buffer_printf(out, "%s%s", out->length > start ? ", " : "", sources[source].name);
    buffer_add(out, out->length > start ? "" : "-");
}

static void add_line(struct buffer *out, const struct field *field)
{
    buffer_printf(out, "%s\t%s\t%s", field->key, unit_name(field), kind_name(field->kind));
    add_sources(out, field, SYSTEM_LINUX);
    add_sources(out, field, SYSTEM_MACOS);
    buffer_printf(out, "\t%s%s%s\n", field->help,
                  field->flags & COSTLY ? " Only with --all, or named in -o." : "",
                  field->flags & NEEDS_CHANGE ? " Only with --interval or --since." : "");
}

void print_field_list(struct buffer *out)
{
    buffer_add(out, "KEY\tUNIT\tKIND\tLINUX\tMACOS\tMEANING\n");
    EACH_FIELD (id)
        add_line(out, &fields[id]);
    EACH_TABLE (id) {
        const struct table_layout *const layout = &layouts[id];
        for (size_t i = 0; (layout->title != NULL || layout->is_total) && i < layout->column_count;
             i++) {
            if (layout->columns[i].flags & INTERNAL)
                continue;
            buffer_printf(out, "%s.", layout->key);
            add_line(out, &layout->columns[i]);
        }
    }
}
