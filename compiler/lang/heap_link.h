/* The circular lists that hold every object. A list is a link that belongs to no object. */
#pragma once

typedef struct HeapLink {
    struct HeapLink *previous;
    struct HeapLink *next;
} HeapLink;

static inline void link_empty(HeapLink *list) {
    *list = (HeapLink){list, list};
}

static inline void link_remove(HeapLink *link) {
    link->previous->next = link->next;
    link->next->previous = link->previous;
}

static inline void link_append(HeapLink *list, HeapLink *link) {
    *link = (HeapLink){list->previous, list};
    list->previous->next = link;
    list->previous = link;
}

static inline void link_move(HeapLink *list, HeapLink *link) {
    link_remove(link);
    link_append(list, link);
}
