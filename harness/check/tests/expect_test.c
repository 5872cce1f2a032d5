/* Every expectation, held true and made false against one recorded run. */
#include <string.h>

#include "base/memory.h"
#include "harness/case/tests/scratch_suite.h"
#include "harness/check/check.h"

#include "base/tests/testing.h"

/* Quotes are single for legibility, and <name> stands for an operation. */
static const char *const events[] = {
    "{'event':'call','index':0}",
    "{'event':'log','text':'first record'}",
    "{'event':'graph_break','function':'f','line':7,'reason':'print'}",
    "{'event':'graph','id':'0/0','operations':[<matmul>,<mul>,<add>,<view>,<cumsum>,<sin>,<cos>]}",
    ("{'event':'plan','id':'0/"
     "0','direction':'forward','differentiable':[[<matmul>,<mul>,<add>,<view>]],"
     "'steps':[{'kind':'library','group':0,'operations':[<matmul>]},"
     "{'kind':'kernel','group':0,'operations':[<mul>,<add>]},"
     "{'kind':'library','operations':[<cumsum>]},{'kind':'kernel','operations':[<sin>,<cos>]}]}"),
    ("{'event':'plan','id':'0/0','direction':'backward',"
     "'steps':[{'kind':'kernel','group':0,'operations':[<add>,<mul>]}]}"),
    "{'event':'result','index':0,'structure':'None','outputs':0}",
    "{'event':'call','index':1}",
    "{'event':'recompile','id':'0/1','function':'f','line':3,'reasons':['size mismatch']}",
    "{'event':'log','text':'second record'}",
    "{'event':'graph_break','function':'f','line':7,'reason':'print'}",
    "{'event':'graph_break','function':'g','file':'lib.py','line':7,'reason':'item'}",
    "{'event':'cudagraph_skip','id':'0/1','reason':'cpu device'}",
    "{'event':'graph','id':'0/1','operations':[<sin>,<cos>]}",
    ("{'event':'plan','id':'0/1','direction':'forward',"
     "'steps':[{'kind':'kernel','operations':[<sin>]},{'kind':'kernel','operations':[<cos>]}]}"),
    "{'event':'result','index':1,'structure':'None','outputs':0}",
};

static const char done[] = "{'event':'done','graphs':2,'plans':3,'operations':"
                           "['matmul','mul','add','view','cumsum','sin','cos','exp']}";
static const char skip[] = "{'event':'skipped_frame','function':'run','line':9,'reason':'loop'}";
static const char limit[] = "{'event':'recompile_limit','function':'f','line':3}";

static void add_event(Observation *observation, const char *event) {
    Text json = {0};
    for (; *event; event++) {
        const char *written = *event == '<'    ? "{\"line\":5,\"name\":\""
                              : *event == '>'  ? "\"}"
                              : *event == '\'' ? "\""
                                               : NULL;
        text_append_bytes(&json, written ? written : event, written ? strlen(written) : 1);
    }
    Error error;
    assert_true(observation_add(observation, json_loads(json.bytes, 0, NULL), &error));
    text_free(&json);
}

typedef struct {
    const char *expect;
    const char *cause;  /* of the first finding; NULL if it holds */
    const char *detail; /* a part of it; optional */
    const char *extra;  /* one more event; optional */
    const char *expect_of_second_call;
} Row;

static void check_row(Suite *suite, const Row *row) {
    static const char *observes[] = {"graphs", "recompiles",      "graph_breaks", "autodiff",
                                     "fusion", "backward_fusion", "cudagraphs",   "logs"};
    Hello hello = {.name = "recorded", .observes = {observes, COUNT(observes)}};
    Observation observation = {.hello = &hello};
    for (size_t i = 0; i < COUNT(events); i++) {
        add_event(&observation, events[i]);
    }
    if (row->extra) {
        add_event(&observation, row->extra);
    }
    add_event(&observation, done);
    const char *text =
        arena_format(&suite->arena, "program: a\ncalls: [a, {call: b, expect: {%s}}]\nexpect: {%s}",
                     row->expect_of_second_call ? row->expect_of_second_call : "", row->expect);
    const Case *test = scratch_cases(suite, "fusec", text).items;
    assert_null(test->fault);
    Outcome outcome = outcome_begin(test, false);
    assert_true(check_observation(test, &observation, &outcome));
    const Finding *first =
        outcome.findings.count ? outcome.findings.items : &(Finding){.cause = "", .detail = ""};
    if (!string_equal(first->cause, row->cause ? row->cause : "") ||
        (row->detail && !strstr(first->detail, row->detail)) ||
        (outcome.verdict == VERDICT_PASS) != !row->cause) {
        fail_msg("%s\ngot: %s\n%s", text, first->cause, first->detail);
    }
    outcome_free(&outcome);
    observation_free(&observation);
}

