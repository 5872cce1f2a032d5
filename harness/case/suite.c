#include "harness/case/suite.h"

#include <string.h>

#include "base/memory.h"
#include "harness/case/field.h"
#include "harness/case/path.h"

enum {
    BUILT_IN_DRIVERS = 4,
    STARTUP_SECONDS = 60,
    PYTHON_STARTUP_SECONDS = 600, /* a cold PyTorch compiles C++ to prove its hooks */
};

static const char *const suite_keys[] = {"version",  "driver",  "drivers", "scrub", "flaky",
                                         "defaults", "backend", "build",   "share", NULL};
static const char *const driver_keys[] = {"command", "env", "python", "startup_timeout", NULL};
static const char *const flaky_keys[] = {"signature", "pattern", "reason", NULL};
static const char *const default_keys[] = {"timeout", "seed",    "env",  "logs",
                                           "dump",    "golden",  "tags", "requires",
                                           "expect",  "drivers", NULL};

static Strings copy_strings(Arena *arena, const char *const *table) {
    Strings strings = strings_of(table);
    strings.items = arena_copy(arena, table, (strings.count + 1) * sizeof *table);
    return strings;
}

static const char *moved_if_there(Suite *suite, const char *folder) {
    const char *moved = tree_move(suite->tree, folder, &suite->arena);
    return path_is_folder(moved) ? moved : folder;
}

static void add_built_in_drivers(Suite *suite) {
    Arena *arena = &suite->arena;
    const char *fusec[] = {path_join(arena, suite->bin_folder, "fusec"), "--driver", NULL};
    *LIST_ADD(&suite->drivers) = (DriverSpec){.name = "fusec",
                                              .command = copy_strings(arena, fusec),
                                              .folder = suite->start_folder,
                                              .startup_timeout = STARTUP_SECONDS};

    static const char *const variables[] = {"PYTHONUTF8=1" /* whatever the locale */, NULL};
    const char *package =
        path_join(arena, suite->bin_folder, "../share/fusecheck/fusecheck_drivers");
    static const char *const names[] = {"torch", "torchscript", "xla"};
    for (size_t i = 0; i < COUNT(names); i++) {
        const char *words[] = {suite->python, package, names[i], NULL};
        *LIST_ADD(&suite->drivers) = (DriverSpec){
            .name = names[i],
            .command = copy_strings(arena, words),
            .environment = copy_strings(arena, variables),
            .folder = suite->start_folder,
            .startup_timeout = PYTHON_STARTUP_SECONDS,
            .runs_python = true,
        };
    }
}

/* A driver's name becomes a folder's, and '@' is kept for versions. */
static bool is_driver_name(const char *name) {
    return *name && *name != '.' && !strpbrk(name, "/@\n\t");
}

/* A declaration under a built-in name changes that driver. */
static bool read_driver(Suite *suite, const Node *node, Error *error) {
    if (!is_driver_name(node->key)) {
        return error_at(error, node->key_where, "'%s' cannot name a driver", node->key);
    }
    DriverSpec *driver = (DriverSpec *)suite_driver(suite, node->key, &(Error){0});
    if (!field_mapping(node, driver_keys, error) ||
        (!driver && !field_required(node, "command", error))) {
        return false;
    }
    if (!driver) {
        driver = LIST_ADD(&suite->drivers);
        *driver = (DriverSpec){.name = node->key, .startup_timeout = STARTUP_SECONDS};
    }
    Strings added = {0};
    if (!field_words(node_get(node, "command"), &suite->arena, &driver->command, error) ||
        !field_environment(node_get(node, "env"), &suite->arena, &added, error) ||
        !field_flag(node_get(node, "python"), &driver->runs_python, error) ||
        !field_amount(node_get(node, "startup_timeout"), &driver->startup_timeout, error)) {
        return false;
    }
    if (node_get(node, "command")) {
        driver->folder = moved_if_there(suite, suite->folder);
    }
    Strings built_in = driver->environment;
    LIST_RESERVE(&driver->environment, &suite->arena, built_in.count + added.count);
    FOR_EACH(variable, &built_in) {
        *LIST_ADD(&driver->environment) = *variable;
    }
    FOR_EACH(variable, &added) {
        *LIST_ADD(&driver->environment) = *variable;
    }
    return true;
}

static bool read_drivers(Suite *suite, const Node *node, Error *error) {
    LIST_RESERVE(&suite->drivers, &suite->arena,
                 BUILT_IN_DRIVERS + (node ? node->children.count : 0));
    add_built_in_drivers(suite);
    if (!node || !field_mapping(node, NULL, error)) {
        return !node;
    }
    FOR_EACH(child, &node->children) {
        if (!read_driver(suite, child, error)) {
            return false;
        }
    }
    return true;
}

