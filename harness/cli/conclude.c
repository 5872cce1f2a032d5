#include "harness/cli/conclude.h"

#include <fcntl.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "harness/case/path.h"
#include "harness/report/formats.h"

const Option report_options[] = {
    {"--json", "FILE", "write the results as JSON", 0},
    {"--junit", "FILE", "write them as JUnit XML", 0},
    {"--html", "FILE", "write them as one HTML page, with diffs and pictures", 0},
    {"--markdown", "FILE", "write them as Markdown, for a pull request", 0},
    {0},
};

const Option triage_options[] = {
    {"--baseline", "FILE", "the JSON of an earlier run; failures that it had too do not block", 0},
    {"--fail-on-flaky", NULL, "let flaky cases block", 0},
    {0},
};

const Option verbose_options[] = {
    {"--verbose", NULL, "name every case, and show every failure in full", 'v'},
    {0},
};

Console console_for(const Invocation *invocation) {
    return (Console){
        .stream = stdout,
        .has_color = option_color(invocation),
        .progress = progress_begin(),
        .is_verbose = option_given(invocation, "--verbose"),
    };
}

bool reports_want_details(const Invocation *invocation) {
    return option_given(invocation, "--json") || option_given(invocation, "--html");
}

/* What is not a plain file, such as /dev/stdout, is written to and not replaced. */
bool report_file_write(const char *path, const Text *text, Error *error) {
    struct stat status;
    if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        fflush(stdout);
        bool is_stream = string_starts_with(path, "/dev/");
        int descriptor =
            open(path, O_WRONLY | O_CREAT | O_CLOEXEC | (is_stream ? O_APPEND : O_TRUNC), 0666);
        bool ok = descriptor >= 0 && file_write_all(descriptor, text->bytes, text->length);
        ok = (descriptor < 0 || close(descriptor) == 0) && ok;
        return ok || error_system(error, "cannot write %s", path);
    }
    Arena arena = {0};
    bool ok = folder_create(path_folder(&arena, path), 0777, error) &&
              file_write_atomically(path, text->bytes, text->length, error);
    arena_release(&arena);
    return ok;
}

static void write_html(const Results *results, Text *out) {
    Text warning = {0};
    results_write_html(results, out, &warning);
    if (warning.length) {
        fprintf(stderr, "fusecheck: warning: %s\n", warning.bytes);
    }
    text_free(&warning);
}

bool reports_write(const Invocation *invocation, const Results *results, Error *error) {
    static const struct {
        const char *option;
        const char *variable; /* Bazel's default for it */
        void (*write)(const Results *results, Text *out);
    } formats[] = {
        {"--json", NULL, results_write_json},
        {"--junit", "XML_OUTPUT_FILE", results_write_junit},
        {"--markdown", NULL, results_write_markdown},
        {"--html", NULL, write_html},
    };
    bool ok = true;
    for (size_t i = 0; i < COUNT(formats); i++) {
        const char *path = option_text(invocation, formats[i].option);
        path = path || !formats[i].variable ? path : getenv(formats[i].variable);
        if (path) {
            Text text = {0};
            formats[i].write(results, &text);
            ok &= report_file_write(path, &text, error);
            text_free(&text);
        }
    }
    return ok;
}

/* What a case printed could pass for a workflow command, so those are turned off around it. */
static void show_causes_on_github(const Console *console, const Results *results) {
    unsigned long long token = 0;
    if (getrandom(&token, sizeof token, 0) != sizeof token) {
        token = (unsigned long long)getpid();
    }
    printf("::stop-commands::fusecheck-%llx\n", token);
    console_causes(console, results);
    printf("::fusecheck-%llx::\n", token);
    Text annotations = {0};
    results_write_annotations(results, &annotations);
    fputs(text_string(&annotations), stdout);
    text_free(&annotations);
}

void results_show_causes(const Console *console, const Results *results) {
    Tally tally = results_tally(results);
    const char *github = getenv("GITHUB_ACTIONS");
    if (github && string_equal(github, "true") && tally.failed + tally.by_verdict[VERDICT_FLAKY]) {
        show_causes_on_github(console, results);
    } else {
        console_causes(console, results);
    }
}

Status results_conclude(const Invocation *invocation, const Results *results, Error *error) {
    Console console = console_for(invocation);
    Tally tally = results_tally(results);
    results_show_causes(&console, results);
    bool is_written = reports_write(invocation, results, error);
    /* One shard may well be idle; `merge` judges the whole. */
    bool is_idle = !tally.passed && !tally.failed && !tally.undecided && results->shard_count <= 1;
    if (is_idle) {
        puts(tally.skipped ? "nothing ran: every case was skipped"
                           : "nothing ran: no case was chosen");
    }
    if (tally.undecided) {
        printf("%zu of the skipped were too noisy to decide\n", tally.undecided);
    }
    console_summary(&console, results);
    if (!is_written || is_idle || tally.has_misuse) {
        return STATUS_MISUSE;
    }
    if (tally.blocking) {
        return STATUS_FAILED;
    }
    return tally.undecided ? STATUS_UNDECIDED : STATUS_OK;
}
