/* Guarded access to /proc, or to what --procfs names. */
#pragma once

#include <stdint.h>

#include "os/os.h"
#include "span.h"

struct procfs {
    int dir;
    /* A kernel's own, and not a saved copy. */
    bool live;
    /* What it calls pstat; 0 if it does not show pstat. */
    int32_t own_pid;
    /* Its PIDs are the ones that system calls take. */
    bool shares_our_pids;
};

extern struct procfs procfs;

enum { ID_PATH_BYTES = 64 };

enum state state_of_errno(int error);
/* "ID/NAME", or "ID" alone if `name` is NULL. */
const char *id_path(char path[static ID_PATH_BYTES], int64_t id, const char *name);

enum state open_directory(int parent, const char *name, int *dir);
/*
 * For files that the kernel hands over in one piece. The text, like that of the two functions
 * below, stands in work_buffer() until the next read.
 */
enum state read_file(int dir, const char *name, struct span *text);
enum state read_link(int dir, const char *name, struct span *target);
struct value read_number(int dir, const char *name, int64_t scale);
/* For files of any length. Stops early when `visit`, which may not read, returns false. */
enum state read_lines(int dir, const char *name, bool (*visit)(void *context, struct span line),
                      void *context);
/* The entries that are numbers, from the directory position `first` on. */
enum state list_ids(int parent, const char *name, int64_t first, struct arena *arena,
                    struct id_list *list);

/* A line that starts with `key` holds the field, in units of `scale`. */
struct keyed_field {
    const char *key;
    enum field_id id;
    int64_t scale;
};
void store_keyed(struct snapshot *snapshot, struct span text, const struct keyed_field *keyed,
                 size_t count, struct value (*parse)(struct span text, int64_t scale));