static bool read_flaky(Suite *suite, const Node *node, Error *error) {
    if (!node || !field_list(node, error)) {
        return !node;
    }
    LIST_RESERVE(&suite->flaky, &suite->arena, node->children.count);
    FOR_EACH(item, &node->children) {
        FlakyRule *rule = LIST_ADD(&suite->flaky);
        rule->where = item->where;
        bool is_bare = item->kind == NODE_SCALAR;
        if ((!is_bare && !field_mapping(item, flaky_keys, error)) ||
            !field_text(is_bare ? item : node_get(item, "signature"), &rule->text, error) ||
            !field_pattern(node_get(item, "pattern"), &suite->arena, &rule->pattern, error) ||
            !field_text(node_get(item, "reason"), &rule->reason, error)) {
            return false;
        }
        if (rule->text ? rule->pattern || !*rule->text : !rule->pattern) {
            return error_at(error, item->where, "a flaky rule has a 'signature' or a 'pattern'");
        }
    }
    return true;
}

/* The pattern that matches just this folder, and not a longer name that starts or ends as it does.
 */
static const char *folder_pattern(Arena *arena, const char *folder) {
    Text pattern = {0};
    text_append(&pattern, "(?<![\\w./-])");
    for (; *folder; folder++) {
        bool is_special = strchr("\\^$.|?*+()[]{}", *folder) != NULL;
        text_format(&pattern, "%s%c", is_special ? "\\" : "", *folder);
    }
    text_append(&pattern, "(?![\\w-])");
    return arena_take(arena, &pattern);
}

static bool compile_built_in_rules(Suite *suite, Error *error) {
    const char *const machine[] = {
        folder_pattern(&suite->arena, suite->bin_folder),
        "<bin>",
        folder_pattern(&suite->arena, suite->folder),
        "<suite>",
        "\\b0x(?:0000)?[0-9a-f]{12}\\b",
        "<address>",
        NULL,
    };
    static const char *const signature[] = {
        "\\b0x[0-9a-fA-F]+\\b",
        "<address>",
        "(?<![\\w>)\\]])(?:\\.{0,2}|<suite>)/[\\w.@+-]+(?:/[\\w.@+-]+)*(?::\\d+)*",
        "<path>",
        ("(?<![\\w.@+-]|[\\w.@+-]/)" /* or a long word would be searched from each of its letters */
         "(?:[\\w.@+-]+/)*[\\w.@+-]+\\.(?:py|ya?ml|c|h|cpp|cu)\\b(?::\\d+)*"),
        "<path>",
        "\\b\\d{4}-\\d\\d-\\d\\d[T ]?|\\b\\d\\d:\\d\\d:\\d\\d(?:\\.\\d+)?Z?",
        "<time>",
        "\\b\\d+(?:\\.\\d+)? ?(?:[nuµm]?s|seconds?)\\b",
        "<time>",
        "==\\d+==|,? (?:at |on )?line \\d+|\\bpid[ =]\\d+",
        "",
        NULL,
    };
    return scrub_rules_compile(machine, &suite->arena, &suite->machine_scrub, error) &&
           scrub_rules_compile(signature, &suite->arena, &suite->signature_scrub, error);
}

/* `path` is NULL if the suite has no settings. */
static bool find_settings(Suite *suite, const char **path, Error *error) {
    const char *usual = path_join(&suite->arena, suite->path, "fusecheck.yaml");
    const char *other = path_join(&suite->arena, suite->path, "fusecheck.yml");
    if (path_exists(usual) && path_exists(other)) {
        return error_set(error, "there are both %s and %s; keep one", usual, other);
    }
    *path = path_exists(usual) ? usual : path_exists(other) ? other : NULL;
    return true;
}

static bool read_preference(Suite *suite, const Node *root, Error *error) {
    const Node *driver = node_get(root, "driver");
    const Node *backend = node_get(root, "backend");
    Target *preferred = &suite->preferred;
    preferred->driver = backend ? BACKEND_DRIVER : "fusec";
    if (!field_text(driver, &preferred->driver, error) ||
        !field_backend(backend, &preferred->backend, error)) {
        return false;
    }
    if (driver && !suite_driver(suite, NULL, error)) {
        error->where = driver->where;
        return false;
    }
    return !backend || string_equal(preferred->driver, BACKEND_DRIVER) ||
           error_at(error, backend->key_where, "only the %s driver has backends", BACKEND_DRIVER);
}

static bool read_shared(Suite *suite, const Node *node, Error *error) {
    if (!field_strings(node, &suite->arena, &suite->shared, error)) {
        return false;
    }
    FOR_EACH(path, &suite->shared) {
        if (strchr("/", **path) || strstr(arena_format(&suite->arena, "/%s/", *path), "/../")) {
            return error_at(error, node->where,
                            "'share' takes paths below the repository's root, and not '%s'", *path);
        }
    }
    return true;
}

static bool read_settings(Suite *suite, Error *error) {
    const char *path = NULL;
    if (!find_settings(suite, &path, error)) {
        return false;
    }
    const Node *root = path ? document_read(path, &suite->arena, error) : NULL;
    suite->defaults = node_get(root, "defaults");
    return (root || !path) && field_version(node_get(root, "version"), error) &&
           field_mapping(root, suite_keys, error) &&
           read_drivers(suite, node_get(root, "drivers"), error) &&
           read_preference(suite, root, error) &&
           scrub_rules_read(node_get(root, "scrub"), &suite->arena, &suite->scrub, error) &&
           read_flaky(suite, node_get(root, "flaky"), error) &&
           field_words(node_get(root, "build"), &suite->arena, &suite->build, error) &&
           read_shared(suite, node_get(root, "share"), error) &&
           field_mapping(suite->defaults, default_keys, error);
}

