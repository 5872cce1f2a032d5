/* The kernel cache: compiled code on disk, found by a key that covers all that made it.
 *
 * The folder is $FUSEC_CACHE_DIR, else $XDG_CACHE_HOME/fusec, else ~/.cache/fusec. Any number of
 * processes may share it. An entry carries a checksum, so a truncated or corrupt one is a miss. The
 * cache only saves time: if it is missing, read-only, full or open to other users' writes, calls
 * miss or do nothing, and none fails. The least recently used entries go when it outgrows its
 * bound, which $FUSEC_CACHE_MEGABYTES sets. */
#pragma once

#include <stdint.h>

#include "base/text.h"

typedef struct {
    char *folder; /* NULL if there is nowhere to keep entries */
    size_t limit_bytes;
} Cache;

/* Start from a zeroed key, and add every input: source, flags, compiler and target. */
typedef struct {
    uint64_t high;
    uint64_t low;
} CacheKey;

void cache_key_add(CacheKey *key, const void *bytes, size_t size);
void cache_key_add_string(CacheKey *key, const char *string);

/* Reads the environment, and touches no file. */
Cache cache_open(void);
void cache_close(Cache *cache);

/* On a hit, fills the empty `contents`. */
bool cache_load(const Cache *cache, CacheKey key, Text *contents);

void cache_store(const Cache *cache, CacheKey key, const void *bytes, size_t size);
