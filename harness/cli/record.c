/* fusecheck record: measures commits, and keeps their figures in git. */
#include "harness/history/record.h"

#include "base/memory.h"
#include "harness/cli/commands.h"
#include "harness/cli/figures.h"
#include "harness/measure/checkout.h"
#include "harness/measure/trial.h"
#include "harness/report/progress.h"

#define PRECISION 0.015
#define DEFAULT_SECONDS 5.0

static const Option record_options[] = {
    {"--range", "A..B", "each commit after A up to B, in place of HEAD", 0},
    {"--remote", "NAME", "fetch this git remote's records first, and push afterwards", 0},
    {"--machine", "NAME", "keep these figures apart from those of machines that look the same", 0},
    {"--seconds", "S", "the longest that a benchmark is timed at one commit (default 5)", 0},
    {0},
};

typedef struct {
    Arena arena;
    const Workspace *workspace;
    const Project *project;
    double seconds;
    Records records; /* as they were at the start */
    Map anchors;     /* that were chosen since, by setup and case */
    const char *open_anchor;
    Checkout anchor_checkout;
    size_t recorded;
} Recorder;

/* One case at one commit. */
typedef struct {
    const char *commit;
    const Case *test; /* the working tree's */
    Case copy;
    Runner *runner;
    const char *setup;
    Text *note;
    Text *report;
} Sitting;

static const char *anchor_key(Recorder *recorder, const Sitting *sitting) {
    return arena_format(&recorder->arena, "%s\n%s", sitting->setup, sitting->test->name);
}

static const char *choose_anchor(Recorder *recorder, const Sitting *sitting) {
    const char *anchor = map_get_string(&recorder->anchors, anchor_key(recorder, sitting));
    anchor =
        anchor ? anchor : records_anchor(&recorder->records, sitting->setup, sitting->test->name);
    return anchor ? anchor : sitting->commit;
}

static bool open_anchor(Recorder *recorder, const char *anchor, Error *error) {
    if (recorder->open_anchor && string_equal(recorder->open_anchor, anchor)) {
        return true;
    }
    checkout_close(&recorder->anchor_checkout, &(Error){0});
    const char *commit = repository_commit(&recorder->project->repository, anchor, error);
    bool ok = commit && checkout_commit(recorder->project, commit, "base", NULL,
                                        &recorder->anchor_checkout, error);
    recorder->open_anchor = ok ? anchor : NULL;
    return ok;
}

static void report_timings(const Sitting *sitting, const char *anchor,
                           const Comparison *comparisons, size_t count, Arena *arena) {
    for (size_t i = 0; i < count; i++) {
        Interval ratio = comparisons[i].ratio;
        text_format(sitting->report, "%s: ", trial_label(&sitting->copy, i, arena));
        seconds_describe(samples_median(&comparisons[i].seconds[SIDE_NEW]), sitting->report);
        text_format(sitting->report, ", %.3fx (%.3f to %.3f) the time at %.8s\n", ratio.estimate,
                    ratio.low, ratio.high, anchor);
    }
}

/* The duel's failures say which side failed, if it returns false. */
static bool time_against(Recorder *recorder, const Sitting *sitting, const char *anchor,
                         Duel *duel) {
    Checkout *base = &recorder->anchor_checkout;
    Error *failure = &duel->sides[SIDE_BASE].failure;
    if (!open_anchor(recorder, anchor, failure)) {
        return false;
    }
    Case old = case_at_bench_size(checkout_case(base, sitting->test), &recorder->arena);
    duel->sides[SIDE_BASE] = (Duelist){checkout_runner(base, &old, &(Error){0}), .test = &old};
    if (!duel->sides[SIDE_BASE].runner) {
        return error_set(failure, "it has no such driver");
    }
    size_t count = duel_figure_count(duel);
    Comparison *comparisons = ARENA_ARRAY(&recorder->arena, Comparison, count);
    Stopping stopping = {.seconds = recorder->seconds, .precision = PRECISION};
    bool ok = duel_observe(duel) && duel_time(duel, stopping, comparisons);
    if (ok) {
        record_write(sitting->setup, duel, anchor, comparisons, sitting->note);
        report_timings(sitting, anchor, comparisons, count, &recorder->arena);
        map_put_string(&recorder->anchors, anchor_key(recorder, sitting), (char *)anchor);
    }
    for (size_t i = 0; ok && i < count; i++) {
        comparison_free(&comparisons[i]);
    }
    duel_free(duel);
    return ok;
}