const char *suite_find(Arena *arena, const char *start) {
    const char *folder = path_resolve(arena, start);
    while (folder && !path_is_folder(path_join(arena, folder, "cases"))) {
        folder = string_equal(folder, "/") ? NULL : path_folder(arena, folder);
    }
    return folder;
}

static bool locate(Suite *suite, const char *folder, bool may_lack_cases, Error *error) {
    Arena *arena = &suite->arena;
    suite->folder = folder ? path_resolve(arena, folder) : suite_find(arena, ".");
    if (!folder && !suite->folder && may_lack_cases) {
        suite->folder = path_resolve(arena, ".");
    }
    if (!suite->folder ||
        !(may_lack_cases || path_is_folder(path_join(arena, suite->folder, "cases")))) {
        return error_set(error, "there is no cases/ folder %s%s; `fusecheck init` starts a suite",
                         folder ? "in " : "here or above", folder ? folder : "");
    }
    const char *here = path_resolve(arena, ".");
    const char *way = here ? path_relative(arena, here, suite->folder) : suite->folder;
    suite->path = strlen(way) <= strlen(suite->folder) ? way : suite->folder;
    return true;
}

/* Links are left alone, since a virtual environment's Python is one. */
static const char *choose_python(const char *asked, Arena *arena) {
    const char *python = asked ? asked : getenv("FUSECHECK_PYTHON");
    if (!python || !*python) {
        return "python3";
    }
    const char *here = path_resolve(arena, ".");
    return strchr(python, '/') && here ? path_join(arena, here, python) : python;
}

Strings setting_environment(SuiteSetting setting, const char *suite_folder, Arena *arena) {
    Strings import_path = tree_import_path(setting.tree, suite_folder, arena);
    const char *python = choose_python(setting.python, arena);
    const char *path = getenv("PATH");
    bool leads_path = setting.python && strchr(python, '/') && path;
    const char *own[] = {
        arena_format(arena, "FUSECHECK_PYTHON=%s", python),
        leads_path ? arena_format(arena, "PATH=%s:%s", path_folder(arena, python), path) : NULL};
    Strings parts[] = {tree_environment(setting.tree, &import_path, setting.bin_folder, arena),
                       {own, 1 + leads_path}};
    return strings_of(strings_concatenate(arena, parts, COUNT(parts)));
}

static void enter_tree(Suite *suite, SuiteSetting setting) {
    Arena *arena = &suite->arena;
    suite->import_path = tree_import_path(suite->tree, suite->folder, arena);
    if (!suite->tree.root) {
        return;
    }
    const char *here = path_resolve(arena, ".");
    const char *moved = here ? tree_move(suite->tree, here, arena) : suite->tree.root;
    bool is_elsewhere = !string_equal(suite->tree.root, suite->tree.instead_of);
    suite->path = is_elsewhere ? suite->folder : suite->path;
    suite->start_folder = path_is_folder(moved) ? moved : suite->tree.root;
    suite->environment = setting_environment(setting, suite->folder, arena);
}

Suite *suite_open(const char *folder, SuiteSetting setting, Error *error) {
    Suite *suite = NEW(Suite);
    suite->python = choose_python(setting.python, &suite->arena);
    suite->bin_folder = arena_string(&suite->arena, setting.bin_folder);
    suite->tree = setting.tree;
    bool is_found = locate(suite, folder, setting.may_lack_cases, error);
    if (is_found) {
        enter_tree(suite, setting);
    }
    if (is_found && read_settings(suite, error) && compile_built_in_rules(suite, error)) {
        return suite;
    }
    error_detach(error);
    suite_free(suite);
    return NULL;
}

void suite_free(Suite *suite) {
    if (suite) {
        arena_release(&suite->arena);
        free(suite);
    }
}

Target suite_target(const Suite *suite, Target asked) {
    if (asked.backend) {
        return (Target){BACKEND_DRIVER, asked.backend};
    }
    bool is_preferred = !asked.driver || string_equal(asked.driver, suite->preferred.driver);
    return is_preferred ? suite->preferred : asked;
}

const DriverSpec *suite_driver(const Suite *suite, const char *name, Error *error) {
    name = name ? name : suite->preferred.driver;
    FOR_EACH(driver, &suite->drivers) {
        if (string_equal(driver->name, name)) {
            return driver;
        }
    }
    Strings known = {.items = NEW_ARRAY(const char *, suite->drivers.count)};
    FOR_EACH(driver, &suite->drivers) {
        *LIST_ADD(&known) = driver->name;
    }
    error_unknown(error, (Location){0}, "driver", name, &known);
    free(known.items);
    return NULL;
}
