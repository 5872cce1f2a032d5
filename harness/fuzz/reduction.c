#include "harness/fuzz/reduction.h"

#include "base/clock.h"
#include "base/map.h"
#include "base/memory.h"
#include "harness/fuzz/case_text.h"
#include "harness/fuzz/rules.h"

typedef struct {
    Culprit *best;
    Culprit *candidate;
    Examiner *examiner;
    double deadline;
    Map seen; /* the text of every program so far, since many edits come to the same */
} Reduction;

static bool is_new(Reduction *reduction, const Program *program) {
    Text text = {0};
    case_text_write(program, SHAKE_NONE, &text);
    bool was_seen = map_get_string(&reduction->seen, text.bytes) != NULL;
    map_put_string(&reduction->seen, text.bytes, reduction);
    text_free(&text);
    return !was_seen;
}

/* The rules run twice. Pruning needs to know what shares memory, and what it removes may have been
 * all that broke them. */
static bool try_candidate(Reduction *reduction) {
    Culprit *candidate = reduction->candidate;
    Program *program = &candidate->program;
    rules_apply(program);
    program_prune(program);
    if (!program_statement_count(program) || !rules_apply(program) || !is_new(reduction, program)) {
        return false;
    }
    candidate->symptom = examiner_try(reduction->examiner, program);
    return symptoms_are_alike(&candidate->symptom, &reduction->best->symptom);
}

static bool has_time(const Reduction *reduction) {
    return clock_seconds() < reduction->deadline && !examiner_has_stopped(reduction->examiner);
}

/* After an edit is kept, its number may stand for another. Returns whether any was kept. */
static bool apply(Reduction *reduction, Edit edit) {
    bool has_gained = false;
    for (int index = 0; has_time(reduction);) {
        reduction->candidate->program = reduction->best->program;
        if (!edit(&reduction->candidate->program, index)) {
            break;
        }
        if (try_candidate(reduction)) {
            *reduction->best = *reduction->candidate;
            has_gained = true;
        } else {
            index++;
        }
    }
    return has_gained;
}

void culprit_reduce(Culprit *culprit, const Edit *edits, Examiner *examiner, double deadline) {
    Reduction reduction = {culprit, NEW(Culprit), examiner, .deadline = deadline};
    is_new(&reduction, &culprit->program);
    for (bool has_gained = true; has_gained;) {
        has_gained = false;
        for (const Edit *edit = edits; *edit; edit++) {
            has_gained |= apply(&reduction, *edit);
        }
    }
    map_free(&reduction.seen);
    free(reduction.candidate);
}
