/* What Apple's tools share. */
#pragma once

#include "compare/tool.h"

/* Each thread's time is cut to whole microseconds before they are added. */
#define THREAD_ROUNDING (20.0 * MILLISECOND)

/*
 * Claims the footprint and its peak from the lines with these keys. vmmap and footprint also take
 * a PID for part of a name, so the output must name ours as "NAME [PID]".
 */
bool claim_footprints(struct claims *claims, struct span output, const char *key,
                      const char *peak_key);
