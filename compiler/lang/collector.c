#include "compiler/lang/collector.h"

enum {
    LEAST_CREDIT = 256,
};

void heap_init(ObjectHeap *heap) {
    link_empty(&heap->objects);
    heap->credit = LEAST_CREDIT;
}

/* Counts the references to each object that do not come from other objects. */
static void count_outside_references(HeapLink *objects) {
    for (HeapLink *link = objects->next; link != objects; link = link->next) {
        ((Object *)link)->outside_references = ((Object *)link)->references;
    }
    for (HeapLink *link = objects->next; link != objects; link = link->next) {
        const Object *object = (Object *)link;
        for (size_t i = 0; i < object->count; i++) {
            if (value_is_object(object->items[i])) {
                object->items[i].object->outside_references--;
            }
        }
    }
}

/* Leaves in `garbage` what no outside reference reaches, and returns the size of the rest. */
static size_t find_garbage(HeapLink *objects, HeapLink *garbage) {
    for (HeapLink *link = objects->next; link != objects;) {
        HeapLink *next = link->next;
        if (((Object *)link)->outside_references == 0) {
            link_move(garbage, link);
        }
        link = next;
    }
    size_t size = 0;
    for (HeapLink *link = objects->next; link != objects; link = link->next) {
        const Object *object = (Object *)link;
        size += 1 + object->count;
        for (size_t i = 0; i < object->count; i++) {
            Value item = object->items[i];
            if (value_is_object(item) && item.object->outside_references == 0) {
                item.object->outside_references = 1;
                link_move(objects, &item.object->link);
            }
        }
    }
    return size;
}

void heap_collect(ObjectHeap *heap) {
    HeapLink garbage;
    link_empty(&garbage);
    count_outside_references(&heap->objects);
    heap->credit = LEAST_CREDIT + find_garbage(&heap->objects, &garbage);
    while (garbage.next != &garbage) {
        Object *object = (Object *)garbage.next;
        link_move(&heap->objects, &object->link);
        object->references++;
        while (object->count) {
            value_release(object->items[--object->count]);
        }
        value_release(value_object(object));
    }
}
