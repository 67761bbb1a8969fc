#include "family.h"

#include <stdlib.h>

#include "buffer.h"
#include "change.h"
#include "collect.h"
#include "output/format.h"

enum { MEMBERS_PER_READING = 256 };

#define NOBODY SIZE_MAX

/* One for each glance of the census. */
struct kin {
    size_t parent, first_child, next_sibling;
    bool listed, is_member;
};

struct family {
    struct snapshot *snapshot;
    const struct census *census;
    enum family_kind kind;
    size_t target;
    struct kin *kin;
    /* The target exited or called exec after its own reading. */
    bool target_changed;
};

static bool within_groups(const char *member, const char *target)
{
    if (member == NULL)
        return false;
    struct span member_lines = span_of(member);
    struct span target_lines = span_of(target);
    for (struct span group, line; span_take_line(&target_lines, &group);) {
        span_take_suffix(&group, "/");
        if (!span_take_line(&member_lines, &line) || line.length < group.length ||
            !span_equal(group, (struct span){line.at, group.length}) ||
            (line.length > group.length && line.at[group.length] != '/'))
            return false;
    }
    return true;
}

static bool belongs(const struct family *family, size_t index)
{
    const struct glance *const glance = &family->census->glances[index];
    const struct glance *const target = &family->census->glances[family->target];
    if (family->kin[index].listed)
        return false;
    /* Of one that cannot be read only the parent is known, so it goes where that goes. */
    if (glance->state != PRESENT) {
        const size_t parent = family->kin[index].parent;
        return parent != NOBODY && family->kin[parent].is_member;
    }
    if (family->kind == FAMILY_BY_SESSION)
        return glance->sid == target->sid;
    return family->kind == FAMILY_BY_PARENT || within_groups(glance->groups, target->groups);
}

static void link_kin(struct family *family)
{
    const struct census *const census = family->census;
    for (size_t i = 0; i < census->count; i++)
        family->kin[i] = (struct kin){NOBODY, NOBODY, NOBODY, false, false};
    for (size_t i = census->count; i-- > 0;) {
        const size_t parent = census_find(census, census->glances[i].ppid);
        if (parent == census->count || parent == i)
            continue;
        family->kin[i].parent = parent;
        family->kin[i].next_sibling = family->kin[parent].first_child;
        family->kin[parent].first_child = i;
    }
}

static void add_row(struct family *family, size_t index, int64_t depth)
{
    struct value *const row = table_add_row(family->snapshot, TABLE_TREE);
    row[TREE_PID] = integer_value(family->census->glances[index].pid);
    row[TREE_DEPTH] = integer_value(depth);
    family->kin[index].listed = true;
    family->kin[index].is_member = depth >= 0;
}

static void add_ancestors(struct family *family)
{
    int64_t depth = 0;
    for (size_t index = family->kin[family->target].parent;
         index != NOBODY && index != family->target && !family->kin[index].listed;
         index = family->kin[index].parent)
        add_row(family, index, --depth);
    const struct table *const tree = &family->snapshot->tables[TABLE_TREE];
    for (size_t i = 0; i < tree->count / 2; i++) {
        struct value *const row = tree->rows[i];
        tree->rows[i] = tree->rows[tree->count - 1 - i];
        tree->rows[tree->count - 1 - i] = row;
    }
}

/* Depth first, and without recursion: a chain of forks can be any length. */
static void add_subtree(struct family *family, size_t root, int64_t depth)
{
    add_row(family, root, depth);
    size_t parent = root;
    for (size_t next = family->kin[root].first_child; next != NOBODY || parent != root;) {
        if (next == NOBODY) {
            next = family->kin[parent].next_sibling;
            parent = family->kin[parent].parent;
            depth--;
        } else if (belongs(family, next)) {
            add_row(family, next, ++depth);
            parent = next;
            next = family->kin[parent].first_child;
        } else {
            next = family->kin[next].next_sibling;
        }
    }
}

static void add_strays(struct family *family)
{
    for (size_t i = 0; i < family->census->count; i++) {
        const size_t parent = family->kin[i].parent;
        if (belongs(family, i) && (parent == NOBODY || !belongs(family, parent)))
            add_subtree(family, i, 1);
    }
}

static void fill_row(struct family *family, struct value *row, const struct snapshot *member)
{
    const struct glance *const glance =
        &family->census->glances[census_find(family->census, member->pid)];
    const bool answered = glance->state == PRESENT;
    if (row[TREE_DEPTH].integer == 0)
        family->target_changed =
            member->is_gone || kinship_of(family->snapshot, member) != SAME_PROGRAM;
    if (member->is_gone ||
        (answered && integer_or(member->values[ORIGIN_START], glance->start) != glance->start)) {
        row[TREE_PID] = absent(GONE);
        return;
    }
    for (size_t i = TREE_PID + 1; i < TREE_COLUMNS; i++) {
        const struct field *const column = &layouts[TABLE_TREE].columns[i];
        if (column->inputs[0] == NO_FIELD || !field_exists_on(column, os_system))
            continue;
        const struct value value = member->values[column->inputs[0]];
        if (member->failure != NULL && i == TREE_PPID && glance->ppid >= 0)
            row[i] = integer_value(glance->ppid);
        else if (member->failure != NULL)
            row[i] = absent(answered ? FAILED : glance->state);
        else if (is_present(value) && column->unit == UNIT_TEXT)
            row[i] = snapshot_text(family->snapshot, span_of(value.text));
        else
            row[i] = value;
    }
}

