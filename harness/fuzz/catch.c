#include "harness/fuzz/catch.h"

#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "harness/case/encoding.h"
#include "harness/case/path.h"
#include "harness/fuzz/case_text.h"
#include "harness/fuzz/dice.h"
#include "harness/fuzz/script.h"

enum {
    MOST_NAMES = 4,
    MOST_SETTINGS_BYTES = 1 << 20,
};

/* ---- The suite's settings ---- */

static const Node *with_text(Arena *arena, const Node *mapping, const char *key, const char *text) {
    Node value = node_string(text);
    return node_with(arena, mapping, key, &value);
}

static const Node *with_plain(Arena *arena, const Node *mapping, const char *key,
                              const char *text) {
    Node value = node_plain(text);
    return node_with(arena, mapping, key, &value);
}

/* The new suite is elsewhere, and the driver must still start where it did. */
static const Node *command_of(const DriverSpec *driver, Arena *arena) {
    const char *prefix[] = {"env", "-C", driver->folder};
    Strings parts[] = {{prefix, COUNT(prefix)}, driver->command};
    const Node *words = NULL;
    size_t count = 0;
    for (const char **word = strings_concatenate(arena, parts, COUNT(parts)); *word; word++) {
        Node item = node_string(*word);
        words = node_with_item(arena, words, count++, &item);
    }
    return words;
}

/* The folder in which the suite found the module of a `module:function`, or NULL. */
static const char *folder_of_backend(const Catch *catch, Arena *arena) {
    const char *backend = catch->target.backend;
    if (!backend || !strchr(backend, ':')) {
        return NULL;
    }
    const char *top = arena_substring(arena, backend, strcspn(backend, ".:"));
    FOR_EACH(folder, &catch->suite->import_path) {
        const char *path = path_join(arena, *folder, top);
        if (path_is_folder(path) || path_exists(arena_format(arena, "%s.py", path))) {
            return *folder;
        }
    }
    return NULL;
}

static const Node *environment_of(const Catch *catch, Arena *arena) {
    const Node *variables = NULL;
    FOR_EACH(variable, &catch->driver->environment) {
        size_t length = strcspn(*variable, "=");
        const char *name = arena_substring(arena, *variable, length);
        if (!string_equal(name, "PYTHONUTF8")) {
            variables = (*variable)[length]
                            ? with_text(arena, variables, name, *variable + length + 1)
                            : with_plain(arena, variables, name, "null");
        }
    }
    const char *folder = folder_of_backend(catch, arena);
    const char *given = getenv("PYTHONPATH");
    if (folder && !node_get(variables, "PYTHONPATH")) {
        variables = with_text(arena, variables, "PYTHONPATH",
                              given ? arena_format(arena, "%s:%s", folder, given) : folder);
    }
    return variables;
}

static void write_settings(const Catch *catch, Arena *arena, Text *out) {
    const DriverSpec *driver = catch->driver;
    const Node *settings = with_plain(arena, NULL, "version", "1");
    settings = catch->target.backend ? with_text(arena, settings, "backend", catch->target.backend)
                                     : with_text(arena, settings, "driver", driver->name);
    const Node *variables = environment_of(catch, arena);
    const Node *own = variables ? node_with(arena, NULL, "env", variables) : NULL;
    if (driver->folder) {
        own = node_with(arena, own, "command", command_of(driver, arena));
        own = with_plain(arena, own, "python", driver->runs_python ? "true" : "false");
    }
    if (own) {
        settings = node_with(arena, settings, "drivers", node_with(arena, NULL, driver->name, own));
    }
    document_write(settings, out);
}

static bool write_if_new(const char *path, const Text *text, Error *error) {
    return path_exists(path) || file_write_atomically(path, text->bytes, text->length, error);
}

bool catch_open(const Catch *catch, Error *error) {
    Arena arena = {0};
    Text wanted = {0};
    Text found = {0};
    const char *path = path_join(&arena, catch->folder, "fusecheck.yaml");
    const char *cases = path_join(&arena, catch->folder, "cases");
    write_settings(catch, &arena, &wanted);
    bool is_taken = path_exists(path) ? !file_read(path, MOST_SETTINGS_BYTES, &found, error) ||
                                            !string_equal(text_string(&found), wanted.bytes)
                                      : path_exists(cases);
    bool ok = is_taken
                  ? error_set(error, "%s is a suite with other settings; give another --out",
                              catch->folder)
                  : folder_create(catch->folder, 0777, error) &&
                        write_if_new(path, &wanted, error) && folder_create(cases, 0777, error);
    text_free(&wanted);
    text_free(&found);
    arena_release(&arena);
    return ok;
}

