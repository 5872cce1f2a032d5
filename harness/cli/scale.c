/* fusecheck scale: the growth check for any command. */
#include <string.h>

#include "harness/cli/commands.h"
#include "harness/cli/figures.h"
#include "harness/measure/census.h"
#include "harness/measure/commands.h"
#include "harness/measure/scan_report.h"

#define PLACEHOLDER "{N}"

static const Option scale_options[] = {
    {"--sizes", "N,N,N...", "the values of {N}, rising; five that double work well", 0},
    {"--max-exponent", "K", "the steepest growth that passes (default 1.3)", 0},
    {"--metric", "instructions|time", "what to measure (default instructions)", 0},
    {0},
};

static bool read_sizes(const char *list, Scan *scan, Error *error) {
    if (!list) {
        return error_set(error, "--sizes is required, as in --sizes 1000,2000,4000,8000,16000");
    }
    for (const char *at = list; at; scan->size_count++) {
        char *end = NULL;
        double size = strtod(at, &end);
        if (end == at || (*end && *end != ',')) {
            return error_set(error, "--sizes must be numbers with commas between, not '%s'", list);
        }
        if (scan->size_count < GROWTH_MAX_SIZES) {
            scan->sizes[scan->size_count] = size;
        }
        at = *end ? end + 1 : NULL;
    }
    return scan_check_sizes(scan->sizes, scan->size_count, error);
}

static bool read_metric(const char *name, Scan *scan, Error *error) {
    if (name && string_equal(name, "time")) {
        scan->metric = METRIC_TIME;
    } else if (name && !string_equal(name, "instructions")) {
        return error_set(error, "--metric must be instructions or time, not '%s'", name);
    } else if (census_method() == CENSUS_IMPOSSIBLE) {
        puts("Timings decide, because " CENSUS_IMPOSSIBLE_REASON ".");
        scan->metric = METRIC_TIME;
    }
    return true;
}

static const char *line_at_size(const char *line, double size, Arena *arena) {
    Text filled = {0};
    for (const char *mark; (mark = strstr(line, PLACEHOLDER)); line = mark + strlen(PLACEHOLDER)) {
        text_format(&filled, "%.*s%.0f", (int)(mark - line), line, size);
    }
    text_append(&filled, line);
    return arena_take(arena, &filled);
}

static bool measure(const Invocation *invocation, Standalone *standalone, Scan *scan,
                    Error *error) {
    const char *line = invocation->operands.items[0];
    if (!strstr(line, PLACEHOLDER)) {
        return error_set(error, "the command has no " PLACEHOLDER " for the size to replace");
    }
    bool ok = read_sizes(option_text(invocation, "--sizes"), scan, error) &&
              option_amount(invocation, "--max-exponent", &scan->max_exponent, error) &&
              read_metric(option_text(invocation, "--metric"), scan, error);
    Specimen specimens[GROWTH_MAX_SIZES];
    for (size_t i = 0; ok && i < scan->size_count; i++) {
        const char *filled = line_at_size(line, scan->sizes[i], &standalone->arena);
        ok = standalone_specimen(invocation, standalone, filled, &specimens[i], error);
    }
    scan->seconds = standalone->seconds;
    return ok && commands_scan(&standalone->lab, specimens, scan, error);
}

static Status run_scale(const Invocation *invocation, Error *error) {
    Standalone standalone;
    Scan scan = {.param = "N", .metric = METRIC_INSTRUCTIONS, .max_exponent = 1.3};
    Status status = STATUS_MISUSE;
    if (standalone_open(invocation, &standalone, error) &&
        measure(invocation, &standalone, &scan, error)) {
        Text text = {0};
        scan_tabulate(&scan, &text);
        fputs(text_string(&text), stdout);
        text_truncate(&text, 0);
        scan_conclude(&scan, &text);
        status = standalone_conclude(invocation, scan.ruling, text_string(&text),
                                     scan_to_json(&scan), error);
        text_free(&text);
    }
    scan_free(&scan);
    standalone_close(&standalone);
    return status;
}

const Subcommand scale_command = {
    .name = "scale",
    .operands = "'COMMAND {N}'",
    .fewest_operands = 1,
    .most_operands = 1,
    .summary = "fail if a command's cost grows too fast with its size",
    .options = {scale_options, standalone_options},
    .run = run_scale,
};
