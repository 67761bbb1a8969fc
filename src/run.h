/* The program's main job: read, analyse and print each process. */
#pragma once

#include "options.h"

/* Returns the exit status. */
int run_reports(const struct options *options);
