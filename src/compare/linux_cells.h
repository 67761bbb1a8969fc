/* What Linux's ps and top share. */
#pragma once

#include "compare/tool.h"
#include "units.h"

/* /proc rounds user and system time down to a tick each. */
#define TWO_TICKS (20.0 * MILLISECOND)
