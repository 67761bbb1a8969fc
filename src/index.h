/* A hash table from bytes to a pointer. A zeroed index with its arena set is empty. */
#pragma once

#include "memory.h"
#include "span.h"

struct index {
    struct arena *arena;
    struct index_entry **buckets;
    size_t bucket_count, entry_count;
};

uint64_t hash_bytes(const void *bytes, size_t length);
void *index_find(const struct index *index, struct span key);
/* Where the pointer for `key` is kept; NULL stands there if the key is new. The key is copied. */
void **index_slot(struct index *index, struct span key);

static inline struct span integer_key(const int64_t *integer)
{
    return (struct span){(const char *)integer, sizeof *integer};
}
