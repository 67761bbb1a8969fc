#include "fields/field.h"

#include <string.h>

#include "memory.h"
#include "units.h"

static struct value percent_of(const struct value inputs[MOST_INPUTS])
{
    return ratio_of(inputs[0], inputs[1], 100);
}

static struct value per_nanosecond(const struct value inputs[MOST_INPUTS])
{
    return ratio_of(inputs[0], inputs[1], 1);
}

const struct source_traits sources[SOURCE_COUNT] = {
#define SOURCE(id, ...) [id] = {.name = __VA_ARGS__},
#include "fields/sources.def"
};

#define LINUX(source) .on_linux = BIT(source)
#define MACOS(source) .on_macos = BIT(source)
#define BOTH(source) LINUX(source), MACOS(source)
#define FIELD(id, field_key, field_unit, field_kind, meaning, ...) \
    [id] = {.key = (field_key), \
            .unit = UNIT_##field_unit, \
            .kind = (field_kind), \
            .help = (meaning), \
            __VA_ARGS__},
#define COLUMN FIELD

const struct field fields[FIELD_COUNT] = {
#include "fields/all.def"
};
static const struct field thread_columns[] = {
#include "fields/table_threads.def"
};
static const struct field fd_columns[] = {
#include "fields/table_fds.def"
};
static const struct field map_columns[] = {
#include "fields/table_maps.def"
};
static const struct field map_total_columns[] = {
#include "fields/table_maps_total.def"
};
static const struct field tree_columns[] = {
#include "fields/table_tree.def"
};
static const struct field tree_total_columns[] = {
#include "fields/table_tree_total.def"
};
static const struct field finding_columns[] = {
#include "fields/table_findings.def"
};

#define COLUMNS(array) .columns = (array), .column_count = COUNT_OF(array)

const struct table_layout layouts[TABLE_COUNT] = {
    [TABLE_FINDINGS] = {"findings", COLUMNS(finding_columns)},
    [TABLE_THREADS] = {"threads", "Threads", COLUMNS(thread_columns),
                       .filled_by = BIT(L_TASKS) | BIT(M_THREADS)},
    [TABLE_FDS] = {"fds", "Descriptors", COLUMNS(fd_columns), .filled_by = BIT(L_FDS) | BIT(M_FDS)},
    [TABLE_MAPS] = {"maps", "Mappings", COLUMNS(map_columns),
                    .filled_by = BIT(L_SMAPS) | BIT(M_REGIONS)},
    [TABLE_MAPS_TOTAL] = {"maps_total", COLUMNS(map_total_columns),
                          .filled_by = BIT(L_SMAPS) | BIT(M_REGIONS), .is_total = true},
    [TABLE_TREE] = {"tree", "Family", COLUMNS(tree_columns)},
    [TABLE_TREE_TOTAL] = {"tree_total", COLUMNS(tree_total_columns), .is_total = true},
    [TABLE_CHILDREN] = {NULL, COLUMNS(tree_columns), .filled_by = BIT(ANY_CHILDREN)},
};

const char *field_name(const struct field *field)
{
    return strchr(field->key, '.') + 1;
}

struct span field_section(const struct field *field)
{
    return (struct span){field->key, (size_t)(field_name(field) - field->key) - 1};
}

size_t column_named(const struct table_layout *layout, const char *key)
{
    size_t column = 0;
    while (column < layout->column_count && strcmp(layout->columns[column].key, key) != 0)
        column++;
    return column;
}

source_set field_sources(const struct field *field, enum system system)
{
    return system == SYSTEM_LINUX ? field->on_linux : field->on_macos;
}

source_set sources_of_system(enum system system)
{
    const source_set linux_sources = BIT(M_KINFO) - 1;
    const source_set macos_sources = BIT(ANY_CHILDREN) - BIT(M_KINFO);
    return ~(system == SYSTEM_LINUX ? macos_sources : linux_sources);
}

bool field_exists_on(const struct field *field, enum system system)
{
    for (size_t i = 0; i < MOST_INPUTS && field->inputs[i] != NO_FIELD; i++)
        if (field_sources(&fields[field->inputs[i]], system) == 0)
            return false;
    return field->derive != NULL || field_sources(field, system) != 0;
}

bool holds_real(enum unit unit)
{
    return unit == UNIT_PERCENT || unit == UNIT_REAL;
}

bool field_can_change(const struct field *field)
{
    const bool numeric = field->unit == UNIT_NUMBER || field->unit == UNIT_BYTES ||
                         field->unit == UNIT_SECONDS || holds_real(field->unit);
    return numeric && field->kind != IDENTITY && !(field->flags & NEEDS_CHANGE);
}

bool values_equal(enum unit unit, struct value left, struct value right)
{
    if (!is_present(left) || !is_present(right))
        return left.state == right.state;
    return unit == UNIT_TEXT ? is_text(left, right.text) : left.integer == right.integer;
}

const char *unit_name(const struct field *field)
{
    static const char *const names[] = {
        [UNIT_NUMBER] = "number",   [UNIT_BYTES] = "bytes", [UNIT_SECONDS] = "seconds",
        [UNIT_TIME] = "time",       [UNIT_TOKEN] = "token", [UNIT_BOOLEAN] = "boolean",
        [UNIT_PERCENT] = "percent", [UNIT_REAL] = "number", [UNIT_TEXT] = "text",
        [UNIT_LIST] = "list",
    };
    return field->counts != NULL ? field->counts : names[field->unit];
}

const char *kind_name(enum kind kind)
{
    return kind == IDENTITY ? "identity" : kind == COUNTER ? "counter" : "gauge";
}

const char *reason_name(enum state state)
{
    static const char *const names[] = {
        [UNREAD] = "none", [PRESENT] = "ok",      [UNLIMITED] = "unlimited",
        [NONE] = "none",   [DENIED] = "denied",   [UNSUPPORTED] = "unsupported",
        [GONE] = "gone",   [TIMEOUT] = "timeout", [FAILED] = "failed",
    };
    return names[state];
}

enum state reason_named(const char *name)
{
    for (enum state state = UNLIMITED; state <= FAILED; state++)
        if (strcmp(reason_name(state), name) == 0)
            return state;
    return UNREAD;
}
