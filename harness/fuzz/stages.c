#include "harness/fuzz/stages.h"

static bool fails_under(const char *backend, const Examiner *examiner, const Culprit *culprit) {
    Examiner earlier = *examiner;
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
    const char *stage = fails_under("eager", examiner, culprit)       ? "Dynamo"
                        : fails_under("aot_eager", examiner, culprit) ? "AOTAutograd"
                                                                      : "the backend";
    return examiner_has_stopped(examiner) ? NULL : stage;
}

bool stage_excuses_backend(const Examiner *examiner, const Culprit *culprit) {
    const char *backend = examiner->target.backend;
    bool is_pytorchs = !backend || string_equal(backend, "inductor") ||
                       string_equal(backend, "eager") || string_starts_with(backend, "aot_eager");
    return !is_pytorchs && fails_under("aot_eager", examiner, culprit);
}
