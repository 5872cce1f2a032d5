/* A hash map from byte strings to pointers. A zeroed Map is empty.
 *
 * The map copies its keys, and the copies never move, so it also serves to intern values. Entries
 * are kept in order of insertion, which makes walking `entries` deterministic. */
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "base/array.h"

typedef struct {
    const void *key; /* aligned for any type, and followed by a NUL */
    size_t key_size;
    void *value;
} MapEntry;

typedef struct {
    uint32_t hash;
    uint32_t position; /* in `entries`, plus one; 0 marks a free slot */
} MapSlot;

typedef struct {
    ARRAY(MapEntry) entries;
    MapSlot *slots;
    size_t slot_count;
    Arena keys;
} Map;

/* Returns the value of `key`, or NULL. */
void *map_get(const Map *map, const void *key, size_t key_size);

/* Returns the entry of `key`, added with a NULL value if need be. Valid until the next addition. */
MapEntry *map_entry(Map *map, const void *key, size_t key_size);

void *map_get_string(const Map *map, const char *key);
void map_put_string(Map *map, const char *key, void *value);

/* These use the pointer itself as the key. */
void *map_get_pointer(const Map *map, const void *key);
void map_put_pointer(Map *map, const void *key, void *value);

void map_free(Map *map);
