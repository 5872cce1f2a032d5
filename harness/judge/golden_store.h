/* The files under golden/: which one a case has, and safe ways to change them.
 *
 * A case's golden is golden/TARGET/NAME.log, unless golden/TARGET@VERSION/NAME.log exists for the
 * driver's version or a leading part of it. Nothing here writes or deletes through a link. */
#pragma once

#include "harness/case/catalog.h"

typedef struct {
    Arena arena;
    const char *folder;
    const Suite *suite;
    Strings overrides; /* the folders that are for one version, such as "torch@2.10" */
} GoldenStore;

/* Whatever it returns, the caller frees the store. */
bool golden_store_open(const Suite *suite, GoldenStore *store, Error *error);
void golden_store_free(GoldenStore *store);

/* The golden that applies, whether or not it exists. `version` is optional. */
const char *golden_path(const GoldenStore *store, const Case *test, const char *version,
                        Arena *arena);

/* Where an override for just this version goes. */
const char *golden_override_path(const GoldenStore *store, const Case *test, const char *version,
                                 Arena *arena);

bool golden_write(const GoldenStore *store, const char *path, const char *text, Error *error);

/* Also removes the folders that this leaves empty. */
bool golden_delete(const GoldenStore *store, const char *path, Error *error);

typedef struct {
    const char *name; /* of the case that it would belong to */
    const char *path;
} Orphan;

typedef ARRAY(Orphan) Orphans;

/* Finds the goldens, of any driver that the suite knows, that the selection covers and no case
 * owns. Also removes the drafts that a killed update left, if `tidy` is set. */
bool golden_find_orphans(GoldenStore *store, const Catalog *catalog, bool tidy, Orphans *orphans,
                         Error *error);
