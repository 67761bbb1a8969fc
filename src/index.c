#include "index.h"

#include <string.h>

enum { FIRST_BUCKET_COUNT = 16 };

struct index_entry {
    struct index_entry *next;
    void *pointer;
    uint64_t hash;
    size_t length;
    char key[];
};

/* FNV-1a, with the high half folded in because buckets use the low bits. */
uint64_t hash_bytes(const void *bytes, size_t length)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * UINT64_C(0x100000001b3);
    return hash ^ hash >> 32;
}

static struct index_entry *find_entry(const struct index *index, struct span key, uint64_t hash)
{
    if (index->bucket_count == 0)
        return NULL;
    struct index_entry *entry = index->buckets[hash & (index->bucket_count - 1)];
    while (entry != NULL &&
           (entry->hash != hash || !span_equal(key, (struct span){entry->key, entry->length})))
        entry = entry->next;
    return entry;
}

void *index_find(const struct index *index, struct span key)
{
    const struct index_entry *const entry = find_entry(index, key, hash_bytes(key.at, key.length));
    return entry != NULL ? entry->pointer : NULL;
}

static void link_entry(struct index *index, struct index_entry *entry)
{
    struct index_entry **const bucket = &index->buckets[entry->hash & (index->bucket_count - 1)];
    entry->next = *bucket;
    *bucket = entry;
}

static void grow(struct index *index)
{
    const struct index old = *index;
    index->bucket_count = old.bucket_count > 0 ? 4 * old.bucket_count : FIRST_BUCKET_COUNT;
    index->buckets = arena_allocate(index->arena, index->bucket_count * sizeof(void *));
    for (size_t i = 0; i < old.bucket_count; i++) {
        for (struct index_entry *entry = old.buckets[i], *next; entry != NULL; entry = next) {
            next = entry->next;
            link_entry(index, entry);
        }
    }
}

void **index_slot(struct index *index, struct span key)
{
    const uint64_t hash = hash_bytes(key.at, key.length);
    struct index_entry *entry = find_entry(index, key, hash);
    if (entry == NULL) {
        if (index->entry_count++ == index->bucket_count)
            grow(index);
        entry = arena_allocate(index->arena, sizeof *entry + key.length);
        entry->hash = hash;
        entry->length = key.length;
        if (key.length > 0)
            memcpy(entry->key, key.at, key.length);
        link_entry(index, entry);
    }
    return &entry->pointer;
}
