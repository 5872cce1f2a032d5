#include "harness/fuzz/stages.h"

#include <string.h>

static bool fails_under(const char *backend, const Examiner *examiner, const Culprit *culprit) {
    Examiner earlier = *examiner;
    memset(earlier.familiar, 0, sizeof earlier.familiar);
    earlier.checker = examiner->stages;
    earlier.target.backend = backend;
    examiner_warm_up(&earlier, culprit->program.on_cuda);
    Symptom symptom = examiner_try(&earlier, &culprit->program);
    return symptoms_are_alike(&symptom, &culprit->symptom);
}

/* PyTorch has a backend that stops after each of its own stages. */
const char *stage_first_wrong(const Examiner *examiner, const Culprit *culprit) {
    if (!string_equal(examiner->target.driver, BACKEND_DRIVER)) {
        return NULL;
    }
    const char *stage = !fails_under("aot_eager", examiner, culprit) ? "the backend"
                        : fails_under("eager", examiner, culprit)    ? "Dynamo"
                                                                     : "AOTAutograd";
    return examiner_has_stopped(examiner) ? NULL : stage;
}

bool stage_excuses_backend(const Examiner *examiner, const Culprit *culprit) {
    const char *backend = examiner->target.backend;
    bool is_pytorchs = !backend || string_equal(backend, "inductor") ||
                       string_equal(backend, "eager") || string_starts_with(backend, "aot_eager");
    return !is_pytorchs && fails_under("aot_eager", examiner, culprit);
}
