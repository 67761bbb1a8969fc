#include "change.h"

#include "buffer.h"
#include "index.h"
#include "os/store.h"
#include "output/escape.h"
#include "units.h"

void plan_add_origin(struct plan *plan)
{
    /* Not the threads' token, which is there whenever a sum over threads is. */
    for (enum field_id id = ORIGIN_HOST; id <= ORIGIN_UPTIME; id++)
        if (id != ORIGIN_THREADS)
            plan_add_field(plan, id);
}

/* Saved text has been through JSON, where each bad byte became U+FFFD. */
static void add_comparable(struct buffer *key, enum unit unit, struct value value)
{
    struct buffer scratch = {0};
    if (is_present(value) && unit == UNIT_TEXT)
        buffer_add(key, valid_utf8(value.text, &scratch));
    else if (is_present(value))
        buffer_integer(key, value.integer);
    buffer_repeat(key, '\0', 1);
    buffer_free(&scratch);
}

static bool values_differ(enum unit unit, struct value left, struct value right)
{
    if (!is_present(left) || !is_present(right))
        return false;
    struct buffer texts[2] = {0};
    add_comparable(&texts[0], unit, left);
    add_comparable(&texts[1], unit, right);
    const bool differ = !span_equal(buffer_span(&texts[0]), buffer_span(&texts[1]));
    buffer_free(&texts[0]);
    buffer_free(&texts[1]);
    return differ;
}

static bool known_to_differ(const struct snapshot *left, const struct snapshot *right,
                            enum field_id id)
{
    return values_differ(fields[id].unit, left->values[id], right->values[id]);
}

enum kinship kinship_of(const struct snapshot *earlier, const struct snapshot *later)
{
    if (known_to_differ(earlier, later, ORIGIN_BOOT))
        return known_to_differ(earlier, later, ORIGIN_HOST) ? OTHER_HOST : OTHER_BOOT;
    if (known_to_differ(earlier, later, ORIGIN_PID) ||
        known_to_differ(earlier, later, ORIGIN_START) ||
        known_to_differ(earlier, later, ORIGIN_INSTANCE))
        return OTHER_PROCESS;
    /* Where the image is hidden from us or has been freed, a new name is the only sign of exec. */
    const bool hidden =
        !is_present(earlier->values[ORIGIN_IMAGE]) || !is_present(later->values[ORIGIN_IMAGE]);
    const bool renames_itself = is_positive(later->values[PROCESS_KERNEL]);
    return known_to_differ(earlier, later, hidden && !renames_itself ? PROCESS_NAME : ORIGIN_IMAGE)
               ? OTHER_PROGRAM
               : SAME_PROGRAM;
}

static struct value cgroup_named(const struct snapshot *snapshot, enum field_id level)
{
    return snapshot->values[is_present(snapshot->values[level]) ? level : CGROUP_PATH];
}

/* The process may have been moved, or another level may now have the least headroom. */
static bool is_from_another_cgroup(const struct snapshot *earlier, const struct snapshot *later,
                                   enum field_id level)
{
    if (earlier->values[level].state == UNREAD)
        level = CGROUP_PATH;
    return values_differ(UNIT_TEXT, cgroup_named(earlier, level), cgroup_named(later, level));
}

static struct value field_difference(const struct snapshot *earlier, const struct snapshot *later,
                                     enum field_id id)
{
    const struct field *const field = &fields[id];
    const struct value before = earlier->values[id];
    const struct value after = later->values[id];
    if (before.state == UNREAD || after.state == UNREAD)
        return absent(UNREAD);
    if (field->read_at != NO_FIELD && is_present(before) && is_present(after) &&
        is_from_another_cgroup(earlier, later, field->read_at))
        return absent(GONE);
    if (holds_real(field->unit) && is_present(before) && is_present(after))
        return real_value(after.real - before.real);
    const struct value difference = difference_of(after, before);
    /* It wrapped round, or was reset. */
    return field->kind == COUNTER && integer_or(difference, 0) < 0 ? absent(FAILED) : difference;
}

static void **slot_of_row(struct index *index, enum table_id id, const struct value *row,
                          struct buffer *key)
{
    key->length = 0;
    for (size_t i = 0; i < layouts[id].column_count; i++)
        if (layouts[id].columns[i].flags & ROW_KEY)
            add_comparable(key, layouts[id].columns[i].unit, row[i]);
    return index_slot(index, buffer_span(key));
}

/* The growth of a counter since `before`; all of it for a row that is new, or whose id was reused.
 */
static struct value growth(const struct value *before, const struct value *row, size_t column)
{
    const struct value grown =
        before != NULL ? difference_of(row[column], before[column]) : row[column];
    return integer_or(grown, 0) >= 0 ? grown : row[column];
}