/* ---- Findings ---- */

static int compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* A view or a copy is mostly there for its strides, which any other could have given. */
static Strings operations_of(const Program *program, Arena *arena) {
    Strings names;
    LIST_RESERVE(&names, arena, (size_t)program->count);
    for (int takes_views = 0; takes_views < 2 && !names.count; takes_views++) {
        for (int i = 0; i < program->count; i++) {
            const Value *value = &program->values[i];
            bool is_plain = value_has(value, VIEW) || value->form == form_of_a_copy;
            if (value->form && (takes_views || !is_plain) &&
                !strings_contain(&names, value->form->name)) {
                *LIST_ADD(&names) = value->form->name;
            }
        }
    }
    qsort(names.items, names.count, sizeof *names.items, compare_names);
    return names;
}

/* An exception or a crash says more of its cause than the operations do. */
const char *catch_name(const Culprit *culprit, Arena *arena) {
    const Symptom *symptom = &culprit->symptom;
    bool speaks_for_itself = symptom->kind == FINDING_EXCEPTION;
    Strings operations = speaks_for_itself ? (Strings){0} : operations_of(&culprit->program, arena);
    uint64_t hash = XXH64(symptom->likeness, strlen(symptom->likeness), 0);
    Text name = {0};
    text_append(&name,
                symptom->kind == FINDING_VALUES ? "wrong" : finding_kind_name(symptom->kind));
    for (size_t i = 0; i < operations.count; i++) {
        hash = XXH64(operations.items[i], strlen(operations.items[i]), hash);
        if (i < MOST_NAMES) {
            text_format(&name, "-%s", operations.items[i]);
        }
    }
    text_format(&name, "-%04x", (unsigned)(hash & 0xffff));
    return arena_take(arena, &name);
}

void catch_describe(const Culprit *culprit, Provenance provenance, Text *out) {
    const char *cause = culprit->symptom.cause;
    text_format(out, "%.*s", (int)strcspn(cause, "\r\n"), cause);
    if (provenance.stage) {
        text_format(out, ", first in %s", provenance.stage);
    }
    text_format(out, " (%.*s)", (int)strcspn(provenance.version, "\r\n"), provenance.version);
}

static void write_case(const Culprit *culprit, Provenance provenance, const char *description,
                       Arena *arena, Text *out) {
    const Node *head = with_plain(arena, NULL, "version", "1");
    head = with_text(arena, head, "description", description);
    if (culprit->symptom.kind == FINDING_TIMEOUT) {
        head = with_plain(arena, head, "timeout", arena_format(arena, "%g", provenance.timeout));
    }
    document_write(head, out);
    case_text_write(&culprit->program, SHAKE_NONE, out);
}

bool catch_save(const Catch *catch, const Culprit *culprit, Provenance provenance, Error *error) {
    Sample sample;
    Text description = {0};
    Text script = {0};
    Text test = {0};
    bool ok =
        sample_make(catch->suite, catch->target, &culprit->program, SHAKE_NONE, &sample, error);
    Arena *arena = &sample.arena;
    const char *scripts = path_join(arena, catch->folder, "scripts");
    const char *case_path = arena_format(arena, "%s/cases/%s.yaml", catch->folder, provenance.name);
    if (ok && !path_exists(case_path)) {
        catch_describe(culprit, provenance, &description);
        write_case(culprit, provenance, description.bytes, arena, &test);
        text_format(&script, "# Compiled, and only then: %s\n", description.bytes);
        script_write(&culprit->program, &sample, &script);
        ok = folder_create(scripts, 0777, error) &&
             write_if_new(arena_format(arena, "%s/%s.py", scripts, provenance.name), &script,
                          error) &&
             write_if_new(case_path, &test, error);
    }
    error_detach(error);
    text_free(&description);
    text_free(&script);
    text_free(&test);
    sample_free(&sample);
    return ok;
}
