/* fusecheck bisect: finds the first commit at which a case fails, or a benchmark is slower. */
#include <math.h>

#include "harness/cli/commands.h"
#include "harness/cli/figures.h"
#include "harness/cli/symptom.h"
#include "harness/git/worktree.h"
#include "harness/measure/scaling.h"
#include "harness/report/progress.h"

static const Option bisect_options[] = {
    {"--good", "REV", "a commit at which the cases pass, and benchmarks have their speed", 0},
    {"--bad", "REV", "a later one at which they do not (default HEAD)", 0},
    {"--seconds", "S", "give up on a commit's timings after this long (default 20)", 0},
    {0},
};

typedef struct {
    Arena arena;
    const Workspace *workspace;
    const Project *project;
    const char *good;
    const char *bad;
    Clinic clinic;
    ARRAY(Symptom) symptoms;
    const char *evidence; /* of the earliest bad commit so far */
} Search;

static const char *title_of(const Search *search, const char *commit) {
    return repository_title(&search->project->repository, commit);
}

static bool is_interrupted(const Search *search, Error *error) {
    return interrupt_is_pending(search->project->interrupt) && !error_set(error, "interrupted");
}

/* ---- The two ends ---- */

/* Keeps what is wrong at the bad commit and right at the good one. A good commit that is too old to
 * run the case is taken at the user's word. */
static void find_symptoms(Search *search, Checkout *bad, Text *evidence, Text *doubts) {
    FOR_EACH(chosen, &search->workspace->catalog.chosen) {
        Symptom symptom = {.test = *chosen};
        Text at_bad = {0};
        Text at_good = {0};
        Mark mark = symptom_find(&search->clinic, bad, &symptom, &search->arena, &at_bad);
        if (mark != MARK_BAD) {
            text_format(doubts, "%s is %s at the bad commit\n%s", symptom.test->name,
                        mark == MARK_GOOD ? "sound" : "undecided", text_string(&at_bad));
        } else if (!symptom.is_a_slowdown && symptom_test(&search->clinic, search->clinic.good,
                                                          &symptom, &at_good) == MARK_BAD) {
            text_format(doubts, "%s fails at the good commit too\n%s", symptom.test->name,
                        text_string(&at_good));
        } else {
            ARRAY_PUSH(&search->symptoms, symptom);
            text_append(evidence, text_string(&at_bad));
        }
        text_free(&at_bad);
        text_free(&at_good);
    }
}

/* The working tree's cases put the same question to every commit. If they show nothing, the change
 * may lie in the cases themselves. */
static bool examine_ends(Search *search, Error *error) {
    Checkout bad;
    Text evidence = {0};
    Text doubts = {0};
    bool ok = checkout_commit(search->project, search->bad, "new", NULL, &bad, error);
    for (int way = 0; ok && way < 2 && !search->symptoms.count; way++) {
        search->clinic.uses_own_copies = way == 1;
        text_truncate(&doubts, 0);
        find_symptoms(search, &bad, &evidence, &doubts);
        ok = !is_interrupted(search, error);
    }
    checkout_close(&bad, error);
    search->evidence = arena_take(&search->arena, &evidence);
    if (ok && !search->symptoms.count) {
        print_indented(text_string(&doubts));
        ok = error_set(error, "nothing is worse at the bad commit than at the good one");
    }
    text_free(&doubts);
    return ok;
}

/* ---- The commits between ---- */

static Mark try_commit(Search *search, const char *commit, Text *report) {
    Checkout checkout;
    Error error = {0};
    bool is_ready = checkout_commit(search->project, commit, "new", NULL, &checkout, &error);
    Mark worst = is_ready ? MARK_GOOD : MARK_SKIP;
    FOR_EACH(symptom, &search->symptoms) {
        if (is_ready && worst != MARK_BAD) {
            Mark mark = symptom_test(&search->clinic, &checkout, symptom, report);
            worst = mark == MARK_GOOD ? worst : mark;
        }
    }
    checkout_close(&checkout, &error);
    text_append(report, is_ready ? "" : error.message);
    return worst;
}

