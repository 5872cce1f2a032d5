/* A checkout that stands in for the user's working tree, and what leads programs to it. */
#pragma once

#include "harness/case/list.h"

/* Both are resolved. They are equal for the working tree itself, and NULL outside a comparison. */
typedef struct {
    const char *root;
    const char *instead_of;
} Tree;

/* The same place in the checkout, if the resolved path is in the working tree. Else the path. */
const char *tree_move(Tree tree, const char *path, Arena *arena);

/* Where the user's package is if it is not installed: in the suite, or in the project around it. */
Strings tree_import_path(Tree tree, const char *suite_folder, Arena *arena);

/* Variables, as in Command, under which any Python imports from the checkout: from those folders
 * before any installed copy, and from there in place of the working tree. */
Strings tree_environment(Tree tree, const Strings *import_path, const char *bin_folder,
                         Arena *arena);
