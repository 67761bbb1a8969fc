/* Runs other programs side by side: no shell, a fixed environment, a deadline each. */
#pragma once

#include <sys/types.h>

#include "buffer.h"

enum child_end { CHILD_RUNNING, CHILD_EXITED, CHILD_MISSING, CHILD_TIMED_OUT, CHILD_FLOODED };

struct child {
    char **argv;
    int64_t time_allowed;
    enum child_end end;
    /* Its exit status, or 128 plus its signal; for CHILD_MISSING, an errno. */
    int status;
    struct buffer streams[2]; /* standard output and standard error */
    size_t discarded;
    pid_t pid;
    int pipes[2];
};

/* No child outlives this call, nor pstat if a signal ends it meanwhile. */
void run_children(struct child *children, size_t count);
