/* Decodes, loads, writes and shrinks a case. One that names another file is passed over. */
#include <string.h>

#include "base/tests/fuzzing.h"
#include "harness/case/case.h"
#include "harness/case/encoding.h"
#include "harness/case/shrink.h"

enum {
    EDITS_TRIED = 24,
};

/* Large inputs are legal, and only slow. */
static bool is_cheap(const Case *test) {
    FOR_EACH(input, &test->inputs) {
        size_t digits = 0;
        for (size_t axis = 0; input->shape && axis < input->shape->children.count; axis++) {
            const char *size = input->shape->children.items[axis].text;
            digits += name_length(size) ? 9 : strlen(size);
        }
        if (input->file || digits > 4) {
            return false;
        }
    }
    return true;
}

static void exercise(const Node *document, const Case *test, Arena *arena) {
    InputTensors made = {0};
    Text text = {0};
    Error error;
    if (is_cheap(test)) {
        inputs_make(&test->inputs, &test->params, 0, &made, &error);
    }
    case_command(test, arena);
    document_write(document, &text);
    for (const Shrinker *shrink = shrinkers; *shrink; shrink++) {
        for (size_t index = 0; index < EDITS_TRIED && (*shrink)(document, index, arena); index++) {
        }
    }
    text_free(&text);
    input_tensors_free(&made);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    DriverSpec drivers[] = {{.name = "fusec"}, {.name = "torch"}};
    Suite suite = {.drivers = {drivers, 2}, .preferred = {.driver = "fusec"}};
    Cases cases = {0};
    Error error;
    const Node *document = document_parse((const char *)data, size, "a.yaml", &suite.arena, &error);
    if (document && !node_get(document, "source")) {
        cases_read(&suite, (Target){.driver = "torch"}, document, "a.yaml", "a", &suite.arena,
                   &cases);
        if (!cases.items->fault) {
            exercise(document, cases.items, &suite.arena);
        }
    }
    ARRAY_FREE(&cases);
    arena_release(&suite.arena);
    return 0;
}
