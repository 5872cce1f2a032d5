/* The caches of compiled code: one for each place at which a frame starts or resumes. Closures from
 * one `def` share theirs. */
#pragma once

#include "compiler/capture/entry.h"
#include "compiler/capture/history.h"

enum {
    RECOMPILE_LIMIT = 8,
};

typedef struct {
    int number;
    int version_count;
    ARRAY(Entry *) entries; /* most recently used first */
    History history;
    bool skipped; /* misses run eagerly, and their callees are compiled */
    bool full;    /* the limit has been reported */
} FrameCache;

/* A zeroed one is empty. */
typedef struct {
    ARRAY(FrameCache **) by_code; /* and then by position */
    ARRAY(FrameCache *) caches;   /* by number */
} Caches;

/* The cache for where the frame stands now. It is made, and numbered, on first use. */
FrameCache *caches_find(Caches *caches, const Frame *frame);

void caches_free(Caches *caches);

/* The first entry whose guards pass, or NULL; then each entry holds its miss. */
Entry *cache_lookup(FrameCache *cache, Interpreter *interpreter, const Frame *frame);

/* Takes over the entry. */
void cache_add(FrameCache *cache, Entry *entry);

/* Only these count towards the limit: an entry with no graph costs next to nothing to make, so
 * when there are many the least recently used one is dropped. */
size_t cache_graph_count(const FrameCache *cache);

CompileId cache_next_id(FrameCache *cache);
