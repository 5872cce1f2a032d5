#include "harness/case/target.h"

#include <string.h>

#include "harness/case/field.h"

enum {
    MAX_BACKEND_BYTES = 200,
};

bool backend_check(const char *name, Location where, Error *error) {
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                 "0123456789_.:-");
    return (length && length <= MAX_BACKEND_BYTES && !name[length]) ||
           error_at(error, where, "'%s' cannot name a backend; give a name or module:function",
                    name);
}

bool field_backend(const Node *node, const char **backend, Error *error) {
    return !node ||
           (field_text(node, backend, error) && backend_check(*backend, node->where, error));
}

/* A checkout on Windows could not hold a folder with a colon in its name. */
const char *target_folder(Target target, Arena *arena) {
    if (!target.backend || string_equal(target.backend, "inductor")) {
        return target.driver;
    }
    char *folder = arena_format(arena, "%s+%s", target.driver, target.backend);
    for (char *colon = folder; (colon = strchr(colon, ':'));) {
        *colon = '.';
    }
    return folder;
}
