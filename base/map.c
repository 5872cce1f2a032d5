#include "base/map.h"

#include <stdbool.h>
#include <string.h>
#include <xxhash.h>

#include "base/memory.h"

static bool has_key(const MapEntry *entry, const void *key, size_t key_size) {
    return entry->key_size == key_size && (key_size == 0 || memcmp(entry->key, key, key_size) == 0);
}

/* Returns the slot that holds `key`, or the free one where it belongs. */
static MapSlot *find_slot(const Map *map, uint32_t hash, const void *key, size_t key_size) {
    size_t mask = map->slot_count - 1;
    for (size_t i = hash & mask;; i = (i + 1) & mask) {
        MapSlot *slot = &map->slots[i];
        if (!slot->position) {
            return slot;
        }
        if (slot->hash == hash && has_key(&map->entries.items[slot->position - 1], key, key_size)) {
            return slot;
        }
    }
}

static void grow(Map *map) {
    size_t count = map->slot_count ? map->slot_count * 2 : 16;
    MapSlot *slots = NEW_ARRAY(MapSlot, count);
    for (size_t old = 0; old < map->slot_count; old++) {
        if (!map->slots[old].position) {
            continue;
        }
        size_t i = map->slots[old].hash & (count - 1);
        while (slots[i].position) {
            i = (i + 1) & (count - 1);
        }
        slots[i] = map->slots[old];
    }
    free(map->slots);
    map->slots = slots;
    map->slot_count = count;
}

void *map_get(const Map *map, const void *key, size_t key_size) {
    if (!map->slot_count) {
        return NULL;
    }
    const MapSlot *slot = find_slot(map, (uint32_t)XXH3_64bits(key, key_size), key, key_size);
    return slot->position ? map->entries.items[slot->position - 1].value : NULL;
}

MapEntry *map_entry(Map *map, const void *key, size_t key_size) {
    if (map->entries.count * 2 >= map->slot_count) {
        grow(map);
    }
    uint32_t hash = (uint32_t)XXH3_64bits(key, key_size);
    MapSlot *slot = find_slot(map, hash, key, key_size);
    if (!slot->position) {
        const char *copy = arena_substring(&map->keys, key, key_size);
        ARRAY_PUSH(&map->entries, (MapEntry){.key = copy, .key_size = key_size});
        *slot = (MapSlot){.hash = hash, .position = (uint32_t)map->entries.count};
    }
    return &map->entries.items[slot->position - 1];
}

void *map_get_string(const Map *map, const char *key) {
    return map_get(map, key, strlen(key));
}

void map_put_string(Map *map, const char *key, void *value) {
    map_entry(map, key, strlen(key))->value = value;
}

void *map_get_pointer(const Map *map, const void *key) {
    return map_get(map, &key, sizeof key);
}

void map_put_pointer(Map *map, const void *key, void *value) {
    map_entry(map, &key, sizeof key)->value = value;
}

void map_free(Map *map) {
    ARRAY_FREE(&map->entries);
    free(map->slots);
    arena_release(&map->keys);
    *map = (Map){0};
}
