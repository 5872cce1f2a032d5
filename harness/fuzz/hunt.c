#include "harness/fuzz/hunt.h"

#include "base/clock.h"
#include "base/memory.h"
#include "harness/fuzz/stages.h"

enum {
    /* A failure that is met late is still worth reducing. */
    OVERTIME_SECONDS = 60,
};

typedef struct {
    Campaign *campaign;
    Examiner *examiner;
    const Program *batch;
} Hunter;

static Program *only(const Program *batch, Parts parts) {
    Program *program = program_copy(batch);
    program_keep_parts(program, parts);
    return program;
}

/* ---- From a failure to a finding ---- */

static void confirm(const Hunter *hunter, const Culprit *culprit, const char *name, Arena *arena) {
    Examiner *examiner = hunter->examiner;
    Symptom again = examiner_confirm(examiner, &culprit->program);
    const Hello *hello = runner_first_hello(examiner->checker.runner);
    Provenance provenance = {name, arena_format(arena, "%s %s", hello->name, hello->version),
                             .timeout = examiner_timeout(examiner)};
    if (symptoms_are_alike(&again, &culprit->symptom)) {
        provenance.stage = stage_first_wrong(examiner, culprit);
        campaign_report(hunter->campaign, culprit, provenance);
        return;
    }
    campaign_give_up(hunter->campaign, name);
    if (again.unstable) {
        campaign_count(hunter->campaign, (Tally){.unstable = 1});
    } else if (!examiner_has_stopped(examiner)) {
        campaign_mention(hunter->campaign, culprit, provenance);
    }
}

/* Reduction can slide from the backend's fault into one of PyTorch's, so this is asked twice. */
static bool is_upstream(const Hunter *hunter, const Culprit *culprit) {
    bool is_excused = stage_excuses_backend(hunter->examiner, culprit);
    campaign_count(hunter->campaign, (Tally){.upstream = is_excused});
    return is_excused;
}

/* Cutting shows whether the finding is new, and only a new one is worth polishing. */
static void reduce_and_confirm(const Hunter *hunter, Culprit *culprit) {
    double deadline = campaign_deadline(hunter->campaign) + OVERTIME_SECONDS;
    Arena arena = {0};
    culprit_reduce(culprit, cutting_edits, hunter->examiner, deadline);
    const char *name = catch_name(culprit, &arena);
    if (!is_upstream(hunter, culprit) && campaign_claim(hunter->campaign, name)) {
        culprit_reduce(culprit, polishing_edits, hunter->examiner, deadline);
        confirm(hunter, culprit, name, &arena);
    }
    if (campaign_has_claim(hunter->campaign, name)) {
        examiner_note_reduced(hunter->examiner, &culprit->symptom);
    }
    arena_release(&arena);
}

static void investigate(const Hunter *hunter, Parts parts, const Symptom *symptom) {
    Culprit *culprit = NEW(Culprit);
    *culprit = (Culprit){*hunter->batch, *symptom};
    program_keep_parts(&culprit->program, parts);
    if (!is_upstream(hunter, culprit)) {
        reduce_and_confirm(hunter, culprit);
    }
    free(culprit);
}

/* ---- From a batch to its failures ---- */

static bool search(const Hunter *hunter, Parts parts);

/* A batch that is merely slow is no hang. */
static bool search_halves(const Hunter *hunter, Parts parts, const Symptom *symptom) {
    Parts half = parts_first_half(parts);
    bool is_found = search(hunter, half);
    is_found |= search(hunter, parts & ~half);
    if (!is_found && symptom->is_fault && symptom->kind != FINDING_TIMEOUT) {
        investigate(hunter, parts, symptom);
    }
    return is_found || symptom->is_fault;
}

/* A part that is right alone may be wrong beside others, as when their loops are fused. */
static bool search_suspects(const Hunter *hunter, Parts parts, const Symptom *symptom) {
    bool is_found = false;
    for (Parts left = symptom->faulty; left; left &= left - 1) {
        is_found |= search(hunter, left & ~(left - 1));
    }
    Parts rest = parts & ~(symptom->faulty | symptom->unstable | symptom->familiar);
    if (symptom->may_hide_more && rest) {
        is_found |= search(hunter, rest);
    }
    if (!is_found && symptom->is_fault) {
        investigate(hunter, parts, symptom);
    }
    return is_found || symptom->is_fault;
}

/* Returns whether these parts fail. */
static bool search(const Hunter *hunter, Parts parts) {
    Program *program = only(hunter->batch, parts);
    Symptom symptom = examiner_try(hunter->examiner, program);
    free(program);
    symptom.unstable &= ~symptom.faulty;
    symptom.familiar &= ~(symptom.faulty | symptom.unstable);
    campaign_count(hunter->campaign, (Tally){.unstable = (size_t)parts_count(symptom.unstable),
                                             .familiar = (size_t)parts_count(symptom.familiar)});
    if (parts_count(parts) == 1) {
        if (symptom.is_fault) {
            investigate(hunter, parts, &symptom);
        }
        return symptom.is_fault;
    }
    if (symptom.faulty | symptom.unstable | symptom.familiar) {
        return search_suspects(hunter, parts, &symptom);
    }
    return symptom.may_hide_more && search_halves(hunter, parts, &symptom);
}

static Parts accepted_by_eager(const Hunter *hunter, Parts parts) {
    Program *program = only(hunter->batch, parts);
    bool is_accepted = examiner_accepts(hunter->examiner, program);
    free(program);
    if (is_accepted || parts_count(parts) == 1) {
        return is_accepted ? parts : 0;
    }
    Parts half = parts_first_half(parts);
    return accepted_by_eager(hunter, half) | accepted_by_eager(hunter, parts & ~half);
}

static void try_batch(const Hunter *hunter) {
    Parts all = program_parts(hunter->batch);
    Parts accepted = all ? accepted_by_eager(hunter, all) : 0;
    if (accepted) {
        search(hunter, accepted);
    }
    if (!examiner_has_stopped(hunter->examiner)) {
        campaign_count(hunter->campaign, (Tally){.tried = (size_t)parts_count(accepted),
                                                 .refused = (size_t)parts_count(all & ~accepted)});
    }
}

void hunt(Campaign *campaign, Examiner *examiner) {
    Program *batch = NULL;
    examiner_warm_up(examiner, campaign->generator.repertoire.on_cuda);
    while (!examiner_has_stopped(examiner) && (batch = campaign_next(campaign))) {
        try_batch(&(Hunter){campaign, examiner, batch});
        free(batch);
    }
    if (examiner->failure.message[0]) {
        campaign_fail(campaign, &examiner->failure);
    }
}
