#include "harness/case/catalog.h"

#include <string.h>
#include <xxhash.h>

#include "harness/case/encoding.h"
#include "harness/case/path.h"

size_t base_name_length(const char *name) {
    const char *bracket = strchr(path_last_part(name), '[');
    return bracket && string_ends_with(name, "]") ? (size_t)(bracket - name) : strlen(name);
}

/* The length of the path without ".yaml" or ".yml". */
static size_t stem_length(const char *path) {
    const char *dot = strrchr(path, '.');
    bool is_yaml = dot && (strcasecmp(dot, ".yaml") == 0 || strcasecmp(dot, ".yml") == 0);
    return is_yaml ? (size_t)(dot - path) : strlen(path);
}

/* Whether this much of the name stands for it: as its folder, as its file, or as the whole. */
static bool is_prefix_at(const char *name, size_t length) {
    return !length || strchr("/[", name[length]);
}

static bool is_covered(const Catalog *catalog, const char *name) {
    size_t whole = strlen(name);
    for (size_t length = 0; length <= whole; length++) {
        if (is_prefix_at(name, length) && map_get(&catalog->named, name, length)) {
            return true;
        }
    }
    return false;
}

/* Returns the path below cases/, or NULL. The last part is not resolved: it may be a link. */
static const char *below_cases(const char *cases, const char *path, Arena *arena) {
    if (!path_exists(path)) {
        return NULL;
    }
    bool is_folder = path_is_folder(path);
    const char *folder = path_resolve(arena, is_folder ? path : path_folder(arena, path));
    if (!folder) {
        return NULL;
    }
    const char *way = path_relative(arena, cases, folder);
    if (string_equal(way, "..") || string_starts_with(way, "../")) {
        return is_folder && string_equal(way, "..") ? "" : NULL;
    }
    if (is_folder) {
        return string_equal(way, ".") ? "" : way;
    }
    return path_join(arena, way, path_last_part(path));
}

/* Takes a path from the current folder or from the suite, and anything else for a name. */
static const char *prefix_of(const Suite *suite, const char *cases, const char *path,
                             Arena *arena) {
    const char *name = below_cases(cases, path, arena);
    name = name ? name : below_cases(cases, path_join(arena, suite->folder, path), arena);
    bool is_a_name = path_exists(arena_format(arena, "%s/%s.yaml", cases, path));
    if (is_a_name || !name) {
        name = !is_a_name && string_starts_with(path, "cases/") ? path + strlen("cases/") : path;
    }
    size_t length = stem_length(name);
    while (length > 1 && name[length - 1] == '/') {
        length--;
    }
    return arena_substring(arena, name, length);
}

/* Any bracket may open the variant, since a file's name and a value can both hold one. */
static void note_variant(Catalog *catalog, const char *name) {
    for (const char *at = name; (at = strchr(at, '[')); at++) {
        map_entry(&catalog->named_in_part, name, (size_t)(at - name))->value = catalog;
    }
}

static void add_prefix(Catalog *catalog, const char *prefix) {
    *LIST_ADD(&catalog->prefixes) = prefix;
    map_put_string(&catalog->named, prefix, catalog);
    note_variant(catalog, prefix);
}

static bool is_wanted_file(const Catalog *catalog, const char *name) {
    return is_covered(catalog, name) || map_get_string(&catalog->named_in_part, name);
}

static void set_fault(Case *test, Arena *arena, const char *message) {
    Error *fault = ARENA_NEW(arena, Error);
    error_at(fault, test->where, "%s", message);
    test->fault = fault;
}

static void load_file(const Suite *suite, Target asked, const char *folder, const char *file,
                      Catalog *catalog) {
    Arena *arena = &catalog->arena;
    Text printable = {0};
    text_append_printable(&printable, file, stem_length(file));
    bool is_clean = printable.length == stem_length(file) && !strpbrk(file, "\n\t");
    for (char *at = printable.bytes; (at = strpbrk(at, "\n\t"));) {
        *at = '?';
    }
    const char *name = arena_take(arena, &printable);
    if (!is_wanted_file(catalog, name)) {
        return;
    }
    if (is_clean) {
        cases_load(suite, asked, path_join(arena, folder, file), name, arena, &catalog->all);
        return;
    }
    Case test = {.name = name, .base_name = name, .where = {path_join(arena, folder, name), 1, 0}};
    set_fault(&test, arena, "the file's name holds a control character, or is not UTF-8");
    ARRAY_PUSH(&catalog->all, test);
}

/* A link that leads nowhere may have led to a folder of cases. */
static void note_if_dangling(const char *folder, const char *file, Catalog *catalog) {
    Arena *arena = &catalog->arena;
    const char *path = path_join(arena, folder, file);
    if (path_is_link(path) && !path_resolve(arena, path) && is_wanted_file(catalog, file)) {
        Case test = {.name = file, .base_name = file, .where = {path, 1, 0}};
        set_fault(&test, arena, "it is a link to something that does not exist");
        ARRAY_PUSH(&catalog->all, test);
    }
}

/* Two cases of one name would share a golden. */
static void mark_duplicates(Catalog *catalog) {
    Map seen = {0};
    FOR_EACH(test, &catalog->all) {
        const Case *first = map_get_string(&seen, test->name);
        if (first) {
            set_fault(test, &catalog->arena,
                      arena_format(&catalog->arena, "%s has the same name", first->where.file));
        }
        map_put_string(&seen, test->name, test);
    }
    map_free(&seen);
}