static bool narrow(Search *search, Bisection *bisection, Error *error) {
    Progress progress = progress_begin();
    for (size_t done = 0; bisection->next; done++) {
        const char *title = title_of(search, bisection->next);
        size_t left = (size_t)ceil(log2((double)bisection->suspects.count));
        progress_show(&progress, done, done + left, title);
        Text report = {0};
        Mark mark = try_commit(search, bisection->next, &report);
        const char *said = arena_take(&search->arena, &report);
        progress_clear(&progress);
        if (is_interrupted(search, error)) {
            return false;
        }
        printf("%-5s %s\n", mark_name(mark), title);
        print_indented(mark == MARK_SKIP ? said : "");
        search->evidence = mark == MARK_BAD ? said : search->evidence;
        if (!bisection_mark(bisection, mark, error)) {
            return false;
        }
    }
    return true;
}

static Status conclude(const Search *search, const Strings *suspects, Error *error) {
    putchar('\n');
    if (suspects->count > 1) {
        print_indented(search->evidence);
        puts("\nsome commits could not be judged, so the first bad one is any of these:");
        FOR_EACH(suspect, suspects) {
            print_indented(title_of(search, *suspect));
        }
        return STATUS_UNDECIDED;
    }
    const char *commit = suspects->items[0];
    const char *summary =
        GIT(&search->project->repository.git, error, "show", "--first-parent", "--no-color",
            "--stat=76,50,20", "--format=%s%n%an, %as", commit, "--");
    print_indented(summary ? summary : "");
    putchar('\n');
    print_indented(search->evidence);
    printf("\nthe first bad commit is %s\n", commit);
    return STATUS_OK;
}

static Status search_history(Search *search, Error *error) {
    printf("good  %s\n", title_of(search, search->good));
    fflush(stdout);
    if (!examine_ends(search, error)) {
        return STATUS_MISUSE;
    }
    printf("bad   %s\n", title_of(search, search->bad));
    FOR_EACH(symptom, &search->symptoms) {
        print_indented(arena_format(&search->arena, "%s: %s", symptom->test->name, symptom->cause));
    }
    Git git = worktree_git(&search->project->repository, search->clinic.good->suite->tree.root);
    Bisection bisection;
    Status status = STATUS_MISUSE;
    if (bisection_start(&bisection, git, search->good, search->bad, error) &&
        narrow(search, &bisection, error)) {
        status = conclude(search, &bisection.suspects, error);
    }
    bisection_free(&bisection);
    return status;
}

static bool read_options(Search *search, Project *project, Error *error) {
    const Invocation *invocation = search->workspace->invocation;
    const char *good = option_text(invocation, "--good");
    const char *bad = option_text(invocation, "--bad");
    const Repository *repository = &project->repository;
    return catalog_is_sound(&search->workspace->catalog, error) &&
           (good || error_set(error, "--good is required: a commit from before the change")) &&
           option_amount(invocation, "--seconds", &search->clinic.seconds, error) &&
           project_make_room(project, option_text(invocation, "--keep"), error) &&
           (search->good = repository_base(repository, good, error)) &&
           (search->bad = repository_commit(repository, bad ? bad : "HEAD", error)) &&
           (!string_equal(search->good, search->bad) ||
            error_set(error,
                      "--good and --bad are one commit; `gate` judges uncommitted changes")) &&
           repository_has_history(repository, search->good, search->bad, error);
}

static Status bisect_project(const Workspace *workspace, Project *project, Error *error) {
    Checkout good = {0};
    GoldenStore goldens;
    Search search = {.workspace = workspace,
                     .project = project,
                     .clinic = {&good, &goldens, .seconds = SCALING_SECONDS}};
    Status status = STATUS_MISUSE;
    if (golden_store_open(workspace->suite, &goldens, error) &&
        read_options(&search, project, error) &&
        checkout_commit(project, search.good, "base", NULL, &good, error)) {
        status = search_history(&search, error);
    }
    checkout_close(&good, error);
    golden_store_free(&goldens);
    ARRAY_FREE(&search.symptoms);
    arena_release(&search.arena);
    return status;
}

static Status bisect_workspace(const Workspace *workspace, Error *error) {
    return workspace_with_project(workspace, bisect_project, error);
}

static Status run_bisect(const Invocation *invocation, Error *error) {
    return workspace_with_cases(invocation, bisect_workspace, error);
}

const Subcommand bisect_command = {
    .name = "bisect",
    .operands = "CASE...",
    .fewest_operands = 1,
    .most_operands = ANY_NUMBER,
    .summary = "find the first commit at which a case fails, or a benchmark is slower",
    .options = {bisect_options, checkout_options, driver_options},
    .run = run_bisect,
};
