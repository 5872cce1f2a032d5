#include "base/array.h"

#include "base/memory.h"

enum {
    FIRST_CAPACITY = 8,
};

void *array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size) {
    size_t doubled = *capacity ? *capacity * 2 : FIRST_CAPACITY;
    size_t grown = doubled > wanted ? doubled : wanted;
    items = memory_resize(items, grown, item_size);
    *capacity = grown;
    return items;
}
