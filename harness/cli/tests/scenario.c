#include "harness/cli/tests/scenario.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/process.h"

#include "base/tests/testing.h"

static const char prelude[] =
    "set -e\n"
    "trap 'exit 99' EXIT\n"
    "DRIVER=$PWD/harness/cli/tests/scripted_driver.sh PATH=$BUILD_DIR/bin:$PATH\n"
    "mkdir \"$1/tmp\" \"$1/suite\" \"$1/suite/cases\"\n"
    "export TMPDIR=$1/tmp\n"
    "cd \"$1/suite\"\n"
    "put() { file=$1; shift; mkdir -p \"$(dirname \"$file\")\"; printf '%s\\n' \"$@\" >\"$file\"; "
    "}\n"
    "quietly() { \"$@\" >/dev/null 2>&1; }\n"
    "put fusecheck.yaml 'driver: scripted' \\\n"
    "    \"drivers: {scripted: {command: ['$DRIVER']}, other: {command: ['$DRIVER'], "
    "env: {OTHER: 1}}}\"\n";

static const char *const unset[] = {
    "GITHUB_ACTIONS",    "GITHUB_WORKSPACE",
    "TEST_TOTAL_SHARDS", "XML_OUTPUT_FILE",
    "FUSECHECK_PYTHON",  "FUSEC_DISABLE",
    "FUSEC_CUDA",        "NO_COLOR",
    "VERSION",           NULL,
};

/* Returns the text that is amiss, or NULL. */
static const char *find_mismatch(const Scenario *scenario, const char *output) {
    const char *rest = output;
    for (size_t i = 0; i < MAX_TEXTS && scenario->shows[i]; i++) {
        const char *text = scenario->shows[i];
        if (*text == '!' ? strstr(output, text + 1) != NULL : !(rest = strstr(rest, text))) {
            return text;
        }
        rest += *text == '!' ? 0 : strlen(text);
    }
    /* A sanitizer ends the program with status 1, which could pass for a failing case. */
    static const char *const never[] = {"!left in TMPDIR", "!Sanitizer", "!runtime error:"};
    for (size_t i = 0; i < COUNT(never); i++) {
        if (strstr(output, never[i] + 1)) {
            return never[i];
        }
    }
    return NULL;
}

static bool holds(const Scenario *scenario) {
    Error error;
    char *folder = folder_create_temporary("scenario", &error);
    assert_non_null(folder);
    Text script = {0};
    text_format(&script,
                "%s%s\ntrap - EXIT\nset +e\n(%s\n)\nstatus=$?\n"
                "rmdir \"$1/tmp\" || echo left in TMPDIR\nexit $status\n",
                prelude, scenario->setup, scenario->command);
    Text output = {0};
    const char *argv[] = {"sh", "-c", script.bytes, "sh", folder, NULL};
    ProcessRun run = {.timeout_seconds = 120, .output = &output, .errors = &output};
    assert_true(process_run(&(Command){.argv = argv, .environment = unset, .own_group = true}, &run,
                            &error));

    const char *mismatch = find_mismatch(scenario, text_string(&output));
    bool is_right = !mismatch && !run.end.signal && run.end.exit_status == scenario->status;
    if (!is_right) {
        print_error("%s: wanted status %d and \"%s\", got status %d and:\n", scenario->rule,
                    scenario->status, mismatch ? mismatch : "", run.end.exit_status);
        fputs(text_string(&output), stderr);
    }
    folder_remove(folder);
    free(folder);
    text_free(&script);
    text_free(&output);
    return is_right;
}

void scenarios_check(const Scenario *scenarios, size_t count) {
    size_t wrong = 0;
    for (size_t i = 0; i < count; i++) {
        wrong += !holds(&scenarios[i]);
    }
    assert_int_equal(wrong, 0);
}
