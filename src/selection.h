/* Which fields are shown. */
#pragma once

#include "options.h"

/* Sets `shown` and `columns` from the keys of -o, if any. Complains and returns false of a bad one.
 */
bool select_fields(struct options *options, struct span keys);
