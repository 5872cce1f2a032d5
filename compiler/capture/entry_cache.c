#include "compiler/capture/entry_cache.h"

#include "base/memory.h"

FrameCache *caches_find(Caches *caches, const Frame *frame) {
    const Code *code = frame->code;
    while (caches->by_code.count <= code->index) {
        ARRAY_PUSH(&caches->by_code, NULL);
    }
    FrameCache ***by_position = &caches->by_code.items[code->index];
    if (!*by_position) {
        *by_position = NEW_ARRAY(FrameCache *, code->instruction_count);
    }
    FrameCache **cache = &(*by_position)[frame->position];
    if (!*cache) {
        *cache = NEW(FrameCache);
        (*cache)->number = (int)caches->caches.count;
        ARRAY_PUSH(&caches->caches, *cache);
    }
    return *cache;
}

void caches_free(Caches *caches) {
    FOR_EACH(cache, &caches->caches) {
        FOR_EACH(entry, &(*cache)->entries) {
            entry_free(*entry);
        }
        ARRAY_FREE(&(*cache)->entries);
        history_free(&(*cache)->history);
        free(*cache);
    }
    FOR_EACH(by_position, &caches->by_code) {
        free(*by_position);
    }
    ARRAY_FREE(&caches->caches);
    ARRAY_FREE(&caches->by_code);
}

static Entry *move_to_front(FrameCache *cache, size_t index) {
    Entry **entries = cache->entries.items;
    Entry *entry = entries[index];
    for (; index > 0; index--) {
        entries[index] = entries[index - 1];
    }
    entries[0] = entry;
    return entry;
}

Entry *cache_lookup(FrameCache *cache, Interpreter *interpreter, const Frame *frame) {
    for (size_t i = 0; i < cache->entries.count; i++) {
        if (guards_check(&cache->entries.items[i]->guards, interpreter, frame)) {
            return move_to_front(cache, i);
        }
    }
    return NULL;
}

size_t cache_graph_count(const FrameCache *cache) {
    size_t count = 0;
    FOR_EACH(entry, &cache->entries) {
        count += (*entry)->program != NULL;
    }
    return count;
}

void cache_add(FrameCache *cache, Entry *entry) {
    size_t index = cache->entries.count;
    if (index - cache_graph_count(cache) < RECOMPILE_LIMIT) {
        ARRAY_PUSH(&cache->entries, entry);
    } else {
        do {
            index--;
        } while (cache->entries.items[index]->program);
        entry_free(cache->entries.items[index]);
        cache->entries.items[index] = entry;
    }
    move_to_front(cache, index);
}

CompileId cache_next_id(FrameCache *cache) {
    CompileId id;
    snprintf(id.text, sizeof id.text, "%d/%d", cache->number, cache->version_count++);
    return id;
}