static void read_rows(struct family *family, bool with_costly)
{
    struct plan plan = {0};
    plan_add_field(&plan, ORIGIN_START);
    for (size_t i = 0; i < TREE_COLUMNS; i++) {
        const enum field_id id = layouts[TABLE_TREE].columns[i].inputs[0];
        if (id != NO_FIELD && (with_costly || !(fields[id].flags & COSTLY)))
            plan_add_field(&plan, id);
    }

    struct table *const tree = &family->snapshot->tables[TABLE_TREE];
    for (size_t first = 0; first < tree->count; first += MEMBERS_PER_READING) {
        const size_t left = tree->count - first;
        const size_t count = left < MEMBERS_PER_READING ? left : MEMBERS_PER_READING;
        struct snapshot *const members = allocate_zeroed(count, sizeof *members);
        for (size_t i = 0; i < count; i++)
            members[i].pid = (int32_t)tree->rows[first + i][TREE_PID].integer;
        collect(&plan, members, count);
        for (size_t i = 0; i < count; i++) {
            fill_row(family, tree->rows[first + i], &members[i]);
            snapshot_clear(&members[i]);
        }
        free(members);
    }
    table_drop_vanished(tree);
}

static const char *describe_total(struct snapshot *snapshot, const struct value *total)
{
    struct buffer note = {0};
    const int64_t processes = total[TREE_TOTAL_PROCESSES].integer;
    const struct value fair =
        total[os_system == SYSTEM_LINUX ? TREE_TOTAL_PSS : TREE_TOTAL_FOOTPRINT];
    const bool lower_bound = total[TREE_TOTAL_LOWER_BOUND].integer;
    buffer_integer(&note, processes);
    buffer_add(&note, processes == 1 ? " process" : " processes");
    if (is_present(fair)) {
        buffer_add(&note, lower_bound ? ", at least " : ", ");
        format_value(&note, UNIT_BYTES, fair);
        buffer_add(&note, os_system == SYSTEM_LINUX ? " with shared pages counted once (PSS)"
                                                    : " of footprint");
    }
    if (lower_bound) {
        buffer_add(&note, "; the sums are a lower bound, since ");
        buffer_integer(&note, total[TREE_TOTAL_UNREADABLE].integer);
        buffer_add(&note, " could not be read in full");
    }
    return buffer_finish(&note, &snapshot->arena);
}

static void add_total(struct snapshot *snapshot)
{
    size_t ancestors = 0;
    int64_t unreadable = 0;
    EACH_ROW (row, &snapshot->tables[TABLE_TREE]) {
        bool lacks_figure = false;
        for (size_t i = 0; i < TREE_COLUMNS; i++)
            lacks_figure |= is_unreadable(row[i].state);
        ancestors += row[TREE_DEPTH].integer < 0;
        unreadable += row[TREE_DEPTH].integer >= 0 && lacks_figure;
    }
    struct value *const total = table_add_total(snapshot, TABLE_TREE, ancestors);
    total[TREE_TOTAL_PROCESSES] = unsigned_value(snapshot->tables[TABLE_TREE].count - ancestors);
    total[TREE_TOTAL_UNREADABLE] = integer_value(unreadable);
    total[TREE_TOTAL_LOWER_BOUND] = integer_value(unreadable > 0);
    total[TREE_TOTAL_NOTE] = text_value(describe_total(snapshot, total));
}

static enum state can_search(const struct family *family)
{
    if (family->census->state != PRESENT)
        return family->census->state;
    if (family->target == family->census->count)
        return GONE;
    const struct glance *const target = &family->census->glances[family->target];
    if (target->state != PRESENT)
        return target->state;
    if (target->start != integer_or(family->snapshot->values[ORIGIN_START], target->start))
        return GONE;
    if ((family->kind == FAMILY_BY_GROUP && target->groups == NULL) ||
        (family->kind == FAMILY_BY_SESSION && target->sid < 0))
        return target->zombie ? NONE : UNSUPPORTED;
    return PRESENT;
}

void family_store(struct snapshot *snapshot, const struct census *census, enum family_kind kind,
                  bool with_costly)
{
    struct family family = {snapshot, census, kind, census_find(census, snapshot->pid), NULL};
    const enum state state = can_search(&family);
    snapshot->tables[TABLE_TREE].state = snapshot->tables[TABLE_TREE_TOTAL].state = state;
    if (state != PRESENT)
        return;
    family.kin = allocate_zeroed(census->count, sizeof *family.kin);
    link_kin(&family);
    add_ancestors(&family);
    add_subtree(&family, family.target, 0);
    if (kind != FAMILY_BY_PARENT)
        add_strays(&family);
    free(family.kin);
    read_rows(&family, with_costly);
    if (family.target_changed)
        snapshot->tables[TABLE_TREE] = snapshot->tables[TABLE_TREE_TOTAL] = (struct table){GONE};
    else
        add_total(snapshot);
}
