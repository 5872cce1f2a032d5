/* Every derivative, against central differences in float64. */
#include <math.h>

#include "base/memory.h"
#include "compiler/functions/tests/calls.h"

#include "base/tests/testing.h"

/* No element is near a kink, a tie or a pole. `p` is positive, and `v` broadcasts. */
static const char inputs[] =
    "x = torch.tensor([[0.3, -1.2, 2.1], [-0.7, 1.6, 3.4]], dtype=torch.float64).requires_grad_();"
    "p = torch.tensor([[1.3, 0.4, 2.6], [0.9, 1.9, 0.6]], dtype=torch.float64).requires_grad_();"
    "v = torch.tensor([0.83, -0.65, 1.45], dtype=torch.float64).requires_grad_();"
    "i = torch.tensor([[2, 0, 2], [1, 1, 0]]); classes = torch.tensor([2, 0])";

static const char *const programs[] = {
    "x.add(v, alpha=2)",
    "x.sub(v)",
    "x.mul(v)",
    "x.div(v)",
    "x.div(v, rounding_mode='floor')",
    "x.div(v, rounding_mode='trunc')",
    "x.remainder(p.add(0.03))",
    "x.fmod(p.add(0.03))",
    "p.pow(x)",
    "torch.pow(2, x)",
    "torch.stack([p.pow(3), p.pow(1), p.pow(0), p.pow(0.5), p.pow(-0.5), p.pow(-1), p.pow(-2)])",
    "torch.stack([x.neg(), x.abs(), x.sign(), x.reciprocal(), x.square()])",
    "torch.stack([p.sqrt(), p.rsqrt(), p.log(), p.log2(), p.log1p()])",
    "torch.stack([x.exp(), x.exp2(), x.expm1(), x.sin(), x.cos(), x.tanh(), x.sigmoid(), x.erf()])",
    "torch.stack([x.floor(), x.ceil(), x.round(), x.trunc()])",
    "x.lerp(v, p)",
    "x.addcmul(p, v, value=3)",
    "x.addcdiv(p, v, value=3)",
    "torch.stack([x.minimum(v), x.maximum(v)])",
    "torch.stack([x.clamp(0, 2), x.clamp(min=0), x.clamp(max=0)])",
    "torch.stack([x.clamp(v, p), x.clamp(min=v), x.clamp(max=v)])",
    "torch.where(x.gt(0), p, v)",
    "x.masked_fill(x.gt(1), v[0])",
    "torch.stack([x.nan_to_num(), x.tril(), x.triu(1)])",
    "torch.stack([F.relu(x), F.leaky_relu(x, 0.2), F.gelu(x), F.gelu(x, approximate='tanh')])",
    "torch.stack([F.silu(x), F.softplus(x, 2, 5), F.elu(x, 0.7), F.hardtanh(x)])",
    "torch.stack([F.hardswish(x), F.mish(x)])",
    "torch.manual_seed(1); F.dropout(x, 0.4)",
    "torch.stack([x.sum(1), x.mean(1), x.prod(1), x.amax(1), x.amin(1), x.logsumexp(1)])",
    "x.sub(x[0, 0].detach().round(decimals=1)).prod(1)",
    "torch.stack([x.max(), x.min(), x.max(1)[0][0], x.min(0)[0][1]])",
    "torch.stack([x.var(1), x.std(1), x.var(1, correction=0)])",
    "x.sum_to_size(1, 3)",
    "torch.stack([x.softmax(1), x.log_softmax(0)])",
    "F.layer_norm(x, [3], v, p[0])",
    "F.rms_norm(x, [3], v, 0.1)",
    "F.cross_entropy(x, classes)",
    "F.cross_entropy(x, classes, p[0].detach().round(), ignore_index=0, label_smoothing=0.1)",
    "F.cross_entropy(x, p, reduction='none', label_smoothing=0.1)",
    "F.mse_loss(x, p)",
    "x.t().reshape(2, 3).unsqueeze(0).expand(2, 2, 3).permute(2, 0, 1).flatten(1).clone()",
    "torch.cat([x[:, 1:], p[:, ::2], x.chunk(3, 1)[2], p.split([1, 2], 1)[0]], 1)",
    "x.matmul(p.t()).mm(x).matmul(v)",
    "x[None].expand(2, 2, 3).bmm(torch.stack([p.t(), x.t()]))",
    "torch.addmm(v, x.t(), p, beta=0.5, alpha=2)",
    "F.linear(x, p, v[:2])",
    "F.scaled_dot_product_attention(x, p, x.mul(v), is_causal=True)",
    "x.cumsum(1)",
    "torch.cat([x.sort(descending=True)[0], p.topk(2)[0]], 1)",
    "torch.cat([x.gather(1, i), x.index_select(1, i[0]), v[i], x[classes.clamp(max=1)]])",
    "F.embedding(i, x.t())",
    "y = x.clone(); y[0].mul_(v); y[:, 1] = p[0, 0]; y.sin_().t_()",
    "y = x.mul(2); row = y[1]; y.exp_(); row.mul(v)",
    "y = torch.zeros(3, dtype=torch.float64); y[1:].copy_(v[:2]); y.add(x.clone().fill_(v[2]))",
};

static double only_element(const Tensor *tensor) {
    return *(const double *)tensor_data(tensor);
}

/* A sum of the program's result in which every element has a weight of its own. */
static Tensor *weighted_total(Bench *bench, const char *program) {
    Argument result = {.kind = ARGUMENT_TENSOR, .tensor = bench_tensor(bench, program)};
    map_put_string(&bench->variables, "result", arena_copy(&bench->arena, &result, sizeof result));
    return bench_tensor(bench, "weights = torch.arange(result.numel()).add(1).double().sin();"
                               "total = result.flatten().mul(weights).sum()");
}

static void check_input(Bench *bench, const char *program, const char *name) {
    const double step = 1e-6;
    Tensor *input = bench_tensor(bench, name);
    weighted_total(bench, program);
    const char *request = arena_format(
        &bench->arena, "torch.autograd.grad(total, %s, materialize_grads=True)[0].contiguous()",
        name);
    const double *gradient = tensor_data(bench_tensor(bench, request));

    double *elements = tensor_data(input);
    for (int64_t i = 0; i < layout_count(&input->layout); i++) {
        double original = elements[i];
        elements[i] = original + step;
        double above = only_element(weighted_total(bench, program));
        elements[i] = original - step;
        double below = only_element(weighted_total(bench, program));
        elements[i] = original;

        double slope = (above - below) / (2 * step);
        if (!(fabs(slope - gradient[i]) <= 1e-6 * (1 + fabs(slope)))) {
            fail_msg("%s: element %d of %s has the slope %g but the gradient %g", program, (int)i,
                     name, slope, gradient[i]);
        }
    }
}

static void gradients_match_finite_differences(void **state) {
    Bench *bench = *state;
    for (size_t i = 0; i < COUNT(programs); i++) {
        bench_tensor(bench, inputs);
        check_input(bench, programs[i], "x");
        check_input(bench, programs[i], "p");
        check_input(bench, programs[i], "v");
        bench_clear(bench);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gradients_match_finite_differences),
    };
    return cmocka_run_group_tests(tests, bench_open, bench_close);
}
