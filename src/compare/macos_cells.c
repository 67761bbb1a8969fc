#include "compare/macos_cells.h"

/* 1.7G, 848K, 824, "848 KB" or "253248616 B". How they round is not known. */
static bool read_size(struct span *row, struct claim *claim)
{
    const struct span number = span_take_word(row);
    const struct span unit = span_take_word(row);
    double bytes = 0;
    double step = 0;
    const char *const size = arena_printf(
        claim->arena, "%.*s%.*s", number.length < 32 ? (int)number.length : 32,
        number.length > 0 ? number.at : "", unit.length > 0, unit.length > 0 ? unit.at : "");
    return parse_size(span_of(size), 1, &bytes, &step) &&
           claim_interval(claim, bytes, step - 1, step - 1);
}

bool claim_footprints(struct claims *claims, struct span output, const char *key,
                      const char *peak_key)
{
    bool is_ours = false;
    const char *const mark = arena_printf(claims->arena, " [%d]", claims->pid);
    for (struct span line; span_take_line(&output, &line);) {
        line = span_trim(line);
        is_ours |= span_contains(line, mark) && !span_starts(line, "Parent Process:");
        const enum field_id field = span_take_prefix(&line, key)        ? MEMORY_FOOTPRINT
                                    : span_take_prefix(&line, peak_key) ? MEMORY_FOOTPRINT_PEAK
                                                                        : NO_FIELD;
        if (field != NO_FIELD && !add_claim(claims, field, read_size, &line))
            return false;
    }
    return is_ours && claims->count > 0;
}
