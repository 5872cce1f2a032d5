/* fusecheck compare: the timing gate for any two commands. */
#include "harness/cli/commands.h"
#include "harness/cli/figures.h"
#include "harness/measure/commands.h"

static const Option compare_options[] = {
    {"--max-slowdown", "PERCENT", "how much slower the new command may be (default 5%)", 0},
    {"--clock", "wall|cpu", "compare wall time (the default), or user plus system time", 0},
    {0},
};

static bool read_timebase(const Invocation *invocation, Timebase *timebase, Error *error) {
    const char *name = option_text(invocation, "--clock");
    *timebase = name && string_equal(name, "cpu") ? TIMEBASE_CPU : TIMEBASE_WALL;
    return !name || *timebase == TIMEBASE_CPU || string_equal(name, "wall") ||
           error_set(error, "--clock must be wall or cpu, not '%s'", name);
}

static Status compare(const Invocation *invocation, Standalone *standalone, Error *error) {
    CommandContest contest = {.lab = &standalone->lab,
                              .stopping = {.max_slowdown = 0.05, .seconds = standalone->seconds}};
    const char **lines = invocation->operands.items;
    Comparison comparison;
    if (!option_percentage(invocation, "--max-slowdown", &contest.stopping.max_slowdown, error) ||
        !read_timebase(invocation, &contest.timebase, error) ||
        !standalone_specimen(invocation, standalone, lines[0], &contest.sides[SIDE_BASE], error) ||
        !standalone_specimen(invocation, standalone, lines[1], &contest.sides[SIDE_NEW], error) ||
        !commands_compare(&contest, &comparison, error)) {
        return STATUS_MISUSE;
    }
    Text conclusion = {0};
    comparison_describe(&comparison, contest.stopping.max_slowdown, &conclusion);
    json_t *figures = comparison_to_json(&comparison, contest.stopping.max_slowdown);
    json_object_set_new(figures, "clock",
                        json_string(contest.timebase == TIMEBASE_CPU ? "cpu" : "wall"));
    Status status = standalone_conclude(invocation, comparison.ruling, text_string(&conclusion),
                                        figures, error);
    text_free(&conclusion);
    comparison_free(&comparison);
    return status;
}

static Status run_compare(const Invocation *invocation, Error *error) {
    Standalone standalone;
    Status status = standalone_open(invocation, &standalone, error)
                        ? compare(invocation, &standalone, error)
                        : STATUS_MISUSE;
    standalone_close(&standalone);
    return status;
}

const Subcommand compare_command = {
    .name = "compare",
    .operands = "'BASE COMMAND' 'NEW COMMAND'",
    .fewest_operands = 2,
    .most_operands = 2,
    .summary = "fail if one command is slower than another",
    .options = {compare_options, standalone_options},
    .run = run_compare,
};
