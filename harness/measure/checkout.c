#include "harness/measure/checkout.h"

#include "harness/case/path.h"

/* Falling back on this tree's compiler would compare it with itself, and pass for ever. So that is
 * allowed only if the compiler is no part of this tree. */
static const char *find_programs(const char *folder, const Suite *own, Arena *arena, Error *error) {
    const char *built = path_resolve(arena, path_join(arena, folder, "build/bin"));
    if (built && program_exists(path_join(arena, built, "fusec"))) {
        return built;
    }
    if (string_starts_with(own->bin_folder, arena_format(arena, "%s/", own->folder))) {
        error_set(error, "the base %s is not built: it has no build/bin/fusec", folder);
        return NULL;
    }
    return own->bin_folder;
}

bool checkout_open(const char *folder, const Suite *own, Target asked, Checkout *checkout,
                   Error *error) {
    *checkout = (Checkout){0};
    if (!path_is_folder(folder)) {
        return error_set(error, "the base %s is not a folder", folder);
    }
    const char *programs = find_programs(folder, own, &checkout->arena, error);
    if (!programs) {
        return false;
    }
    bool has_cases = path_is_folder(path_join(&checkout->arena, folder, "cases"));
    if (!has_cases && programs == own->bin_folder) {
        return error_set(error, "the base %s has neither cases/ nor build/bin/fusec", folder);
    }
    checkout->suite = suite_open(has_cases ? folder : own->folder, programs, error);
    checkout->driver = checkout->suite ? suite_driver(checkout->suite, asked.driver, error) : NULL;
    if (!checkout->driver || (has_cases && !catalog_load(checkout->suite, asked, &(Selection){0},
                                                         &checkout->catalog, error))) {
        return false;
    }
    FOR_EACH(test, &checkout->catalog.all) {
        map_put_string(&checkout->cases, test->name, test);
    }
    return true;
}

void checkout_close(Checkout *checkout, Error *error) {
    error_detach(error);
    map_free(&checkout->cases);
    catalog_free(&checkout->catalog);
    suite_free(checkout->suite);
    arena_release(&checkout->arena);
}

const Case *checkout_counterpart(const Checkout *checkout, const Case *test) {
    const Case *other = map_get_string(&checkout->cases, test->name);
    bool is_alike = other && !other->fault && !other->program == !test->program &&
                    other->calls.count == test->calls.count &&
                    !other->bench.where.line == !test->bench.where.line &&
                    !other->scaling.where.line == !test->scaling.where.line;
    return is_alike ? other : NULL;
}
