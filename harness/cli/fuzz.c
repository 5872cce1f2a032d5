/* fusecheck fuzz: reads the options, and runs a campaign on as many threads as there are jobs. */
#include <limits.h>
#include <math.h>

#include "base/clock.h"
#include "base/memory.h"
#include "harness/cli/commands.h"
#include "harness/cli/jobs.h"
#include "harness/cli/worker.h"
#include "harness/fuzz/case_text.h"
#include "harness/fuzz/hunt.h"

#define DEFAULT_FOLDER "findings"

enum {
    DEFAULT_SECONDS = 300,
};

typedef struct {
    const Workspace *workspace;
    Campaign campaign;
    Interrupt interrupt;
    double timeout;
} Fuzzing;

static void *work(void *argument) {
    Fuzzing *fuzzing = argument;
    const Workspace *workspace = fuzzing->workspace;
    const char *driver = workspace->driver->name;
    Examiner examiner = {checker_open(workspace, driver, &fuzzing->interrupt),
                         checker_open(workspace, driver, &fuzzing->interrupt), workspace->target,
                         .timeout = fuzzing->timeout};
    hunt(&fuzzing->campaign, &examiner);
    checker_close(&examiner.checker);
    checker_close(&examiner.stages);
    return NULL;
}

/* TorchScript has no graph breaks, and refuses what would be one. */
static unsigned traits_lacking(const Workspace *workspace) {
    bool has_python =
        workspace->driver->runs_python && (!workspace->oracle || workspace->oracle->runs_python);
    return (has_python ? 0 : PYTHON) |
           (string_equal(workspace->driver->name, "torchscript") ? BREAKS : 0);
}

static bool read_limits(const Invocation *invocation, Campaign *campaign, Error *error) {
    const char *shard = option_text(invocation, "--shard");
    Selection selection = {.shard = 1, .shard_count = 1};
    int programs = INT_MAX;
    campaign->seconds = option_given(invocation, "--programs") ? INFINITY : DEFAULT_SECONDS;
    bool ok = option_amount(invocation, "--seconds", &campaign->seconds, error) &&
              option_integer(invocation, "--programs", 1, INT_MAX, &programs, error) &&
              (!shard || shard_parse(shard, 1, &selection, error));
    campaign->most_programs = (size_t)programs;
    campaign->shard = selection.shard - 1;
    campaign->shard_count = selection.shard_count;
    return ok;
}

static bool read_options(Fuzzing *fuzzing, Error *error) {
    const Workspace *workspace = fuzzing->workspace;
    const Invocation *invocation = workspace->invocation;
    Campaign *campaign = &fuzzing->campaign;
    const char *folder = option_text(invocation, "--out");
    int seed = 0;
    if (!read_limits(invocation, campaign, error) ||
        !option_integer(invocation, "--seed", 0, INT_MAX, &seed, error) ||
        !option_amount(invocation, "--timeout", &fuzzing->timeout, error)) {
        return false;
    }
    campaign->catch = (Catch){folder ? folder : DEFAULT_FOLDER, workspace->suite, workspace->driver,
                              workspace->target};
    campaign->generator =
        (Generator){{.seed = (uint64_t)seed},
                    .repertoire = {traits_lacking(workspace), option_given(invocation, "--cuda")}};
    campaign->started = clock_seconds();
    return true;
}

static Status print_programs(Campaign *campaign, Error *error) {
    if (campaign->most_programs == INT_MAX) {
        error_set(error, "--print needs --programs, to know when to stop");
        return STATUS_MISUSE;
    }
    for (Program *program; (program = campaign_next(campaign));) {
        Text text = {0};
        case_text_write(program, SHAKE_NONE, &text);
        printf("---\n%s", text.bytes);
        text_free(&text);
        free(program);
    }
    return STATUS_OK;
}

static Status run_campaign(Fuzzing *fuzzing, Error *error) {
    Campaign *campaign = &fuzzing->campaign;
    size_t jobs = 0;
    if (!jobs_asked(fuzzing->workspace->invocation, &jobs, error) ||
        !catch_open(&campaign->catch, error)) {
        return STATUS_MISUSE;
    }
    campaign->progress = progress_begin();
    interrupt_open(&fuzzing->interrupt);
    jobs_run(jobs, work, fuzzing);
    bool has_failed = campaign->failure.message[0] && !interrupt_is_pending(&fuzzing->interrupt);
    if (!has_failed || campaign->tally.tried) {
        campaign_conclude(campaign);
    }
    interrupt_close(&fuzzing->interrupt);
    if (has_failed) {
        *error = campaign->failure;
    } else if (!campaign->tally.tried) {
        error_set(error, "no program was tried");
    }
    return error->message[0] ? STATUS_MISUSE : campaign->tally.findings ? STATUS_FAILED : STATUS_OK;
}

static Status fuzz(const Invocation *invocation, Error *error) {
    Workspace workspace;
    Fuzzing fuzzing = {&workspace, .campaign = {.lock = PTHREAD_MUTEX_INITIALIZER}};
    Status status = STATUS_MISUSE;
    if (workspace_open(invocation, &workspace, error) && read_options(&fuzzing, error)) {
        status = option_given(invocation, "--print") ? print_programs(&fuzzing.campaign, error)
                                                     : run_campaign(&fuzzing, error);
    }
    campaign_free(&fuzzing.campaign);
    workspace_close(&workspace, error);
    return status;
}

static const Option fuzz_options[] = {
    {"--seconds", "S", "start no program after this long; by default 300", 0},
    {"--programs", "N", "stop after this many programs, however long they take", 0},
    {"--seed", "N", "the same seed gives the same programs; by default 0", 0},
    {"--out", "DIR", "becomes a suite of the findings; by default findings", 0},
    {"--shard", "I/N", "only part I of N of the programs, counted from 1", 0},
    {"--timeout", "S", "a run that takes longer is a hang; by default it follows the others", 0},
    {"--cuda", NULL, "put the inputs on the GPU", 0},
    {"--print", NULL, "print the programs as cases, and try none", 0},
    {0},
};

const Subcommand fuzz_command = {
    .name = "fuzz",
    .operands = "",
    .summary = "try random programs on a compiler, and save a small case for each fault",
    .options = {fuzz_options, driver_options, oracle_options, job_options},
    .needs_no_suite = true,
    .run = fuzz,
};
