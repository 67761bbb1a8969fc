/* Rules about memory. */
#include "findings/rule.h"
#include "units.h"

#define GROWTH_PER_SECOND (7 * MIB)
#define LEAST_GROWTH (4 * MIB)
#define LEAST_SWAPPED (16 * MIB)
#define NEAR_LIMIT_PERCENT 85
#define SWAPPED_PERCENT 25
#define PAGING_FAULTS_PER_SECOND 50

static bool reaches_share(int64_t part, int64_t whole, int percent)
{
    return 100 * (double)part >= percent * (double)whole;
}

bool check_memory_growing(struct inquiry *inquiry)
{
    static const struct {
        enum field_id field;
        const char *words;
    } kinds[] = {
        {MEMORY_ANON, ", mostly anonymous memory (+{})"},
        {MEMORY_SHARED, ", mostly shared memory (+{})"},
        {MEMORY_HUGETLB, ", mostly huge pages (+{})"},
        {MEMORY_PAGE_TABLES, ", mostly page tables (+{})"},
        {MEMORY_SWAP, ", mostly swapped memory (+{})"},
        {MEMORY_COMPRESSED, ", mostly compressed memory (+{})"},
    };
    const struct value *const changes = inquiry->changes;
    const double rate = rate_of(inquiry, MEMORY_FOOTPRINT);
    if (rate < GROWTH_PER_SECOND || changes[MEMORY_FOOTPRINT].integer < LEAST_GROWTH)
        return false;
    say(inquiry, "Footprint growing {}/s", UNIT_BYTES, integer_value(nearest_integer(rate)));
    say_field(inquiry, ", now {}", MEMORY_FOOTPRINT);
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (integer_or(changes[kinds[i].field], 0) > changes[MEMORY_FOOTPRINT].integer / 2) {
            say(inquiry, kinds[i].words, UNIT_BYTES, changes[kinds[i].field]);
            break;
        }
    }
    say_words(inquiry, ".");
    return suggest_pstat(inquiry, "--maps -i 5");
}

bool check_memory_near_limit(struct inquiry *inquiry)
{
    const struct value *const values = inquiry->values;
    const struct value held = difference_of(values[CGROUP_MEMORY], values[CGROUP_RECLAIMABLE]);
    const bool near =
        reaches_share(integer_or(held, 0), values[CGROUP_MEMORY_LIMIT].integer, NEAR_LIMIT_PERCENT);
    const bool new_kills = rate_of(inquiry, CGROUP_OOM_KILLS) > 0;
    if (!near && !new_kills)
        return false;
    say_field(inquiry, "Cgroup {}", CGROUP_LIMIT_PATH);
    say(inquiry, " holds {}", UNIT_BYTES, integer_value(is_positive(held) ? held.integer : 0));
    say_field(inquiry, " of its {} memory limit, not counting reclaimable cache.",
              CGROUP_MEMORY_LIMIT);
    if (is_positive(values[CGROUP_OOM_KILLS]))
        say_field(inquiry, " OOM kills so far: {}.", CGROUP_OOM_KILLS);
    if (new_kills)
        say(inquiry, " Since the earlier reading: {}.", UNIT_NUMBER,
            inquiry->changes[CGROUP_OOM_KILLS]);
    return suggest_pstat(inquiry, "--tree=cgroup");
}

bool check_swapping(struct inquiry *inquiry)
{
    const struct value *const values = inquiry->values;
    const enum field_id away = is_present(values[MEMORY_SWAP]) ? MEMORY_SWAP : MEMORY_COMPRESSED;
    /* macOS compresses idle memory all the time; that matters only under pressure. */
    const bool matters = away == MEMORY_SWAP || is_text(values[HOST_MEMORY_LEVEL], "warning") ||
                         is_text(values[HOST_MEMORY_LEVEL], "critical");
    const int64_t bytes = integer_or(values[away], 0);
    const double faults = rate_of(inquiry, MEMORY_MAJOR_FAULTS);
    const bool much = bytes >= LEAST_SWAPPED &&
                      reaches_share(bytes, values[MEMORY_FOOTPRINT].integer, SWAPPED_PERCENT);
    const bool paging =
        faults >= PAGING_FAULTS_PER_SECOND && (bytes >= MIB || rate_of(inquiry, away) < 0);
    if (!matters || (!much && !paging))
        return false;
    say_field(inquiry, "{} of its", away);
    say_field(inquiry, " {} footprint is ", MEMORY_FOOTPRINT);
    say_words(inquiry, away == MEMORY_SWAP ? "swapped out" : "compressed");
    say_field(inquiry, ", and the host's memory pressure is at {}", HOST_MEMORY_LEVEL);
    if (paging)
        say(inquiry, "; it is paging in now, with {} major faults a second", UNIT_NUMBER,
            integer_value(nearest_integer(faults)));
    say_words(inquiry, ".");
    return suggest_pstat(inquiry, "--maps");
}
