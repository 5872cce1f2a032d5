/* The tape and the backward pass. The wanted values are those of eager PyTorch. */
#include "base/memory.h"
#include "compiler/eager/backward.h"
#include "compiler/functions/tests/calls.h"
#include "compiler/ops/emit.h"

#include "base/tests/testing.h"

static const char prelude[] = "x = torch.tensor([1.0, 2.0], requires_grad=True);"
                              "w = torch.tensor([3.0, -4.0], requires_grad=True);"
                              "ones = torch.ones(2)";

static void passes(void **state) {
    static const CallRow rows[] = {
        {"y = x.mul(w); y.add(y).mul(y).sum().backward(); [x.grad, w.grad]",
         "(float32[2] 36 128, float32[2] 12 -64)"},
        /* A second pass adds to the very same .grad. */
        {"y = x.mul(w).sum(); y.backward(retain_graph=True); first = x.grad; y.backward(); first",
         "float32[2] 6 -8"},
        /* A graph that saved nothing can be run again. */
        {"y = x.add(1).sum(); y.backward(); y.backward(); x.grad", "float32[2] 2 2"},
        /* No two leaves share a .grad, and none shares the seed. */
        {"x.add(w).backward(ones); x.grad.zero_(); [w.grad, ones]",
         "(float32[2] 1 1, float32[2] 1 1)"},
        {"x.sum().backward(); x.grad[0] = 5; x.grad", "float32[2] 5 1"},
        {"x.mul(w).sum().backward(inputs=[w]); [x.grad, w.grad]", "(None, float32[2] 1 2)"},
        {"y = x.exp(); [torch.autograd.grad(y.mul(2).sum(), [y, w], allow_unused=True), x.grad]",
         "((float32[2] 2 2, None), None)"},
        {"torch.autograd.grad([x.mul(2), x.sum()], x, [ones, None])", "(float32[2] 3 3)"},
        /* Adding the gradient of a slice must spoil neither a seed nor a gradient that is shared.
         */
        {"[torch.autograd.grad([x[:1], x], x, [ones[:1], ones]), ones]",
         "((float32[2] 2 1), float32[2] 1 1)"},
        {"torch.autograd.grad(x[1:].sum().add(x.add(w).mul(2).sum()), [x, w])",
         "(float32[2] 2 3, float32[2] 2 2)"},
        /* Only what leads to an input runs, so the spoilt result of exp does not matter. */
        {"y = x.exp(); y.detach().zero_(); torch.autograd.grad(y.add(w).sum(), w)",
         "(float32[2] 1 1)"},
    };
    bench_check_values(*state, prelude, rows, COUNT(rows));
}

static void writes(void **state) {
    static const CallRow rows[] = {
        /* An in-place operation keeps its own input, and division does not need its result. */
        {"y = x.clone(); y.mul_(w).sin_().sum().backward(); [x.grad, w.grad]",
         "(float32[2] -2.97 0.582, float32[2] -0.99 -0.291)"},
        {"y = x.div(w); y.add_(1).sum().backward(); w.grad", "float32[2] -0.1111 -0.125"},
        {"y = x.clone(); y.fill_(1).sum().backward(); x.grad", "float32[2] 0 0"},
        /* Neither copy_ nor a dropout that drops nothing touches the result that exp saved. */
        {"ones.copy_(x.exp()).add_(1).sum().backward(); x.grad", "float32[2] 2.718 7.389"},
        {"F.dropout(x.exp(), training=False, inplace=True).sum().backward(); x.grad",
         "float32[2] 2.718 7.389"},
        {"[torch.autograd.grad(x.clone().gt_(w).sum(), [x, w]), "
         "x.clone().logical_not_().requires_grad]",
         "((float32[2] 0 0, float32[2] 0 0), True)"},
        {"head = ones[:1]; ones.mul_(w); head.sum().backward(); w.grad", "float32[2] 1 0"},
        /* A write to one copy in an expanded tensor reaches them all. */
        {"y = x.mul(2); e = y.expand(3, 2); e[1].mul_(w); e.sum().backward(); [x.grad, w.grad]",
         "(float32[2] 18 -24, float32[2] 6 12)"},
        {"y = x.mul(2); e = y.expand(3, 2).t().expand(2, 2, 3); e[1, 0, 2] = w[1];"
         "e.sum().backward(); [x.grad, w.grad]",
         "(float32[2] 0 12, float32[2] 0 6)"},
    };
    bench_check_values(*state, prelude, rows, COUNT(rows));
}

