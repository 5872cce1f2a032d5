/* Finds the cases of a suite, and chooses among them. */
#pragma once

#include "base/map.h"
#include "harness/case/case.h"

/* A zeroed Selection chooses everything. */
typedef struct {
    Strings paths;         /* files, folders or names of cases; none for all */
    const Pattern *filter; /* must match somewhere in the name; optional */
    const char *tag;       /* optional */
    const Map *names;      /* only these cases, or the variants of these; optional */
    int shard;             /* from 1 */
    int shard_count;       /* 0 for no sharding */
} Selection;

typedef struct {
    Arena arena;
    Selection selection;
    Strings prefixes;  /* the selection's paths as names */
    Map named;         /* the same, as a set */
    Map named_in_part; /* the files of which the selection names a variant */
    Cases all;         /* every case in the files that those paths cover, sorted by file */
    LIST(const Case *) chosen;
    size_t unsharded_count; /* how many all the shards hold together */
    uint64_t fingerprint;   /* of their names, so that shards of different runs can be told apart */
} Catalog;

/* A file that is not a case becomes one with a `fault`. A path that names no case is an error. */
bool catalog_load(const Suite *suite, Target asked, const Selection *selection, Catalog *catalog,
                  Error *error);
void catalog_free(Catalog *catalog);

/* Fails with the fault of the first chosen case that has one. */
bool catalog_is_sound(const Catalog *catalog, Error *error);

/* Whether a case or a variant has this name. */
bool catalog_has_name(const Catalog *catalog, const char *name);

/* Whether a case of this name, without tags, would have been chosen. */
bool catalog_would_choose(const Catalog *catalog, const char *name);

/* The length of the name without its variant. */
size_t base_name_length(const char *name);
