#include <string.h>

#include "compiler/eager/eager.h"
#include "compiler/graph/inspect.h"
#include "compiler/graph/tests/graph_fixture.h"
#include "compiler/graph/trace.h"
#include "compiler/ops/alias.h"
#include "compiler/ops/view.h"

#include "base/tests/testing.h"

static void equal_nodes_merge_but_signed_zeros_do_not(void **state) {
    GraphFixture *f = *state;
    Node *x = fixture_input(f, 2, 3);
    assert_ptr_equal(fixture_apply(f, PRIMITIVE_SIN, x, NULL),
                     fixture_apply(f, PRIMITIVE_SIN, x, NULL));
    assert_ptr_not_equal(graph_add_constant(f->graph, scalar_float(0.0), x->layout),
                         graph_add_constant(f->graph, scalar_float(-0.0), x->layout));
}

static void a_reshape_that_is_no_view_gets_a_copy(void **state) {
    GraphFixture *f = *state;
    Node *turned = fixture_transpose(f, fixture_input(f, 2, 3));
    Attributes flat = {.rank = 1, .sizes = {6}};
    assert_ptr_equal(graph_add(f->graph, &op_reshape, &turned, 1, &flat, NULL)->base->op, &op_copy);
}

static void the_verifier_shows_the_bad_node(void **state) {
    GraphFixture *f = *state;
    Error error;
    Node *x = fixture_input(f, 2, 3);
    fixture_apply(f, PRIMITIVE_ADD, x, x);
    assert_true(graph_verify(f->graph, &error));
    fixture_apply(f, PRIMITIVE_ADD, x, fixture_transpose(f, x));
    assert_false(graph_verify(f->graph, &error));
    assert_string_equal(error.message,
                        "%3 = add(%0, %2) : float32[2, 3]: its operands differ in shape or device");
}

static void a_write_through_a_view_becomes_a_result(void **state) {
    GraphFixture *f = *state;
    Error error;
    Builder eager;
    eager_builder_init(&eager, f->context);
    Tensor *real = tensor_new(f->context, fixture_input(f, 4, 3)->layout, &error);
    Tensor *alias = tensor_on(real->storage, &real->layout);
    Symbols *symbols = symbols_new();
    Tracer *tracer = tracer_new(&eager, symbols);
    Builder *builder = tracer_builder(tracer);

    Tensor *x = tracer_add_input(tracer, real, &real->layout, "x", &error);
    Tensor *turned = view_transpose(builder, x, 0, 1);
    Tensor *row = view_slice(builder, x, 0, 1, 1, 1);
    alias_write(builder, row, BUILD(builder, op_primitive(PRIMITIVE_NEG), NULL, row));
    assert_null(tracer_add_input(tracer, alias, &alias->layout, "y", &error));
    assert_true(error_is(&error, ERROR_UNTRACEABLE));

    Trace trace;
    assert_true(tracer_finish(tracer, &turned, 1, &trace, &error));
    assert_int_equal(trace.writes.count, 1);
    assert_int_equal(count_live(trace.graph, &op_slice_scatter), 1);
    assert_int_equal(trace.results.items[0].kind, RESULT_INPUT);
    assert_int_equal(trace.results.items[trace.returned.items[0]].kind, RESULT_VIEW);

    trace_free(&trace);
    tracer_free(tracer);
    symbols_release(symbols);
    tensor_release(real);
    tensor_release(alias);
    builder_destroy(&eager);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GRAPH_TEST(equal_nodes_merge_but_signed_zeros_do_not),
        GRAPH_TEST(a_reshape_that_is_no_view_gets_a_copy),
        GRAPH_TEST(the_verifier_shows_the_bad_node),
        GRAPH_TEST(a_write_through_a_view_becomes_a_result),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
