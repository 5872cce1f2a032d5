#include "harness/case/tests/scratch_suite.h"

#include <string.h>

#include "base/file.h"
#include "harness/case/path.h"

int scratch_suite_open(void **state) {
    Error error;
    Arena arena = {0};
    char *folder = folder_create_temporary("suite", &error);
    bool ok = folder && folder_create(path_join(&arena, folder, "cases"), 0700, &error);
    *state = ok ? suite_open(folder, (SuiteSetting){.bin_folder = "/nowhere/bin"}, &error) : NULL;
    free(folder);
    arena_release(&arena);
    return *state ? 0 : -1;
}

int scratch_suite_close(void **state) {
    Suite *suite = *state;
    folder_remove(suite->folder);
    suite_free(suite);
    return 0;
}

Cases scratch_cases(Suite *suite, const char *driver, const char *text) {
    Arena *arena = &suite->arena;
    Error *error = ARENA_NEW(arena, Error);
    Cases loaded = {0};
    const Node *document = document_parse(text, strlen(text), "a.yaml", arena, error);
    if (document) {
        cases_read(suite, (Target){.driver = driver}, document, "a.yaml", "a", arena, &loaded);
    } else {
        ARRAY_PUSH(&loaded, (Case){.name = "a", .fault = error});
    }
    Cases cases = {arena_copy(arena, loaded.items, loaded.count * sizeof(Case)), loaded.count, 0};
    ARRAY_FREE(&loaded);
    return cases;
}
