#include "harness/fuzz/sample.h"

#include "harness/case/path.h"
#include "harness/fuzz/case_text.h"

bool sample_make(const Suite *suite, Target target, const Program *program, Shake shake,
                 Sample *sample, Error *error) {
    *sample = (Sample){0};
    Arena *arena = &sample->arena;
    const char *path = path_join(arena, suite->folder, "generated.yaml");
    Text text = {0};
    case_text_write(program, shake, &text);
    const Node *document = document_parse(text.bytes, text.length, path, arena, error);
    text_free(&text);
    if (!document) {
        return false;
    }
    /* The suite's defaults are for its own cases, and a saved finding would not have them. */
    Suite plain = *suite;
    plain.defaults = NULL;
    Cases cases = {0};
    cases_read(&plain, target, document, path, "generated", arena, &cases);
    sample->test = cases.items[0];
    ARRAY_FREE(&cases);
    if (sample->test.fault) {
        *error = *sample->test.fault;
        return false;
    }
    return inputs_make(&sample->test.inputs, &sample->test.params, (uint64_t)sample->test.seed,
                       &sample->inputs, error);
}

void sample_free(Sample *sample) {
    input_tensors_free(&sample->inputs);
    arena_release(&sample->arena);
}
