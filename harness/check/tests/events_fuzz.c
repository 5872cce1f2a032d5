/* Reads a driver's events, one a line, and judges and renders whatever is accepted as whole. */
#include <string.h>

#include "base/memory.h"
#include "base/tests/fuzzing.h"
#include "harness/case/encoding.h"
#include "harness/check/check.h"
#include "harness/judge/golden.h"

static const char case_text[] =
    "program: a\n"
    "calls: [{call: f(x), expect: {graphs: 1, fused: [[mul, add]]}}]\n"
    "expect: {graphs: 0, recompiles: 0, graph_breaks: [], log: {absent: [a]}, apart: [[mul, "
    "add]],\n"
    "         autodiff: {fusible: [mul], absent: [add], groups: 0}, fused_backward: [[mul]],\n"
    "         kernels: {forward: 0, backward: 0}}\n";

static void judge(const Observation *observation) {
    Suite suite = {.preferred = {.driver = "any"}};
    Cases cases = {0};
    Error error;
    cases_read(&suite, (Target){0},
               document_parse(case_text, strlen(case_text), "a.yaml", &suite.arena, &error),
               "a.yaml", "a", &suite.arena, &cases);
    Outcome outcome = outcome_begin(cases.items, false);
    Text log = {0};
    Text cause = {0};
    check_observation(cases.items, observation, &outcome);
    golden_render(cases.items, observation, &log);
    golden_explain(log.bytes, log.bytes, &cause);
    text_free(&cause);
    text_free(&log);
    outcome_free(&outcome);
    ARRAY_FREE(&cases);
    arena_release(&suite.arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *observes[] = {"graphs", "recompiles",      "graph_breaks", "autodiff",
                              "fusion", "backward_fusion", "logs"};
    Observation observation = {
        .hello = &(Hello){.name = "any", .observes = {observes, COUNT(observes)}}};
    Error error;
    const char *line = arena_substring(&observation.arena, (const char *)data, size);
    for (; *line && !observation_is_complete(&observation); line = line_next(line)) {
        json_t *json = json_loadb(line, strcspn(line, "\n"), 0, NULL);
        if (json) {
            hello_read(json, &observation.arena, &(Hello){0}, &error);
            observation_add(&observation, json, &error);
        }
    }
    if (observation_is_complete(&observation) && observation_verify(&observation, 1, &error)) {
        judge(&observation);
    }
    observation_free(&observation);
    return 0;
}
