#include "compiler/graph/tests/graph_fixture.h"
#include "compiler/ops/view.h"
#include "compiler/passes/fusion/fuse.h"
#include "compiler/passes/gradients/autodiff.h"
#include "compiler/passes/gradients/cut.h"
#include "compiler/passes/gradients/specialize.h"
#include "compiler/passes/planning/plan.h"
#include "compiler/passes/simplify/decompose.h"
#include "compiler/passes/simplify/simplify.h"

#include "base/tests/testing.h"

static Plan *plan_of(GraphFixture *f) {
    Error error;
    Fusion fusion;
    fuse(f->context, f->graph, &fusion);
    Plan *plan = plan_build(f->context, f->graph, &fusion, &error);
    fusion_free(&fusion);
    assert_non_null(plan);
    return plan;
}

static void a_long_chain_shares_its_kernels_and_frees_its_buffers(void **state) {
    GraphFixture *f = *state;
    Node *x = fixture_input(f, 4, 8);
    for (int i = 0; i < 100 * MAX_GROUP_SIZE; i++) {
        Node *step = graph_add_constant(f->graph, scalar_float(i + 2), x->layout);
        x = fixture_apply(f, PRIMITIVE_ADD, x, step);
    }
    ARRAY_PUSH(&f->graph->outputs, x);
    Plan *plan = plan_of(f);
    assert_int_equal(plan->steps.count, 100);
    assert_int_equal(plan->kernels.count, 1);
    assert_int_equal(plan->kernels.items[0].kernel.axis_count, 1);
    assert_int_equal(plan->steps.items[50].first_release, plan->steps.items[50].buffers[0]);
    plan_free(plan);
}

static void assert_runs_after_its_operands(const Fusion *fusion, const Member *member) {
    for (int i = 0; i < member->node->input_count; i++) {
        const Member *operand = &fusion->members[member->node->inputs[i]->base->id];
        if (operand->group && operand->group != member->group) {
            assert_true(operand->group->position < member->group->position);
            assert_true(operand->stored);
        }
    }
}

/* Slices and transposes make edges that cannot be fused, and so chances for a cycle. */
static void groups_of_a_tangled_graph_can_run_in_order(void **state) {
    GraphFixture *f = *state;
    Nodes values = {0};
    ARRAY_PUSH(&values, fixture_input(f, 4, 4));
    for (uint64_t i = 0; i < 20000; i++) {
        uint64_t bits = primitive_random_bits(1, i);
        size_t reach = values.count < 12 || bits % 16 == 0 ? values.count : 12;
        Node *a = values.items[values.count - 1 - (bits >> 8) % reach];
        Node *b = values.items[values.count - 1 - (bits >> 32) % reach];
        b = bits % 7 == 0 ? fixture_transpose(f, b) : bits % 7 == 1 ? fixture_rows(f, b, 0, 4) : b;
        ARRAY_PUSH(&values, fixture_apply(f, PRIMITIVE_SUB, a, b));
        ARRAY_PUSH(&f->graph->outputs, ARRAY_LAST(&values));
    }
    Fusion fusion;
    fuse(f->context, f->graph, &fusion);
    assert_in_range(fusion.groups.count, values.count / MAX_GROUP_SIZE, values.count / 3);
    FOR_EACH(group, &fusion.groups) {
        assert_in_range((*group)->size, 1, MAX_GROUP_SIZE);
        for (const Member *member = (*group)->first; member; member = member->next) {
            assert_runs_after_its_operands(&fusion, member);
        }
    }
    fusion_free(&fusion);
    ARRAY_FREE(&values);
}

static void many_slices_are_not_hoisted(void **state) {
    GraphFixture *f = *state;
    Error error;
    Node *few = fixture_apply(f, PRIMITIVE_SIN, fixture_input(f, 100, 2), NULL);
    Node *many = fixture_apply(f, PRIMITIVE_COS, fixture_input(f, 100, 2), NULL);
    for (int row = 0; row < 100; row++) {
        ARRAY_PUSH(&f->graph->outputs, fixture_rows(f, row < 3 ? few : many, row, 1));
    }
    assert_true(simplify(f->context, &f->graph, &error));
    assert_int_equal(count_live(f->graph, op_primitive(PRIMITIVE_SIN)), 3);
    assert_int_equal(count_live(f->graph, op_primitive(PRIMITIVE_COS)), 1);
}

static Cut differentiate(GraphFixture *f) {
    Error error;
    EagerSaves saves = {0};
    Cut cut;
    size_t input_count = f->graph->inputs.count;
    size_t output_count = f->graph->outputs.count;
    assert_true(autodiff(f->context, f->graph, &saves, &error));
    assert_true(decompose(f->context, &f->graph, true, &error));
    assert_true(cut_joint_graph(f->context, f->graph, input_count, output_count, &cut, &error));
    eager_saves_free(&saves);
    return cut;
}

static void the_gradients_of_neighbouring_slices_are_one_cat(void **state) {
    GraphFixture *f = *state;
    Node *x = fixture_input(f, 100, 2);
    x->requires_grad = true;
    for (int row = 99; row > 0; row -= 2) {
        ARRAY_PUSH(&f->graph->outputs, fixture_rows(f, x, row, 1));
    }
    Cut cut = differentiate(f);
    assert_int_equal(count_live(cut.backward, &op_cat), 1);
    assert_int_equal(count_live(cut.backward, op_primitive(PRIMITIVE_ADD)), 0);
    graph_free(cut.forward);
    graph_free(cut.backward);
}

static void a_missing_cotangent_removes_its_branch(void **state) {
    GraphFixture *f = *state;
    Node *x = fixture_input(f, 2, 2);
    Node *y = fixture_input(f, 2, 2);
    x->requires_grad = true;
    y->requires_grad = true;
    ARRAY_PUSH(&f->graph->outputs, fixture_apply(f, PRIMITIVE_NEG, x, NULL));
    Node *rounded = fixture_apply(f, PRIMITIVE_FLOOR, y, NULL);
    ARRAY_PUSH(&f->graph->outputs, fixture_apply(f, PRIMITIVE_ADD, x, rounded));
    Cut cut = differentiate(f);
    assert_int_equal(cut.forward->outputs.count, 2);
    assert_non_null(cut.backward->outputs.items[1]);

    const Layout *layouts[] = {cut.backward->inputs.items[0]->layout, NULL};
    Graph *graph = specialize_backward(f->context, cut.backward, layouts, (bool[]){true, true});
    assert_ptr_equal(graph->outputs.items[0]->op, op_primitive(PRIMITIVE_NEG));
    assert_null(graph->outputs.items[1]);
    graph_free(graph);
    graph_free(cut.forward);
    graph_free(cut.backward);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GRAPH_TEST(a_long_chain_shares_its_kernels_and_frees_its_buffers),
        GRAPH_TEST(groups_of_a_tangled_graph_can_run_in_order),
        GRAPH_TEST(many_slices_are_not_hoisted),
        GRAPH_TEST(the_gradients_of_neighbouring_slices_are_one_cat),
        GRAPH_TEST(a_missing_cotangent_removes_its_branch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
