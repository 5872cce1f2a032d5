#include "harness/judge/golden_store.h"

#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "harness/case/path.h"

static const char suffix[] = ".log";

bool golden_store_open(const Suite *suite, GoldenStore *store, Error *error) {
    *store = (GoldenStore){.suite = suite};
    store->folder = path_join(&store->arena, suite->path, "golden");
    Paths versions = {0};
    DIR *folder = opendir(store->folder);
    if (!folder) {
        return errno == ENOENT || error_system(error, "cannot read %s", store->folder);
    }
    for (struct dirent *entry; (entry = readdir(folder));) {
        if (strchr(entry->d_name, '@')) {
            ARRAY_PUSH(&versions, arena_string(&store->arena, entry->d_name));
        }
    }
    closedir(folder);
    store->overrides.items =
        arena_copy(&store->arena, versions.items, versions.count * sizeof *versions.items);
    store->overrides.count = versions.count;
    ARRAY_FREE(&versions);
    return true;
}

void golden_store_free(GoldenStore *store) {
    arena_release(&store->arena);
}

/* The version is the driver's word, so only what is safe in a folder's name is taken of it. */
const char *golden_override_path(const GoldenStore *store, const Case *test, const char *version,
                                 Arena *arena) {
    int length = (int)strspn(version, "0123456789.-_abcdefghijklmnopqrstuvwxyz"
                                      "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    return arena_format(arena, "%s/%s@%.*s/%s%s", store->folder, target_folder(test->target, arena),
                        length, version, test->name, suffix);
}

/* "2.10" covers 2.10.0 and 2.10.1+cpu, and "2.1" covers neither. The longest cover wins. */
const char *golden_path(const GoldenStore *store, const Case *test, const char *version,
                        Arena *arena) {
    const char *target = target_folder(test->target, arena);
    const char *prefix = arena_format(arena, "%s@", target);
    const char *best = arena_format(arena, "%s/%s/%s%s", store->folder, target, test->name, suffix);
    size_t best_length = 0;
    FOR_EACH(folder, &store->overrides) {
        const char *covered = string_starts_with(*folder, prefix) ? *folder + strlen(prefix) : "";
        size_t length = strlen(covered);
        if (version && length > best_length && string_starts_with(version, covered) &&
            strchr(".+-", version[length])) {
            const char *path =
                arena_format(arena, "%s/%s/%s%s", store->folder, *folder, test->name, suffix);
            best_length = path_exists(path) ? length : best_length;
            best = best_length == length ? path : best;
        }
    }
    return best;
}

/* A link on the way to the file, golden/ included, could lead anywhere. The file itself may be one,
 * since it is replaced or removed, and never opened. */
static bool refuse_links(const GoldenStore *store, const char *path, Arena *arena, Error *error) {
    size_t root_length = strlen(store->folder);
    for (const char *folder = path_folder(arena, path); strlen(folder) >= root_length;
         folder = path_folder(arena, folder)) {
        if (path_is_link(folder)) {
            return error_set(error, "%s is a link, and goldens are never changed through one",
                             folder);
        }
    }
    return true;
}

bool golden_write(const GoldenStore *store, const char *path, const char *text, Error *error) {
    Arena arena = {0};
    bool ok = refuse_links(store, path, &arena, error) &&
              folder_create(path_folder(&arena, path), 0777, error) &&
              file_write_atomically(path, text, strlen(text), error);
    arena_release(&arena);
    return ok;
}

bool golden_delete(const GoldenStore *store, const char *path, Error *error) {
    Arena arena = {0};
    bool ok =
        refuse_links(store, path, &arena, error) &&
        (unlink(path) == 0 || errno == ENOENT || error_system(error, "cannot delete %s", path));
    const char *folder = path_folder(&arena, path);
    while (ok && strlen(folder) > strlen(store->folder) && rmdir(folder) == 0) {
        folder = path_folder(&arena, folder);
    }
    arena_release(&arena);
    return ok;
}

/* Drafts are named NAME.log.PID-SERIAL.tmp. One whose writer still lives is left to it. */
static bool is_abandoned_draft(const char *file) {
    const char *dot = string_ends_with(file, ".tmp") ? memrchr(file, '.', strlen(file) - 4) : NULL;
    if (!dot || dot - file < 4 || !string_starts_with(dot - 4, suffix)) {
        return false;
    }
    char *end = NULL;
    long pid = strtol(dot + 1, &end, 10);
    return pid > 0 && *end == '-' && kill((pid_t)pid, 0) != 0 && errno == ESRCH;
}

/* A file that failed to load keeps all that could be its own. Whether a case has a golden may
 * depend on the driver, so another driver's golden is kept by any case of its name. */
static bool is_owned(const Map *cases, const char *name, const char *target, Arena *arena) {
    const Case *test = map_get_string(cases, name);
    const Case *base = map_get(cases, name, base_name_length(name));
    return (base && base->fault) ||
           (test && (test->fault || test->has_golden ||
                     !string_equal(target, target_folder(test->target, arena))));
}

/* Anything else under golden/ is the user's own. */
static bool is_a_target(const Suite *suite, const char *folder) {
    FOR_EACH(driver, &suite->drivers) {
        if (string_equal(folder, driver->name)) {
            return true;
        }
    }
    return string_starts_with(folder, BACKEND_DRIVER "+");
}

bool golden_find_orphans(GoldenStore *store, const Catalog *catalog, bool tidy, Orphans *orphans,
                         Error *error) {
    Paths files = {0};
    bool ok = !path_is_folder(store->folder) ||
              folder_list(store->folder, false, &store->arena, &files, error);
    Map cases = {0};
    FOR_EACH(test, &catalog->all) {
        map_put_string(&cases, test->name, test);
    }
    FOR_EACH(file, &files) {
        const char *slash = strchr(*file, '/');
        const char *path = path_join(&store->arena, store->folder, *file);
        const char *target = arena_substring(&store->arena, *file, strcspn(*file, "@/"));
        if (!slash || !is_a_target(store->suite, target)) {
            continue;
        }
        if (tidy && is_abandoned_draft(*file)) {
            golden_delete(store, path, &(Error){0});
        }
        if (!string_ends_with(*file, suffix)) {
            continue;
        }
        const char *name =
            arena_substring(&store->arena, slash + 1, strlen(slash + 1) - strlen(suffix));
        if (catalog_would_choose(catalog, name) && !is_owned(&cases, name, target, &store->arena)) {
            ARRAY_PUSH(orphans, (Orphan){name, path});
        }
    }
    map_free(&cases);
    ARRAY_FREE(&files);
    return ok;
}
