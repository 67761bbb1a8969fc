/* footprint. The figure in its banner is the sum of its table, not the kernel's ledger. */
#include "compare/macos_cells.h"

static bool parse(const struct command *command, struct span output, struct claims *claims)
{
    (void)command;
    return claim_footprints(claims, output, "phys_footprint:", "phys_footprint_peak:");
}

const struct tool macos_footprint = {
    "footprint", SYSTEM_MACOS, 30, {{"-f bytes -p {}", .parse = parse}}};