static void capture_is_judged(void **state) {
    static const Row rows[] = {
        {.expect = "graphs: 2, recompiles: {max: 1}, cudagraph_skips: {min: 1}, graph_breaks: 2"},
        {"graphs: {min: 3}", .cause = "graphs: expected at least 3, found 2"},
        {"graphs: {max: 1}", .cause = "graphs: expected at most 1, found 2"},
        {"recompiles: 0", "recompiles: expected 0, found 1", .detail = "size mismatch"},
        {"cudagraph_skips: 0", "cudagraph_skips: expected 0, found 1", .detail = "cpu device"},
        {"graph_breaks: 3", .cause = "graph_breaks: expected 3, found 2"},
        {.expect = "graph_breaks: [{line: 7}, {function: g}]"},
        {.expect = "graph_breaks: [{function: f}, {file: lib.py, line: 7}]"},
        {"graph_breaks: [{line: 7}]", "a graph break that is not allowed: item",
         .detail = "lib.py:7"},
        {"graph_breaks: [{line: 6}, {function: g}]",
         .cause = "a graph break that is not allowed: print"},
        {"graph_breaks: []", .cause = "a graph break that is not allowed: print"},
        {"", "a frame was skipped: loop", .extra = skip},
        {"skipped_frames: [run]", .extra = skip},
        {"", .extra = skip, .expect_of_second_call = "skipped_frames: [run]"},
        {"skipped_frames: [run]", .cause = "a frame was not skipped"},
        {"", "the recompile limit was reached", .extra = limit},
        {"recompile_limit: true", .extra = limit},
        {"recompile_limit: true", .cause = "the recompile limit was not reached"},
        {"", .expect_of_second_call = "graphs: 1, kernels: {backward: 0}, log: {absent: [first]}"},
        {"", "recompiles: expected 0, found 1", .expect_of_second_call = "recompiles: 0"},
        {.expect = "log: {contains: [first, record, second], absent: [third]}"},
        {"log: {contains: [second, first]}", .cause = "the log has, out of order, \"first\""},
        {"log: {contains: [first, first]}", .cause = "the log has, out of order, \"first\""},
        {"log: {contains: [third]}", .cause = "the log lacks \"third\""},
        {"log: {absent: [second]}", "the log must not have \"second\"",
         .detail = "| second record"},
        {"error: oops", .cause = "the program did not fail"},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        check_row(*state, &rows[i]);
    }
}

static void autodiff_is_diagnosed(void **state) {
    static const Row rows[] = {
        {.expect = "autodiff: {fusible: [mul, add], nonfusible: [matmul, view], absent: [sin, "
                   "exp], groups: 1}"},
        {"autodiff: {nonfusible: [cumsum]}", "cumsum is in no differentiable group",
         .detail = "not differentiated, in a library call"},
        {"autodiff: {nonfusible: [mul]}", "mul is only in a fusion group",
         .detail = "move it to the 'fusible' list"},
        {"autodiff: {fusible: [sin]}", "sin is in no differentiable group",
         .detail = "in a kernel of sin, cos"},
        {"autodiff: {fusible: [exp]}", "exp is in no differentiable group",
         .detail = "it ran eagerly"},
        {"autodiff: {fusible: [matmul]}", "matmul is differentiated but not fused",
         .detail = "move it to the 'nonfusible' list"},
        {"autodiff: {absent: [sin, add]}",
         .cause = "add is in a fusion group inside a differentiable group"},
        {"autodiff: {absent: [view]}", "view is in a differentiable group",
         .detail = "in no kernel"},
        {"autodiff: {absent: [cumsun]}", "the program uses no operation 'cumsun'",
         .detail = "did you mean 'cumsum'?"},
        {"autodiff: {groups: 2}", .cause = "differentiable groups: expected 2, found 1"},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        check_row(*state, &rows[i]);
    }
}

static void fusion_is_judged(void **state) {
    static const Row rows[] = {
        {.expect = "fused: [[add, mul], [sin]], fused_backward: [[mul, add]], apart: [[matmul, "
                   "mul, sin], [mul, mul]]"},
        {.expect = "kernels: {forward: 4, backward: 1}"},
        {"fused: [[sin, cos]]", "not fused into one kernel: sin, cos", .detail = "of graph 0/1"},
        {"fused: [[matmul]]", .cause = "not fused into one kernel: matmul"},
        {"fused: [[mul, add, sin]]", .cause = "sin is in no differentiable group"},
        {"fused: [[mul, exp]]", .cause = "no graph has all of: mul, exp"},
        {"fused_backward: [[mul, view]]", "not fused into one backward kernel: mul, view",
         .detail = "in no backward kernel"},
        {"apart: [[matmul, cos, sin]]", .cause = "cos and sin share a kernel"},
        {"apart: [[mul, tanh]]", .cause = "the program uses no operation 'tanh'"},
        {"kernels: {forward: 6}", .cause = "forward kernels: expected 6, found 4"},
        {"kernels: {backward: 0}", .cause = "backward kernels: expected 0, found 1"},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        check_row(*state, &rows[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(capture_is_judged),
        cmocka_unit_test(autodiff_is_diagnosed),
        cmocka_unit_test(fusion_is_judged),
    };
    return cmocka_run_group_tests(tests, scratch_suite_open, scratch_suite_close);
}
