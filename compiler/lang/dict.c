#include "compiler/lang/dict.h"

#include "base/memory.h"

enum {
    UNINDEXED_DICT_ITEMS = 16,
};

Value *dict_find(Object *dict, const String *key) {
    if (dict->count <= UNINDEXED_DICT_ITEMS) {
        for (size_t i = 0; i < dict->count; i += 2) {
            if (strings_equal(dict->items[i].string, key)) {
                return &dict->items[i + 1];
            }
        }
        return NULL;
    }
    /* Keys are only ever added, so the index catches up here. */
    Map *index = dict->index = dict->index ? dict->index : NEW(Map);
    while (index->entries.count * 2 < dict->count) {
        size_t position = index->entries.count * 2;
        const String *added = dict->items[position].string;
        map_entry(index, added->bytes, added->length)->value =
            arena_copy(&index->keys, &position, sizeof position);
    }
    const size_t *position = map_get(index, key->bytes, key->length);
    return position ? &dict->items[*position + 1] : NULL;
}

void dict_store(Object *dict, Value key, Value value) {
    Value *place = dict_find(dict, key.string);
    if (place) {
        value_store(place, value);
    } else {
        object_push(dict, value_retain(key));
        object_push(dict, value);
    }
}