static bool is_named(const Catalog *catalog, const char *name) {
    const Map *names = catalog->selection.names;
    return is_covered(catalog, name) &&
           (!names || map_get_string(names, name) || map_get(names, name, base_name_length(name)));
}

static bool passes_filters(const Catalog *catalog, const char *name) {
    const Pattern *filter = catalog->selection.filter;
    return is_named(catalog, name) && (!filter || pattern_may_match(filter, name));
}

/* By a hash of the name alone, so that no other case can move this one. */
static bool is_in_shard(const Selection *selection, const char *name) {
    return !selection->shard_count ||
           XXH64(name, strlen(name), 0) % (uint64_t)selection->shard_count ==
               (uint64_t)selection->shard - 1;
}

bool catalog_would_choose(const Catalog *catalog, const char *name) {
    return !catalog->selection.tag && passes_filters(catalog, name) &&
           is_in_shard(&catalog->selection, name);
}

/* A file that failed to load has no tags or variants to go by, and must not slip through. */
static bool is_chosen(const Catalog *catalog, const Case *test) {
    const Selection *selection = &catalog->selection;
    if (test->fault) {
        return map_get_string(&catalog->named_in_part, test->name) || is_named(catalog, test->name);
    }
    return passes_filters(catalog, test->name) &&
           (!selection->tag || strings_contain(&test->tags, selection->tag));
}

static void choose(Catalog *catalog) {
    LIST_RESERVE(&catalog->chosen, &catalog->arena, catalog->all.count);
    FOR_EACH(test, &catalog->all) {
        if (is_chosen(catalog, test)) {
            catalog->unsharded_count++;
            catalog->fingerprint = XXH64(test->name, strlen(test->name), catalog->fingerprint);
            if (is_in_shard(&catalog->selection, test->name)) {
                *LIST_ADD(&catalog->chosen) = test;
            }
        }
    }
}

/* Notes the prefixes that name the case. A file that failed to load may hold any variant. */
static void note_prefixes(const Case *test, Map *found) {
    size_t whole = strlen(test->name);
    for (size_t length = 0; length <= whole; length++) {
        if (is_prefix_at(test->name, length)) {
            MapEntry *entry = map_entry(found, test->name, length);
            entry->value = !entry->value || test->fault ? (void *)test : entry->value;
        }
    }
}

static bool check_paths(const Catalog *catalog, const char *folder, Error *error) {
    if (!catalog->selection.paths.count) {
        return true;
    }
    Map found = {0};
    FOR_EACH(test, &catalog->all) {
        note_prefixes(test, &found);
    }
    bool ok = true;
    for (size_t i = 0; ok && i < catalog->selection.paths.count; i++) {
        const char *prefix = catalog->prefixes.items[i];
        const Case *file = map_get(&found, prefix, base_name_length(prefix));
        ok =
            map_get_string(&found, prefix) || (file && file->fault) ||
            error_set(error, "'%s' names no case in %s", catalog->selection.paths.items[i], folder);
    }
    map_free(&found);
    return ok;
}

bool catalog_load(const Suite *suite, Target asked, const Selection *selection, Catalog *catalog,
                  Error *error) {
    *catalog = (Catalog){.selection = *selection};
    Arena *arena = &catalog->arena;
    const char *folder = path_join(arena, suite->path, "cases");
    const char *resolved = path_resolve(arena, folder);
    if (!resolved) {
        return error_system(error, "cannot read %s", folder);
    }
    LIST_RESERVE(&catalog->prefixes, arena, selection->paths.count + 1);
    FOR_EACH(path, &selection->paths) {
        add_prefix(catalog, prefix_of(suite, resolved, *path, arena));
    }
    if (!selection->paths.count) {
        add_prefix(catalog, "");
    }
    Paths files = {0};
    bool ok = folder_list(folder, true, arena, &files, error);
    FOR_EACH(file, &files) {
        if (ok && (*file)[stem_length(*file)]) {
            load_file(suite, asked, folder, *file, catalog);
        } else if (ok) {
            note_if_dangling(folder, *file, catalog);
        }
    }
    ARRAY_FREE(&files);
    mark_duplicates(catalog);
    if (selection->names) {
        FOR_EACH(entry, &selection->names->entries) {
            note_variant(catalog, entry->key);
        }
    }
    choose(catalog);
    return ok && check_paths(catalog, folder, error);
}

bool catalog_has_name(const Catalog *catalog, const char *name) {
    FOR_EACH(test, &catalog->all) {
        if (string_equal(test->name, name) || string_equal(test->base_name, name)) {
            return true;
        }
    }
    return false;
}

bool catalog_is_sound(const Catalog *catalog, Error *error) {
    FOR_EACH(chosen, &catalog->chosen) {
        if ((*chosen)->fault) {
            *error = *(*chosen)->fault;
            return false;
        }
    }
    return true;
}

void catalog_free(Catalog *catalog) {
    ARRAY_FREE(&catalog->all);
    map_free(&catalog->named);
    map_free(&catalog->named_in_part);
    arena_release(&catalog->arena);
}
