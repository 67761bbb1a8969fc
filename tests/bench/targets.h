/* The processes that the benchmark points the tools at. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Each returns false if this machine's limits do not allow that size. */
typedef bool arrangement(long size);
arrangement be_idle, hold_mebibytes, hold_threads, hold_files, hold_mixed_descriptors,
    hold_mappings, hold_children;

/* The leader of a new process group, once it is arranged; -1 if it could not be. */
pid_t start_target(arrangement *arrange, long size);
void stop_target(pid_t pid);