/* If the anchor can no longer run, a new series starts here. */
static bool record_timings(Recorder *recorder, const Sitting *sitting, Error *error) {
    for (const char *anchor = choose_anchor(recorder, sitting);; anchor = sitting->commit) {
        Duel duel = {.sides[SIDE_NEW] = {sitting->runner, .test = &sitting->copy}};
        if (time_against(recorder, sitting, anchor, &duel)) {
            return true;
        }
        bool is_own_fault = duel.sides[SIDE_NEW].failure.message[0];
        *error = duel.sides[is_own_fault ? SIDE_NEW : SIDE_BASE].failure;
        if (is_own_fault || string_equal(anchor, sitting->commit)) {
            return false;
        }
        text_format(sitting->report, "a new series starts, since %.8s cannot run %s: %s\n", anchor,
                    sitting->test->name, error->message);
    }
}

static bool record_counts(const Sitting *sitting, Error *error) {
    Duel duel = {.sides[SIDE_NEW] = {sitting->runner, .test = &sitting->copy}};
    Observation *observation = &duel.sides[SIDE_NEW].observation;
    runner_observe(sitting->runner, &sitting->copy, &(RunOptions){0}, observation);
    bool ok = trial_succeeded(observation, error);
    if (ok) {
        record_write(sitting->setup, &duel, NULL, NULL, sitting->note);
    }
    observation_free(observation);
    return ok;
}

static bool find_setup(Recorder *recorder, Sitting *sitting, Error *error) {
    Observation failure = {0};
    bool has_driver = sitting->copy.program != NULL;
    const Hello *hello =
        has_driver ? runner_hello(sitting->runner, &sitting->copy, &failure) : NULL;
    bool ok = hello || !has_driver || trial_succeeded(&failure, error);
    observation_free(&failure);
    sitting->setup = record_setup(option_text(recorder->workspace->invocation, "--machine"), hello,
                                  &sitting->copy, &recorder->arena);
    return ok;
}

/* An ordinary case has counts too, unless it is a command or is meant to raise. */
static bool has_figures(const Case *test) {
    return test->bench.where.line || (test->program && !test->expect.error);
}

static void record_case(Recorder *recorder, Checkout *checkout, Sitting sitting) {
    const Case *test = sitting.test;
    sitting.copy = case_at_measured_size(checkout_case(checkout, test), test, &recorder->arena);
    Error error;
    sitting.runner = checkout_runner(checkout, &sitting.copy, &error);
    Outcome outcome = outcome_begin(test, false);
    bool is_left_out = sitting.runner && !check_can_run(sitting.runner, &sitting.copy, &outcome);
    outcome_free(&outcome);
    if (is_left_out) {
        return;
    }
    if (sitting.runner && find_setup(recorder, &sitting, &error) &&
        (test->bench.where.line ? record_timings(recorder, &sitting, &error)
                                : record_counts(&sitting, &error))) {
        recorder->recorded++;
    } else {
        text_format(sitting.report, "%s cannot run: %s\n", test->name, error.message);
    }
}

/* The anchor gets a new process too, or its luck would be part of every ratio. */
static bool record_commit(Recorder *recorder, const char *commit, Text *report, Error *error) {
    Checkout checkout;
    Error trouble = {0};
    Text note = {0};
    bool is_ready = checkout_commit(recorder->project, commit, "new", NULL, &checkout, &trouble);
    FOR_EACH(chosen, &recorder->workspace->catalog.chosen) {
        if (is_ready && has_figures(*chosen) &&
            !interrupt_is_pending(recorder->project->interrupt)) {
            record_case(recorder, &checkout,
                        (Sitting){commit, *chosen, .note = &note, .report = report});
        }
    }
    checkout_close(&checkout, &trouble);
    checkout_stop_drivers(&recorder->anchor_checkout);
    text_append(report, is_ready ? "" : trouble.message);
    const Repository *repository = &recorder->project->repository;
    bool ok = interrupt_is_pending(recorder->project->interrupt)
                  ? error_set(error, "interrupted")
                  : !note.length || notes_add(repository, commit, note.bytes, error);
    text_free(&note);
    return ok;
}

