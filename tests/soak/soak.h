/*
 * Each of a few PIDs is used by one process after another, and each of those runs one program
 * after another. A process shows "life-N" in its directory and arguments, and N in its limit on
 * descriptors. A program shows "ghost-N" in its name, arguments, executable, mappings and
 * descriptors, and N in its virtual size. A report with two values of either N is a blend.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { FIRST_PID = 100, PIDS = 10, LIVES = 10, GHOSTS = 10, FIRST_FILE_LIMIT = 200 };
#define GHOST_BYTES (INT64_C(1) << 32)

/* Ends the program with the text of errno unless the condition holds. */
void need(bool condition, const char *what);

/* Returns in a new PID namespace, as its first process, in an empty directory. */
void enter_namespace(void);
/* `ghost` is the open executable of ghost.c. Everything started ends with the caller. */
void start_churn(int ghost);

/* Why one process's report is wrong, or NULL. */
const char *fault_in_text(const char *report);
const char *fault_in_json(const char *report);
