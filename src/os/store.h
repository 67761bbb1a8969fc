/* Values that both backends work out in the same way. */
#pragma once

#include "os/os.h"

void id_list_add(struct id_list *list, struct arena *arena, int32_t id);
void sort_ids(struct id_list *list);

/* From the rows of TABLE_THREADS: the process's state and its threads by state. */
void store_thread_states(struct snapshot *snapshot);
/* A count and a digest of the ids in the first `count` rows of TABLE_THREADS. */
int64_t thread_set_token(const struct table *threads, size_t count);
size_t thread_set_count(int64_t token);

struct descriptor_scan {
    const struct os_process *process;
    struct snapshot *snapshot;
};
/*
 * Runs `read` with `scan` on each row of TABLE_FDS, which holds only its number so far. To drop a
 * descriptor that has been closed, `read` makes that number absent.
 */
void scan_descriptors(struct descriptor_scan scan, size_t rows_per_thread,
                      void (*read)(void *scan, size_t row));
/* From the rows of TABLE_FDS: the counts by kind, deleted bytes and listeners. */
void store_descriptor_summary(struct snapshot *snapshot);
/* Of sockets that could not be read, any may listen, and a bare "socket" may be of any kind. */
void withdraw_socket_totals(struct snapshot *snapshot, enum state reason);
/* Marks the cells that an unreadable descriptor lacks. */
void store_unreadable_descriptor(struct value *row, enum state reason);
/* The type bits of a mode are the same on both systems. */
const char *kind_of_mode(uint32_t mode);
struct value access_mode(bool readable, bool writable);
/* 127.0.0.1:80 or [::1]:80, from an address of 4 or 16 bytes; NONE if address and port are 0. */
struct value endpoint_text(struct snapshot *snapshot, const void *address, size_t length,
                           uint16_t port);

/* The names of the bits set in `bits`; one with no name becomes `unnamed` and its number. */
struct bit_names {
    const char *const *names;
    size_t count;
    const char *unnamed;
    int first_number;
};
struct value bit_list(struct snapshot *snapshot, uint64_t bits, const struct bit_names *names);

/* The exit code or signal in a wait status, or NONE for both if it is not a zombie's. */
void store_exit_status(struct snapshot *snapshot, struct value wait_status);
enum state store_user_name(struct snapshot *snapshot);
