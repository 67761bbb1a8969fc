/* vmmap. Its TOTAL row is not what ps counts, so only the footprint is compared. */
#include "compare/macos_cells.h"

static bool parse(const struct command *command, struct span output, struct claims *claims)
{
    (void)command;
    return claim_footprints(claims, output, "Physical footprint:", "Physical footprint (peak):");
}

const struct tool macos_vmmap = {"vmmap", SYSTEM_MACOS, 30, {{"-summary {}", .parse = parse}}};
