/* Everything that is printed about one process. */
#pragma once

#include "change.h"
#include "compare/compare.h"
#include "snapshot.h"

struct report {
    struct snapshot *now;
    /* These are NULL unless asked for. */
    const struct snapshot *earlier;
    const struct change *change;
    const struct comparison *comparison;
};
