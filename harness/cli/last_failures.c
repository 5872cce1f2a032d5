#include "harness/cli/last_failures.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/file.h"
#include "harness/case/encoding.h"
#include "harness/case/limits.h"
#include "harness/case/path.h"

static const char *record_path(const Suite *suite, Target target, Arena *arena) {
    return path_join(arena, suite->path,
                     arena_format(arena, ".fusecheck/failed-%s", target_folder(target, arena)));
}

bool last_failures_read(const Suite *suite, Target target, Map *names, Error *error) {
    Arena arena = {0};
    Text text = {0};
    const char *path = record_path(suite, target, &arena);
    bool ok = !path_exists(path) || file_read(path, MAX_GOLDEN_BYTES, &text, error);
    for (const char *line = text_string(&text); *line; line = line_next(line)) {
        map_entry(names, line, strcspn(line, "\n"))->value = names;
    }
    text_free(&text);
    arena_release(&arena);
    return ok;
}

/* Returns whether the set may have changed. */
static bool apply_results(const Catalog *catalog, const Results *results, Map *names) {
    bool has_changed = false;
    /* A failure that this run would have met again, and did not, is gone with its case. */
    FOR_EACH(entry, &names->entries) {
        if (catalog_would_choose(catalog, entry->key)) {
            entry->value = NULL;
            has_changed = true;
        }
    }
    FOR_EACH(outcome, &results->outcomes) {
        bool has_failed = verdict_is_failure(outcome->verdict);
        if (has_failed || map_get_string(names, outcome->name)) {
            map_put_string(names, outcome->name, has_failed ? names : NULL);
            has_changed = true;
        }
    }
    return has_changed;
}

static void write_record(const char *path, const Map *names, Arena *arena) {
    Text text = {0};
    FOR_EACH(entry, &names->entries) {
        if (entry->value) {
            text_format(&text, "%s\n", (const char *)entry->key);
        }
    }
    Error ignored;
    file_write_atomically(path_join(arena, path_folder(arena, path), ".gitignore"), "*\n", 2,
                          &ignored);
    file_write_atomically(path, text_string(&text), text.length, &ignored);
    text_free(&text);
}

void last_failures_update(const Suite *suite, const Catalog *catalog, const Results *results) {
    Arena arena = {0};
    Map names = {0};
    Error ignored;
    Target target = {results->driver, results->backend};
    const char *path = record_path(suite, target, &arena);
    const char *folder = path_folder(&arena, path);
    if (results_tally(results).failed) {
        folder_create(folder, 0777, &ignored);
    }
    /* Through a link, the .gitignore that is replaced could be the user's own. */
    int lock = open(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (lock >= 0) {
        flock(lock, LOCK_EX);
        last_failures_read(suite, target, &names, &ignored);
        if (apply_results(catalog, results, &names)) {
            write_record(path, &names, &arena);
        }
        close(lock);
    }
    map_free(&names);
    arena_release(&arena);
}
