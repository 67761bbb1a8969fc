/* Times commands in turn, so that a slow spell of the machine falls on all of them alike. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { MOST_COMMANDS = 12, MOST_RUNS = 2000 };

struct timing {
    /* Words separated by spaces. */
    char *line;
    /* The command is missing, or did not exit with 0. */
    bool failed;
    double median_ms, peak_mib;
};

void time_in_turn(struct timing *timings, size_t count, double seconds);
/* Runs the line once, with its output in the file. */
bool run_into(const char *line, const char *path);