/* Linux keeps these for each thread, and forgets them when it exits. */
static const struct {
    enum field_id field;
    size_t column;
} thread_sums[] = {
    {CPU_WAIT, THREAD_WAIT},
    {SCHED_SWITCHES, THREAD_SWITCHES},
    {SCHED_VOLUNTARY, THREAD_VOLUNTARY},
    {SCHED_INVOLUNTARY, THREAD_INVOLUNTARY},
};

struct matching {
    struct change *change;
    struct value sums[COUNT_OF(thread_sums)];
};

static void store_row_change(struct matching *matching, enum table_id id,
                             const struct value *before, struct value *row)
{
    if (id == TABLE_MAPS)
        row[MAP_RSS_CHANGE] =
            before != NULL ? difference_of(row[MAP_RSS], before[MAP_RSS]) : row[MAP_RSS];
    if (id != TABLE_THREADS)
        return;
    row[THREAD_CPU_PERCENT] = ratio_of(growth(before, row, THREAD_CPU),
                                       integer_value(matching->change->nanoseconds), 100);
    for (size_t i = 0; i < COUNT_OF(thread_sums); i++) {
        const struct value grown = growth(before, row, thread_sums[i].column);
        if (is_present(grown))
            accumulate(&matching->sums[i], grown);
    }
}

static void match_rows(struct matching *matching, enum table_id id, const struct table *earlier,
                       struct snapshot *later)
{
    struct change *const change = matching->change;
    struct arena scratch = {0};
    struct index unmatched = {.arena = &scratch};
    struct buffer key = {0};
    EACH_ROW (row, earlier)
        *slot_of_row(&unmatched, id, row, &key) = row;
    EACH_ROW (row, &later->tables[id]) {
        void **const slot = slot_of_row(&unmatched, id, row, &key);
        store_row_change(matching, id, *slot, row);
        if (*slot == NULL)
            table_append(&change->added[id], &later->arena, row);
        *slot = NULL;
    }
    EACH_ROW (row, earlier)
        if (*slot_of_row(&unmatched, id, row, &key) != NULL)
            table_append(&change->removed[id], &later->arena, row);
    change->added[id].state = change->removed[id].state = PRESENT;
    buffer_free(&key);
    arena_free(&scratch);
}

/* The kernel lists threads oldest first, so if none has left, the old ones lead the list. */
static bool kept_every_thread(const struct snapshot *earlier, const struct snapshot *later)
{
    const struct value token = earlier->values[ORIGIN_THREADS];
    return is_present(token) && token.integer == thread_set_token(&later->tables[TABLE_THREADS],
                                                                  thread_set_count(token.integer));
}

static void correct_thread_sums(const struct matching *matching, const struct snapshot *earlier,
                                const struct snapshot *later)
{
    if (!field_exists_on(&fields[ORIGIN_THREADS], os_system) || kept_every_thread(earlier, later))
        return;
    for (size_t i = 0; i < COUNT_OF(thread_sums); i++) {
        const enum field_id id = thread_sums[i].field;
        if (is_present(earlier->values[id]) && is_present(later->values[id]))
            matching->change->values[id] =
                is_present(matching->sums[i]) ? matching->sums[i] : absent(GONE);
    }
}

static void store_percentages(struct snapshot *later, const struct change *change)
{
    EACH_FIELD (id) {
        if (!(fields[id].flags & NEEDS_CHANGE))
            continue;
        const struct value spent =
            change->state == PRESENT ? change->values[fields[id].inputs[0]] : absent(change->state);
        later->values[id] = spent.state == UNREAD
                                ? absent(NONE)
                                : ratio_of(spent, integer_value(change->nanoseconds), 100);
    }
}

void change_between(const struct snapshot *earlier, struct snapshot *later, struct change *change)
{
    const struct value elapsed =
        difference_of(later->values[ORIGIN_UPTIME], earlier->values[ORIGIN_UPTIME]);
    *change = (struct change){.state = PRESENT, .nanoseconds = integer_or(elapsed, 0)};
    if (kinship_of(earlier, later) != SAME_PROGRAM)
        *change = (struct change){
            GONE, .why_absent = later->values[ORIGIN_IMAGE].state == DENIED
                                    ? "it called exec, or changed its name, between the readings"
                                    : "it called exec between the readings"};
    else if (change->nanoseconds <= 0)
        *change = (struct change){is_present(elapsed) ? NONE : elapsed.state,
                                  .why_absent = "no time is known to have passed"};
    if (change->state == PRESENT) {
        EACH_FIELD (id)
            if (field_can_change(&fields[id]))
                change->values[id] = field_difference(earlier, later, id);
        struct matching matching = {.change = change};
        EACH_TABLE (id)
            if (layouts[id].title != NULL && earlier->tables[id].state == PRESENT &&
                later->tables[id].state == PRESENT)
                match_rows(&matching, id, &earlier->tables[id], later);
        correct_thread_sums(&matching, earlier, later);
    }
    store_percentages(later, change);
}