static void gradients_at_edges(void **state) {
    static const CallRow rows[] = {
        {"torch.autograd.grad(x.clamp(1, 3).add(x.maximum(ones)).add(x.sub(1).abs()).sum(), x)",
         "(float32[2] 0.5 3)"},
        {"torch.autograd.grad(x.sub(1).prod().add(x.sub(1).pow(0).sum()), x)", "(float32[2] 1 0)"},
        {"y = torch.tensor([inf, 0.0, 3.0], requires_grad=True); torch.autograd.grad(y.prod(), y)",
         "(float32[3] 0 inf nan)"},
        {"y = torch.tensor([0.0, 0.0, nan], requires_grad=True); torch.autograd.grad(y.prod(), y)",
         "(float32[3] 0 0 0)"},
        {"y = torch.tensor([[2, inf, 3]], requires_grad=True); y.prod(1).sum().backward(); y.grad",
         "float32[1, 3] inf nan inf"},
        {"y = torch.tensor([[2, inf, 3], [0, nan, 0]], requires_grad=True);"
         "y.prod(1).sum().backward(); y.grad",
         "float32[2, 3] inf 6 inf nan 0 nan"},
        {"y = torch.tensor([nan], requires_grad=True);"
         "[torch.autograd.grad(F.hardtanh(y), y), torch.autograd.grad(F.elu(y), y),"
         " torch.autograd.grad(F.hardswish(y), y)]",
         "((float32[1] 0), (float32[1] nan), (float32[1] nan))"},
        {"torch.tensor([-0.0, -inf]).half().pow(-0.5)", "float16[2] inf 0"},
        {"y = torch.tensor([-1.0, 0.5, -2, 9], requires_grad=True);"
         "F.layer_norm(y, [4]).backward(torch.tensor([inf, 1, 1, 1])); y.grad",
         "float32[4] nan nan -inf nan"},
        {"torch.autograd.grad(x.mul(0).add(x.sub(x.detach())).amax(), x)", "(float32[2] 0.5 0.5)"},
        {"torch.autograd.grad(x.sub(x.detach()).std(), x)", "(float32[2] 0 0)"},
        {"torch.autograd.grad(x.mul(0.9).expand([3, 2]).std(0).sum(), x)", "(float32[2] 0 0)"},
        {"F.embedding(torch.tensor([0, 1, 1]), x[:, None], padding_idx=0).sum().backward(); x.grad",
         "float32[2] 0 2"},
        {"F.embedding(torch.tensor([0, 1, 1]), x[:, None], "
         "scale_grad_by_freq=True).sum().backward(); x.grad",
         "float32[2] 1 1"},
    };
    bench_check_values(*state, prelude, rows, COUNT(rows));
}

static void errors(void **state) {
    static const CallRow rows[] = {
        {"y = x.exp(); y.add_(1); y.sum().backward()",
         "modified by an inplace operation: float32[2], which exp saved"},
        {"y = x.mul(ones); ones[0] = 2; y.sum().backward()", "modified by an inplace operation"},
        {"y = w.clone().relu_(); y.add_(1); y.sum().backward()", "which relu saved"},
        {"y = x.exp().sum(); y.backward(); y.backward()", "a second time"},
        {"x.add_(1)", "a leaf Variable that requires grad"},
        {"x[0] = 1", "a view of a leaf Variable"},
        {"x.clone().chunk(2)[0].add_(1)", "one of several outputs"},
        {"x.mul(2).backward()", "only for scalar outputs"},
        {"x.mul(2).backward(ones[:1])", "Mismatch in shape"},
        {"ones.sum().backward()", "does not require grad"},
        {"torch.autograd.grad(x.sum(), w)", "allow_unused=True"},
        {"x.mul(2).requires_grad_(False)", "leaf variables"},
        {"ones.long().requires_grad_()", "floating point dtype"},
    };
    bench_check_errors(*state, prelude, rows, COUNT(rows));
}

static void a_long_history_needs_no_deep_stack(void **state) {
    enum {
        LENGTH = 100000
    };
    Bench *bench = *state;
    Builder *builder = &bench->builder;
    Tensor *leaf = bench_tensor(bench, "torch.ones([], requires_grad=True)");
    Tensor *seed = bench_tensor(bench, "torch.ones([])");
    Tensor *total = leaf;
    for (int i = 1; i < LENGTH; i++) {
        total = emit_binary(builder, PRIMITIVE_ADD, total, leaf);
    }
    backward_accumulate(builder, &(Backward){.roots = &total, .seeds = &seed, .root_count = 1});
    assert_false(builder->failed);
    assert_true(*(const float *)tensor_data(leaf->grad) == LENGTH);

    /* The last reference frees the whole history at once. */
    tensor_retain(total);
    bench_clear(bench);
    tensor_release(total);
    assert_int_equal(bench->context->devices[DEVICE_CPU]->live_bytes, 0);
}

static void rows_share_one_gradient(void **state) {
    enum {
        BYTES = 100 * 100 * sizeof(float)
    };
    Bench *bench = *state;
    Tensor *total =
        bench_tensor(bench, "torch.stack(torch.ones(100, 100, requires_grad=True).unbind()).sum()");
    Tensor *seed = bench_tensor(bench, "torch.ones([])");
    Device *cpu = bench->context->devices[DEVICE_CPU];
    size_t before = cpu->peak_bytes = cpu->live_bytes;
    backward_accumulate(&bench->builder, &(Backward){&total, &seed, .root_count = 1});
    assert_false(bench->builder.failed);
    assert_in_range(cpu->peak_bytes - before, BYTES, 2 * BYTES - 1);
    bench_clear(bench);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(passes),
        cmocka_unit_test(writes),
        cmocka_unit_test(gradients_at_edges),
        cmocka_unit_test(errors),
        cmocka_unit_test(rows_share_one_gradient),
        cmocka_unit_test(a_long_history_needs_no_deep_stack),
    };
    return cmocka_run_group_tests(tests, bench_open, bench_close);
}
