/*
 * The seam between shared code and a system. A backend stores values and never prints.
 * Those that read run on a worker, and follow the rules in work.h.
 */
#pragma once

#include "snapshot.h"

extern const enum system os_system;

struct os_process;

/* Called once. `root` is the argument of --procfs, or NULL. */
enum state os_start(const char *root);
/* False for a saved copy, of which this host's files and clocks tell nothing. */
bool os_is_live(void);
/* pstat's PID among the processes that it reads; -1 if it is not one of them. */
int32_t os_own_pid(void);
/* How many workers can run at once without getting in each other's way; at least 1. */
size_t os_room_for_workers(void);

struct os_process *os_create(int32_t pid, source_set wanted);
void os_destroy(struct os_process *process);
/*
 * Stores what one source tells. A result other than PRESENT becomes the reason for each field of
 * that source that was not stored. `process` is NULL for a source of another subject.
 */
enum state os_read(struct os_process *process, enum source source, struct snapshot *snapshot);

enum sameness { SAME_PROCESS, CHANGED_PROCESS, GONE_PROCESS };
/* Whether everything since the first source was read from one program in one process. */
enum sameness os_verify(struct os_process *process);

struct id_list {
    int32_t *ids;
    size_t count, capacity;
};

/* The little that is needed of every process on the host to find a family. */
struct glance {
    enum state state;
    /* The parent may be known although the state is not PRESENT; if not, it is -1. */
    int32_t pid, ppid, sid;
    int64_t start; /* as origin.start */
    bool zombie;
    char name[64];
    /* Lines that each name a group; a group's subgroups continue its line with a slash. */
    const char *groups;
};

/* In order of PID. */
enum state os_list_processes(struct arena *arena, struct id_list *list);
/* Adds to `children`. For a host that hides some processes from the list above. */
enum state os_list_children(int32_t pid, struct arena *arena, struct id_list *children);
/* Fills in the glance whose pid is set. The groups are read only if `arena` is not NULL. */
enum state os_glance(struct glance *glance, struct arena *arena);

struct peer_search;
/* Offers each of the process's pipe and socket ends to the search. */
enum state os_offer_ends(int32_t pid, struct peer_search *search);