static bool record_commits(Recorder *recorder, const Strings *commits, Error *error) {
    Progress progress = progress_begin();
    bool ok = true;
    for (size_t i = 0; ok && i < commits->count; i++) {
        const char *title = repository_title(&recorder->project->repository, commits->items[i]);
        size_t before = recorder->recorded;
        Text report = {0};
        progress_show(&progress, i, commits->count, title);
        ok = record_commit(recorder, commits->items[i], &report, error);
        progress_clear(&progress);
        if (ok) {
            printf("%-9s %s\n", recorder->recorded > before ? "recorded" : "skipped", title);
            print_indented(text_string(&report));
        }
        text_free(&report);
    }
    return ok && (recorder->recorded || error_set(error, "nothing could be recorded"));
}

static bool choose_commits(const Invocation *invocation, const Repository *repository,
                           Strings *commits, Error *error) {
    const char *range = option_text(invocation, "--range");
    if (range) {
        return repository_range(repository, range, commits, error);
    }
    const char *changes = GIT(&repository->git, &(Error){0}, "--no-optional-locks", "status",
                              "--porcelain", "--untracked-files=no");
    if (changes && *changes) {
        fputs("warning: HEAD is measured, without the uncommitted changes\n", stderr);
    }
    LIST_RESERVE(commits, repository->git.arena, 1);
    return (*LIST_ADD(commits) = repository_commit(repository, "HEAD", error)) != NULL;
}

/* The anchor of an older commit is found among the records of later ones. */
static bool read_records(Recorder *recorder, const char *last, Error *error) {
    const char *tips[] = {last, "HEAD"};
    for (size_t i = 0; i < COUNT(tips); i++) {
        Notes notes;
        if (!notes_read(&recorder->project->repository, tips[i], &notes, error)) {
            return false;
        }
        records_read(&notes, &recorder->records);
    }
    return true;
}

static Status record_project(const Workspace *workspace, Project *project, Error *error) {
    const Invocation *invocation = workspace->invocation;
    const Repository *repository = &project->repository;
    const char *remote = option_text(invocation, "--remote");
    Recorder recorder = {.workspace = workspace, .project = project, .seconds = DEFAULT_SECONDS};
    Strings commits;
    bool ok = catalog_is_sound(&workspace->catalog, error) &&
              option_amount(invocation, "--seconds", &recorder.seconds, error) &&
              project_make_room(project, option_text(invocation, "--keep"), error) &&
              choose_commits(invocation, repository, &commits, error) &&
              repository_is_whole(repository, error) &&
              (!remote || notes_fetch(repository, remote, error)) &&
              read_records(&recorder, ARRAY_LAST(&commits), error) &&
              record_commits(&recorder, &commits, error) &&
              (!remote || notes_push(repository, remote, error));
    checkout_close(&recorder.anchor_checkout, error);
    records_free(&recorder.records);
    map_free(&recorder.anchors);
    arena_release(&recorder.arena);
    return ok ? STATUS_OK : STATUS_MISUSE;
}

static Status record_workspace(const Workspace *workspace, Error *error) {
    return workspace_with_project(workspace, record_project, error);
}

static Status run_record(const Invocation *invocation, Error *error) {
    return workspace_with_cases(invocation, record_workspace, error);
}

const Subcommand record_command = {
    .name = "record",
    .operands = "[PATH...]",
    .most_operands = ANY_NUMBER,
    .summary = "measure commits, and keep their counts and times in git",
    .options = {record_options, checkout_options, driver_options, selection_options},
    .run = run_record,
};
