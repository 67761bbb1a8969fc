/* The declarations of fields, table columns and their sources, built from the .def files. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "span.h"
#include "value.h"

enum system { SYSTEM_LINUX, SYSTEM_MACOS };

enum source {
    NO_SOURCE,
#define SOURCE(id, ...) id,
#include "fields/sources.def"
#undef SOURCE
    SOURCE_COUNT
};

typedef uint64_t source_set;
#define BIT(number) (UINT64_C(1) << (number))
_Static_assert(SOURCE_COUNT <= 64, "a source_set has 64 bits");

/* A lock of the target. Once one source has stalled on it, its other users are not tried. */
enum lock { NO_LOCK, EXEC_LOCK, MEMORY_LOCK };

/* What a source tells of. All but the first are the same for many processes. */
enum subject { OF_PROCESS, OF_USER, OF_GROUP, OF_HOST, SUBJECT_COUNT };

struct source_traits {
    const char *name;
    source_set needs;
    /* Asks that source's reader for more, and has no reader of its own. */
    enum source part_of;
    enum lock lock;
    /* Always read, and the process cannot be reported without it. */
    bool identifies;
    enum subject subject;
    /* It finds out which user or group is the process's. */
    enum subject names;
};

enum field_id {
    NO_FIELD,
#define FIELD(id, ...) id,
#include "fields/all.def"
#undef FIELD
    FIELD_COUNT
};

enum unit {
    UNIT_NUMBER,
    UNIT_BYTES,
    UNIT_SECONDS, /* held as nanoseconds */
    UNIT_TIME,    /* held as nanoseconds since 1970 */
    UNIT_TOKEN,   /* 64 bits that only name something; a string in JSON, where readers round */
    UNIT_BOOLEAN,
    UNIT_PERCENT, /* real */
    UNIT_REAL,
    UNIT_TEXT,
    UNIT_LIST,
};

enum kind { IDENTITY, COUNTER, GAUGE };

enum field_flag {
    COSTLY = 1 << 0,       /* only with --all or -o */
    NEEDS_CHANGE = 1 << 1, /* only with --interval or --since */
    SCREEN = 1 << 2,       /* on the plain screen */
    IF_SET = 1 << 3,       /* left off the screen while zero, empty, unlimited or unreadable */
    HEADLINE = 1 << 4,     /* in the screen's first line */
    ROW_KEY = 1 << 5,      /* columns that match a row with its earlier self */
    INTERNAL = 1 << 6,     /* a column that is never printed */
};

enum { MOST_INPUTS = 2 };

struct field {
    const char *key, *help;
    enum unit unit;
    enum kind kind;
    unsigned flags;
    source_set on_linux, on_macos;
    /* A derived field has a formula in place of sources. A tree column copies inputs[0]. */
    enum field_id inputs[MOST_INPUTS];
    struct value (*derive)(const struct value inputs[MOST_INPUTS]);
    /* The field that names the cgroup it was read from; where that is absent, cgroup.path does. */
    enum field_id read_at;
    /* The unit, where "number" would say too little. */
    const char *counts;

    /* In text a field starts a line, or a column, called `label`... */
    const char *label;
    /* ...or joins the one before it as `aside`, with its value in place of {}. */
    const char *aside;
    /* A limit is shown as "USAGE of LIMIT". */
    enum field_id usage;
    /* An aside that says nothing new while it equals this field. */
    enum field_id unless_same_as;
};

#define COLUMN(id, ...) id,
enum thread_column {
#include "fields/table_threads.def"
    THREAD_COLUMNS
};
enum fd_column {
#include "fields/table_fds.def"
    FD_COLUMNS
};
enum map_column {
#include "fields/table_maps.def"
    MAP_COLUMNS
};
enum map_total_column {
#include "fields/table_maps_total.def"
    MAP_TOTAL_COLUMNS
};
enum tree_column {
#include "fields/table_tree.def"
    TREE_COLUMNS
};
enum tree_total_column {
#include "fields/table_tree_total.def"
    TREE_TOTAL_COLUMNS
};
enum finding_column {
#include "fields/table_findings.def"
    FINDING_COLUMNS
};
#undef COLUMN

enum table_id {
    TABLE_FINDINGS,
    TABLE_THREADS,
    TABLE_FDS,
    TABLE_MAPS,
    TABLE_MAPS_TOTAL,
    TABLE_TREE,
    TABLE_TREE_TOTAL,
    TABLE_CHILDREN, /* never printed; has the tree's columns */
    TABLE_COUNT
};

struct table_layout {
    const char *key, *title;
    const struct field *columns;
    size_t column_count;
    /* The sources that make its rows. */
    source_set filled_by;
    /* One row, with the sums of the table before it. */
    bool is_total;
};

extern const struct source_traits sources[SOURCE_COUNT];
extern const struct field fields[FIELD_COUNT];
extern const struct table_layout layouts[TABLE_COUNT];

#define EACH_FIELD(id) for (enum field_id id = NO_FIELD + 1; (id) < FIELD_COUNT; (id)++)
#define EACH_TABLE(id) for (enum table_id id = 0; (id) < TABLE_COUNT; (id)++)
#define EACH_SOURCE(id) for (enum source id = NO_SOURCE + 1; (id) < SOURCE_COUNT; (id)++)

struct span field_section(const struct field *field);
const char *field_name(const struct field *field);
/* The index of the column, or the layout's column_count. */
size_t column_named(const struct table_layout *layout, const char *key);
source_set field_sources(const struct field *field, enum system system);
source_set sources_of_system(enum system system);
bool field_exists_on(const struct field *field, enum system system);
bool holds_real(enum unit unit);
/* Whether two readings of the field have a difference. */
bool field_can_change(const struct field *field);
bool values_equal(enum unit unit, struct value left, struct value right);

const char *unit_name(const struct field *field);
const char *kind_name(enum kind kind);
const char *reason_name(enum state state);
/* UNREAD if there is no such reason. */
enum state reason_named(const char *name);
