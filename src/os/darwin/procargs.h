/* The answer to KERN_PROCARGS2. Plain C, so that it is tested and fuzzed on every system. */
#pragma once

#include "snapshot.h"

/* The arguments, and nothing of the environment that follows them. Sets args_rewritten. */
struct value parse_procargs(struct snapshot *snapshot, struct span area, bool is_64_bit);
