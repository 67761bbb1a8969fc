#include "compare/judge.h"

#include "units.h"

/* Tools that print another field under this one's name. */
static const struct {
    enum field_id field, other;
    const char *note;
} look_alikes[] = {
    {PROCESS_STATE, PROCESS_MAIN_THREAD_STATE, "it shows the state of the main thread alone"},
    {MEMORY_RSS, MEMORY_COUNTED_RSS,
     "it counts the pages one by one, and agrees with memory.counted_rss_bytes"},
};

static const struct {
    enum field_id size, peak;
} peaks[] = {
    {MEMORY_RSS, MEMORY_RSS_PEAK},
    {MEMORY_VIRTUAL, MEMORY_VIRTUAL_PEAK},
    {MEMORY_FOOTPRINT, MEMORY_FOOTPRINT_PEAK},
};

void plan_add_judging(struct plan *plan, bool with_costly)
{
    for (size_t i = 0; i < COUNT_OF(look_alikes); i++)
        if (with_costly || !(fields[look_alikes[i].other].flags & COSTLY))
            plan_add_field(plan, look_alikes[i].other);
    for (size_t i = 0; i < COUNT_OF(peaks); i++) {
        plan_add_field(plan, peaks[i].size);
        plan_add_field(plan, peaks[i].peak);
    }
    plan_add_field(plan, CPU_TOTAL);
    plan_add_field(plan, PROCESS_STATE);
    plan_add_field(plan, HOST_CPUS);
    plan_add_field(plan, HOST_PAGE);
}

/* Each tool masks in its own way, so only what precedes the first unprintable byte can be told. */
static bool text_agrees(const struct claim *claim, struct value value)
{
    const struct span ours = span_trim(span_of(value.text));
    struct span theirs = span_of(claim->theirs.text);
    if (claim->is_prefix)
        span_take_suffix(&theirs, "+");
    size_t at = 0;
    while (at < ours.length && at < theirs.length && ours.at[at] >= ' ' && ours.at[at] <= '~' &&
           ours.at[at] == theirs.at[at])
        at++;
    if (at < ours.length && (ours.at[at] < ' ' || ours.at[at] > '~'))
        return true;
    return at == theirs.length && (at == ours.length || claim->is_prefix);
}

static double as_real(enum unit unit, struct value value)
{
    return holds_real(unit) ? value.real : (double)value.integer;
}

static bool meets(const struct claim *claim, enum field_id id, const struct snapshot *before,
                  const struct snapshot *after, int64_t excess)
{
    const enum unit unit = fields[id].unit;
    const struct value first =
        is_present(before->values[id]) ? before->values[id] : after->values[id];
    const struct value last = is_present(after->values[id]) ? after->values[id] : first;
    if (!is_present(first))
        return false;
    if (unit == UNIT_TEXT)
        return text_agrees(claim, first) || text_agrees(claim, last);
    const double one = as_real(unit, first) + (double)excess;
    const double other = as_real(unit, last) + (double)excess;
    return claim->low <= (one > other ? one : other) && claim->high >= (one < other ? one : other);
}

static const char *explanation(const struct claim *claim, const struct snapshot *before,
                               const struct snapshot *after)
{
    if (claim->excess != 0 && meets(claim, claim->field, before, after, claim->excess))
        return claim->why_excess;
    if (claim->also_means != NULL && (is_text(before->values[claim->field], claim->also_means) ||
                                      is_text(after->values[claim->field], claim->also_means)))
        return claim->why_also;
    for (size_t i = 0; i < COUNT_OF(look_alikes); i++)
        if (look_alikes[i].field == claim->field &&
            meets(claim, look_alikes[i].other, before, after, 0))
            return look_alikes[i].note;
    const bool is_size = claim->field == MEMORY_RSS || claim->field == MEMORY_VIRTUAL ||
                         claim->field == MEMORY_PERCENT;
    if (is_size && claim->low <= 0 &&
        is_text(after->values[PROCESS_MAIN_THREAD_STATE], STATE_ZOMBIE))
        return "it looks at the main thread alone, which has exited and has no memory";
    return NULL;
}

static bool ran_between(const struct snapshot *before, const struct snapshot *after)
{
    return !values_equal(UNIT_SECONDS, before->values[CPU_TOTAL], after->values[CPU_TOTAL]) ||
           is_text(before->values[PROCESS_STATE], STATE_RUNNING) ||
           is_text(after->values[PROCESS_STATE], STATE_RUNNING);
}

/* Linux takes the peak from counts that each CPU adds to in batches, for three kinds of page. */
static double grain_of_rss_peak(const struct value *values)
{
    const double cpus = (double)integer_or(values[HOST_CPUS], 1);
    return 3 * cpus * (cpus > 16 ? 2 * cpus : 32) * (double)integer_or(values[HOST_PAGE], 0);
}

static bool could_have_been(const struct claim *claim, const struct snapshot *after)
{
    if (claim->field == MEMORY_PERCENT && is_present(after->values[HOST_MEMORY])) {
        const double percent = (double)after->values[HOST_MEMORY].integer / 100;
        const struct claim size = {MEMORY_RSS, .low = claim->low * percent,
                                   .high = claim->high * percent};
        return could_have_been(&size, after);
    }
    const double grain = claim->field == MEMORY_RSS ? grain_of_rss_peak(after->values) : 0;
    for (size_t i = 0; i < COUNT_OF(peaks); i++)
        if (peaks[i].size == claim->field && is_present(after->values[peaks[i].peak]))
            return claim->high > 0 && claim->low - (double)claim->excess <=
                                          (double)after->values[peaks[i].peak].integer + grain;
    /* A peak does not fall, and a process that has ended does not come back. */
    return claim->field != MEMORY_FOOTPRINT_PEAK &&
           (claim->field != PROCESS_STATE || !is_text(claim->theirs, STATE_ZOMBIE));
}

bool judge(const struct claim *claim, const struct snapshot *before, const struct snapshot *after,
           struct verdict_row *row)
{
    const enum field_id id = claim->field;
    *row =
        (struct verdict_row){id, before->values[id], after->values[id], claim->theirs, MATCH, NULL};
    if (!is_present(row->before) && !is_present(row->after))
        return false;
    if (meets(claim, id, before, after, 0))
        return true;
    if ((row->note = explanation(claim, before, after)) != NULL) {
        row->verdict = EXPLAINED;
    } else if (fields[id].kind == GAUGE && ran_between(before, after) &&
               could_have_been(claim, after)) {
        row->verdict = MOVING;
        row->note = "the process ran meanwhile, and may have had that value";
    } else {
        row->verdict = MISMATCH;
    }
    return true;
}
