/* The files behind /proc's links, without ever waiting for the file system that holds them. */
#pragma once

#include "os/linux/process.h"

struct file_facts {
    uint32_t mode, links;
    uint64_t device, inode, size, allocated;
};

/* Only what the kernel has at hand: a network or FUSE server is not asked. */
enum state cached_facts(int dir, const char *link, struct file_facts *facts);

/*
 * The kernel appends " (deleted)" to a path, but a file may be called that. Takes it off `path`
 * and returns true if it is the kernel's. `facts` is NULL if there are none.
 */
bool take_deleted_mark(const struct os_process *process, struct span *path,
                       const struct file_facts *facts);
