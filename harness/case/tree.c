#include "harness/case/tree.h"

#include <string.h>

#include "base/memory.h"
#include "harness/case/path.h"

enum {
    MOST_IMPORT_FOLDERS = 4,
};

const char *tree_move(Tree tree, const char *path, Arena *arena) {
    if (!tree.root || !path_is_within(path, tree.instead_of)) {
        return path;
    }
    /* One tree may lie inside the other. */
    if (path_is_within(path, tree.root) && strlen(tree.root) >= strlen(tree.instead_of)) {
        return path;
    }
    return arena_format(arena, "%s%s", tree.root, path + strlen(tree.instead_of));
}

static bool is_project_root(const char *folder, Arena *arena) {
    static const char *const marks[] = {"pyproject.toml", "setup.py", "setup.cfg", ".git"};
    for (size_t i = 0; i < COUNT(marks); i++) {
        if (path_exists(path_join(arena, folder, marks[i]))) {
            return true;
        }
    }
    return false;
}

static void add_with_sources(Strings *folders, const char *folder, Arena *arena) {
    *LIST_ADD(folders) = path_join(arena, folder, "src");
    *LIST_ADD(folders) = folder;
}

Strings tree_import_path(Tree tree, const char *suite_folder, Arena *arena) {
    Strings folders;
    LIST_RESERVE(&folders, arena, MOST_IMPORT_FOLDERS);
    const char *suite = tree_move(tree, suite_folder, arena);
    add_with_sources(&folders, suite, arena);
    const char *root = suite;
    while (!string_equal(root, "/") && !is_project_root(root, arena) &&
           !(tree.root && string_equal(root, tree.root))) {
        root = path_folder(arena, root);
    }
    if (root != suite && !string_equal(root, "/")) {
        add_with_sources(&folders, root, arena);
    }
    return folders;
}

/* A `src` that is itself a package has modules whose names may be anyone's. */
static const char *python_path(Tree tree, const Strings *import_path, const char *bin_folder,
                               Arena *arena) {
    Text value = {0};
    text_format(&value, "PYTHONPATH=%s/share/fusecheck/fusecheck_drivers/startup",
                path_folder(arena, bin_folder));
    FOR_EACH(folder, import_path) {
        if (path_is_folder(*folder) && !path_exists(path_join(arena, *folder, "__init__.py"))) {
            text_format(&value, ":%s", *folder);
        }
    }
    const char *given = getenv("PYTHONPATH");
    for (const char *rest = given ? given : ""; *rest; rest += *rest == ':') {
        size_t length = strcspn(rest, ":");
        const char *entry = path_resolve(arena, arena_substring(arena, rest, length));
        const char *moved = entry ? tree_move(tree, entry, arena) : NULL;
        /* What git does not track, such as a folder of installed packages, stays where it is. */
        if (entry) {
            text_format(&value, ":%s", path_exists(moved) ? moved : entry);
        }
        rest += length;
    }
    return arena_take(arena, &value);
}

Strings tree_environment(Tree tree, const Strings *import_path, const char *bin_folder,
                         Arena *arena) {
    const char *variables[] = {python_path(tree, import_path, bin_folder, arena),
                               arena_format(arena, "FUSECHECK_TREE=%s", tree.root),
                               arena_format(arena, "FUSECHECK_INSTEAD_OF=%s", tree.instead_of)};
    return (Strings){arena_copy(arena, variables, sizeof variables), COUNT(variables)};
}
