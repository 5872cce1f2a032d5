/* What every function gives. The wanted values are those of eager PyTorch, to four digits. */
#include "base/memory.h"
#include "compiler/functions/catalog.h"
#include "compiler/functions/tests/calls.h"

#include "base/tests/testing.h"

static const char prelude[] = "x = torch.tensor([-1.5, 0.5, 2.0]);"
                              "edges = torch.tensor([nan, inf, -inf, 0.0]);"
                              "m = torch.tensor([[1.0, 5.0, 3.0], [4.0, 2.0, 5.0]]);"
                              "i = torch.tensor([7, -7, 2], dtype=torch.int32);"
                              "b = torch.tensor([True, False, True]);"
                              "at = torch.tensor([2, 0]);"
                              "none = torch.zeros(0, 2)";

static void pointwise_values(void **state) {
    static const CallRow rows[] = {
        {"[x.add(i, alpha=2), x.sub(1), x.mul(b), i.div(2), x.__rsub__(1)]",
         "(float32[3] 12.5 -13.5 6, float32[3] -2.5 -0.5 1, float32[3] -1.5 0 2, float32[3] 3.5 "
         "-3.5 1, float32[3] 2.5 0.5 -1)"},
        {"[i.floor_divide(2), i.remainder(-2), i.fmod(2), i.div(2, rounding_mode='trunc')]",
         "(int32[3] 3 -4 1, int32[3] -1 -1 0, int32[3] 1 -1 0, int32[3] 3 -3 1)"},
        {"[x.floor_divide(0.4), x.remainder(-2), x.fmod(1), x.div(0.4, rounding_mode='trunc')]",
         "(float32[3] -4 1 4, float32[3] -1.5 -1.5 0, float32[3] -0.5 0.5 0, float32[3] -3 1 5)"},
        {"[x.pow(2), x.pow(-1), x.pow(0.5), i.pow(3), torch.pow(2, x), i.square()]",
         "(float32[3] 2.25 0.25 4, float32[3] -0.6667 2 0.5, float32[3] nan 0.7071 1.414, int32[3] "
         "343 -343 8, float32[3] 0.3536 1.414 4, int32[3] 49 49 4)"},
        {"[x.neg(), x.__pos__(), i.abs(), edges.sign(), b.add(b)]",
         "(float32[3] 1.5 -0.5 -2, float32[3] -1.5 0.5 2, int32[3] 7 7 2, float32[4] 0 1 -1 0, "
         "bool[3] True False True)"},
        {"[x.lerp(m[0], 0.75), x.addcmul(x, i, value=2), x.addcdiv(x, i)]",
         "(float32[3] 0.375 3.875 2.75, float32[3] -22.5 -6.5 10, float32[3] -1.714 0.4286 3)"},
        {"[x.reciprocal(), x.sqrt(), x.rsqrt(), x.exp(), x.exp2(), x.expm1()]",
         "(float32[3] -0.6667 2 0.5, float32[3] nan 0.7071 1.414, float32[3] nan 1.414 0.7071, "
         "float32[3] 0.2231 1.649 7.389, float32[3] 0.3536 1.414 4, float32[3] -0.7769 0.6487 "
         "6.389)"},
        {"[x.log(), x.log2(), x.log1p(), i.sin(), x.cos(), x.tanh(), x.erf(), edges.sigmoid()]",
         "(float32[3] nan -0.6931 0.6931, float32[3] nan -1 1, float32[3] nan 0.4055 1.099, "
         "float32[3] 0.657 -0.657 0.9093, float32[3] 0.07074 0.8776 -0.4161, float32[3] -0.9051 "
         "0.4621 0.964, float32[3] -0.9661 0.5205 0.9953, float32[4] nan 1 0 0.5)"},
        {"[x.floor(), x.ceil(), x.trunc(), x.round(), x.div(3).round(decimals=2), i.floor()]",
         "(float32[3] -2 0 2, float32[3] -1 1 2, float32[3] -1 0 2, float32[3] -2 0 2, float32[3] "
         "-0.5 0.17 0.67, int32[3] 7 -7 2)"},
        {"[edges.minimum(x[1]), edges.maximum(x[1]), x.min(i), x.max(i)]",
         "(float32[4] nan 0.5 -inf 0, float32[4] nan inf 0.5 0.5, float32[3] -1.5 -7 2, float32[3] "
         "7 0.5 2)"},
        {"[edges.clamp(-1, 1), i.clamp(min=0.5), x.clamp(1, 0), edges.nan_to_num(posinf=9)]",
         "(float32[4] nan 1 -1 0, float32[3] 7 0.5 2, float32[3] 0 0 0, float32[4] 0 9 -3.403e+38 "
         "0)"},
        {"[torch.where(b, i, 0.5), x.where(b, 0), i.masked_fill(b, 1.9)]",
         "(float32[3] 7 0.5 2, float32[3] -1.5 0 2, int32[3] 1 -7 1)"},
        {"[edges.isnan(), edges.isinf(), m.tril(), m.triu(1)]",
         "(bool[4] True False False False, bool[4] False True True False, float32[2, 3] 1 0 0 4 2 "
         "0, float32[2, 3] 0 5 3 0 0 5)"},
        {"[x.eq(2), edges.ne(edges), x.lt(0.5), x.le(0.5), i.gt(1.5), i.ge(7)]",
         "(bool[3] False False True, bool[4] True False False False, bool[3] True False False, "
         "bool[3] True True False, bool[3] True False True, bool[3] True False False)"},
        {"[x.logical_and(b), b.logical_or(b), edges.logical_not()]",
         "(bool[3] True False True, bool[3] True False True, bool[4] False False False True)"},
        {"[i.bitwise_and(3), i.bitwise_or(b), b.bitwise_xor(True), i.bitwise_not(), "
         "b.__invert__()]",
         "(int32[3] 3 1 2, int32[3] 7 -7 3, bool[3] False True False, int32[3] -8 6 -3, bool[3] "
         "False True False)"},
        {"[edges.relu(), F.relu(i), F.leaky_relu(x), F.gelu(x), F.gelu(x, approximate='tanh')]",
         "(float32[4] nan inf 0 0, int32[3] 7 0 2, float32[3] -0.015 0.5 2, float32[3] -0.1002 "
         "0.3457 1.954, float32[3] -0.1004 0.3457 1.955)"},
        {"[F.silu(x), F.softplus(x), F.elu(x), F.hardtanh(x), F.hardswish(x), F.mish(x)]",
         "(float32[3] -0.2736 0.3112 1.762, float32[3] 0.2014 0.9741 2.127, float32[3] -0.7769 0.5 "
         "2, float32[3] -1 0.5 1, float32[3] -0.375 0.2917 1.667, float32[3] -0.2981 0.3752 "
         "1.944)"},
    };
    bench_check_values(*state, prelude, rows, COUNT(rows));
}

static void promotion(void **state) {
    static const CallRow rows[] = {
        /* A number or a 0-d tensor counts only if it is of a higher kind. */
        {"[i.add(1).dtype, i.add(1.0).dtype, b.add(1).dtype, b.add(True).dtype]",
         "(int32, float32, int64, bool)"},
        {"d = torch.tensor(1.0).double(); [x.half().mul(d).dtype, i.mul(d).dtype, "
         "x[0].mul(d).dtype]",
         "(float16, float64, float64)"},
        {"[x.half().add(x.bfloat16()).dtype, i.add(at[0]).dtype, torch.cat([i, x.half()]).dtype]",
         "(float32, int32, float16)"},
        {"[b.sum().dtype, i.cumsum(0).dtype, i.amax().dtype, i.exp().dtype, "
         "i.sum(dtype=torch.int32).dtype]",
         "(int64, int64, int32, float32, int32)"},
        /* A factor is not rounded to the half type first, but a term is. */
        {"[x.half().div(1000).mul(100000), x.half().add(1000).sub(1000.3)]",
         "(float16[3] -150 50.03 200.1, float16[3] -2 0 1.5)"},
        /* Integers wrap, and stay exact beyond 2**53. */
        {"[i.add(2147483647), torch.tensor(9007199254740993).floor_divide(1)]",
         "(int32[3] -2147483642 2147483640 -2147483647, int64[] 9007199254740993)"},
    };
    bench_check_values(*state, prelude, rows, COUNT(rows));
}

static void reductions_and_norms(void **state) {
    static const CallRow rows[] = {
        {"[m.sum(), m.sum(0, True), m.mean([0, -1]), m.prod(1), m.logsumexp(1), m.sum_to_size(1, "
         "3)]",
         "(float32[] 20, float32[1, 3] 5 7 8, float32[] 3.333, float32[2] 15 40, float32[2] 5.143 "
         "5.349, float32[1, 3] 5 7 8)"},
        {"[m.amax(1), m.amin(), m.max(), m.min(), m.max(0), m.min(1, keepdim=True)]",
         "(float32[2] 5 5, float32[] 1, float32[] 5, float32[] 1, (float32[3] 4 5 5, int64[3] 1 0 "
         "1), (float32[2, 1] 1 2, int64[2, 1] 0 1))"},
        /* The first of equals wins, and NaN wins over all. */
        {"[m.argmax(), m.argmin(0), edges.argmin(), edges.amax(), edges[1:].logsumexp(0)]",
         "(int64[] 1, int64[3] 0 1 0, int64[] 0, float32[] nan, float32[] inf)"},
        {"[m.var(), m.var(0, False), m.var(False), m.std(1, correction=0), m.std(1, True), "
         "m.std(True)]",
         "(float32[] 2.667, float32[3] 2.25 2.25 1, float32[] 2.222, float32[2] 1.633 1.247, "
         "float32[2] 2 1.528, float32[] 1.633)"},
        {"[b.any(), b.all(), m.gt(1).all(1), x[0].var(), x[0].sum(0)]",
         "(bool[] True, bool[] False, bool[2] False True, float32[] nan, float32[] -1.5)"},
        {"[none.sum(0), none.prod(0), none.mean(0), none.any(), none.all(), none.logsumexp(0)]",
         "(float32[2] 0 0, float32[2] 1 1, float32[2] nan nan, bool[] False, bool[] True, "
         "float32[2] -inf -inf)"},
        /* Long sums do not drift, and half types round once. */
        {"[torch.full([3000000], 0.1).sum(), torch.full([10000], 0.25).half().sum()]",
         "(float32[] 3e+05, float16[] 2500)"},
        {"[m.softmax(0), F.softmax(edges[2:], 0), x.log_softmax(0), F.log_softmax(x.mul(1000), "
         "-1)]",
         "(float32[2, 3] 0.04743 0.9526 0.1192 0.9526 0.04743 0.8808, float32[2] 0 1, float32[3] "
         "-3.726 -1.726 -0.2258, float32[3] -3500 -1500 0)"},
        {"[F.layer_norm(m, [3], x, x), F.rms_norm(m, [3], x, 0.5)]",
         "(float32[2, 3] 0.3371 1.112 2 -1.901 -0.1682 4.138, float32[2, 3] -0.43 0.7167 1.72 "
         "-1.524 0.254 2.54)"},
        {"[F.cross_entropy(m, at), F.cross_entropy(m, at, x.abs(), ignore_index=0, "
         "reduction='none')]",
         "(float32[] 1.746, float32[2] 4.286 0)"},
        {"[F.cross_entropy(m, m.softmax(0), label_smoothing=0.2), F.mse_loss(m, x, "
         "reduction='sum')]",
         "(float32[] 1.318, float32[] 69)"},
    };
    bench_check_values(*state, prelude, rows, COUNT(rows));
}

static void layouts_and_indexing(void **state) {
    static const CallRow rows[] = {
        {"[m.view(3, -1), m.t().reshape(6), m.flatten(), m.T.shape, m.transpose(0, 1).stride()]",
         "(float32[3, 2] 1 5 3 4 2 5, float32[6] 1 4 5 2 3 5, float32[6] 1 5 3 4 2 5, (3, 2), (1, "
         "3))"},
        {"[m.unsqueeze(1).shape, m[:1].squeeze().shape, m.permute(1, 0).size(0), m.dim(), m.ndim]",
         "((2, 1, 3), (3), 3, 2, 2)"},
        {"[x.expand(2, -1).stride(), x.expand_as(m).numel(), m.__len__(), m.device]",
         "((0, 1), 6, 2, cpu)"},
        /* Pointwise results and clones keep the order of the strides. */
        {"[m.t().add(1).stride(), m.t().clone().stride(), m.t().contiguous().is_contiguous()]",
         "((1, 3), (1, 3), True)"},
        {"[x.chunk(2), x.split(2), x.split([1, 2]), torch.split(x, 3), torch.split(x, [3, 0])]",
         "((float32[2] -1.5 0.5, float32[1] 2), (float32[2] -1.5 0.5, float32[1] 2), (float32[1] "
         "-1.5, float32[2] 0.5 2), (float32[3] -1.5 0.5 2), (float32[3] -1.5 0.5 2, float32[0]))"},
        {"[m.unbind(), x.__iter__(), torch.cat([torch.tensor([]), m], 1), torch.stack([x, x], 1)]",
         "((float32[3] 1 5 3, float32[3] 4 2 5), (float32[] -1.5, float32[] 0.5, float32[] 2), "
         "float32[2, 3] 1 5 3 4 2 5, float32[3, 2] -1.5 -1.5 0.5 0.5 2 2)"},
        {"[m[-1], m[:, ::2], m[..., None, 1], m[5:], m[0, -2:9], m[at[1]]]",
         "(float32[3] 4 2 5, float32[2, 2] 1 3 4 5, float32[2, 1] 5 2, float32[0, 3], float32[2] 5 "
         "3, float32[3] 1 5 3)"},
        {"[m[:, at], m[at.sub(2), at], x[at.sub(1).view(2, 1)], x[[1, 1]]]",
         "(float32[2, 2] 3 1 5 4, float32[2] 3 1, float32[2, 1] 0.5 2, float32[2] 0.5 0.5)"},
        {"m[0] = 9; m[:, 1] = at; m[1, ::2] = torch.ones(1, 1, 2); m", "float32[2, 3] 9 2 9 1 0 1"},
        /* The right side is read in full before it is written. */
        {"m[:, 1:] = m[:, :-1].add(0); m", "float32[2, 3] 1 1 5 4 4 2"},
        {"column = m[:, 0]; m.t_().unsqueeze_(0).mul_(2); [m.shape, column]",
         "((1, 3, 2), float32[2] 2 8)"},
    };
    bench_check_values(*state, prelude, rows, COUNT(rows));
}

static void short_integers(void **state) {
    static const CallRow rows[] = {
        {"[i.byte(), i.mul(20).char(), i.mul(10000).short(), x.char()]",
         "(uint8[3] 7 249 2, int8[3] -116 116 40, int16[3] 4464 -4464 20000, int8[3] -1 0 2)"},
        {"[i.byte().add(i.char()), i.byte().add(250), i.char().mul(i.short()), i.byte().neg()]",
         "(int16[3] 14 242 4, uint8[3] 1 243 252, int16[3] 49 49 4, uint8[3] 249 7 254)"},
        {"[i.byte().sum(), i.byte().any(), i.char().amin(), i.byte().bitwise_not(), "
         "i.byte().div(2)]",
         "(int64[] 258, uint8[] 1, int8[] -7, uint8[3] 248 6 253, float32[3] 3.5 124.5 1)"},
    };
    bench_check_values(*state, prelude, rows, COUNT(rows));
}

static void result_strides(void **state) {
    static const char operands[] =
        "x = torch.zeros(3); m = torch.zeros(2, 3); at = torch.tensor([2, 0]);"
        "image = torch.zeros(3, 4, 5, 6).permute(0, 3, 1, 2);"
        "turned = torch.zeros(2, 4).t().unsqueeze(1).expand(4, 6, 2)";
    static const CallRow rows[] = {
        {"[torch.pow(2, m.t()).stride(), torch.pow(torch.tensor(2.0), m.t()).stride()]",
         "((2, 1), (1, 3))"},
        {"[x.expand(2, 3).logical_and(m.t().contiguous().t()).stride(), "
         "F.dropout(turned).stride()]",
         "((1, 2), (1, 4, 24))"},
        {"[torch.cat([image, image], 1).stride(), torch.cat([image, image.contiguous()]).stride()]",
         "((240, 1, 60, 12), (120, 20, 5, 1))"},
        {"[torch.stack([image, image], 1).stride(), F.rms_norm(image, [5]).stride()]",
         "((240, 6, 1, 60, 12), (120, 1, 30, 6))"},
        {"[image[at].stride(), image[:, at].stride(), x[torch.zeros_like(m).long().t()].stride()]",
         "((120, 1, 30, 6), (40, 20, 5, 1), (1, 3))"},
        {"[F.cross_entropy(turned.clone(), turned[:, 0].long(), reduction='none').stride()]",
         "((2, 1))"},
    };
    bench_check_values(*state, operands, rows, COUNT(rows));
}

static void aliasing(void **state) {
    static const CallRow rows[] = {
        {"m.view(6).zero_(); m[0]", "float32[3] 0 0 0"},
        {"m.detach().float().to('cpu').contiguous().sum_to_size(2, 3).fill_(2); m[0]",
         "float32[3] 2 2 2"},
        {"F.dropout(x, training=False).add_(1); F.relu(x, inplace=True); x", "float32[3] 0 1.5 3"},
        /* These change nothing, but still give new memory. */
        {"i.floor().zero_(); i.pow(1).zero_(); torch.cat([i]).zero_(); "
         "i[0].sum(dtype=torch.int32).zero_(); i",
         "int32[3] 7 -7 2"},
        {"z = torch.zeros(3); z[0] = 1; z", "float32[3] 1 0 0"},
        {"x.expand(2, 3).fill_(4); x", "float32[3] 4 4 4"},
    };
    bench_check_values(*state, prelude, rows, COUNT(rows));
}

static void matrices_and_selection(void **state) {
    static const CallRow rows[] = {
        {"[m.matmul(x), x.matmul(x), m.mm(m.t()), i.matmul(i), none.t().matmul(none)]",
         "(float32[2] 7 5, float32[] 6.5, float32[2, 2] 35 29 29 45, int32[] 102, float32[2, 2] 0 "
         "0 0 0)"},
        {"[m[None].bmm(m.t()[None]), m.view(2, 1, 3).matmul(m.t()), F.linear(x, m, x[1:])]",
         "(float32[1, 2, 2] 35 29 29 45, float32[2, 1, 2] 35 29 29 45, float32[2] 7.5 7)"},
        {"torch.addmm(edges[:2], m, m.t(), beta=0, alpha=2)", "float32[2, 2] 70 58 58 90"},
        /* A row that is masked throughout attends to nothing. */
        {"F.scaled_dot_product_attention(m, m, m, torch.tensor([[True, True], [False, False]]), "
         "scale=0.1)",
         "float32[2, 3] 2.063 3.937 3.709 0 0 0"},
        {"[m.cumsum(1), edges.sort(), m.flatten().sort(descending=True, stable=True)[1], "
         "x.topk(2)]",
         "(float32[2, 3] 1 6 9 4 6 11, (float32[4] -inf 0 inf nan, int64[4] 2 3 1 0), int64[6] 1 5 "
         "3 2 4 0, (float32[2] 2 0.5, int64[2] 2 1))"},
        {"[m.gather(1, at[:, None]), m.index_select(1, at), F.embedding(at, m.t())]",
         "(float32[2, 1] 3 4, float32[2, 2] 3 1 5 4, float32[2, 2] 3 5 1 4)"},
        {"[F.embedding(at[1:], m, max_norm=3.0, norm_type=1), m[:, 0]]",
         "(float32[1, 3] 0.3333 1.667 1, float32[2] 0.3333 4)"},
    };
    bench_check_values(*state, prelude, rows, COUNT(rows));
}

static void creation_and_conversion(void **state) {
    static const CallRow rows[] = {
        {"[torch.ones(1, 2), torch.full([1], True), torch.empty(2, 0), torch.tensor([[1, 2.5]])]",
         "(float32[1, 2] 1 1, bool[1] True, float32[2, 0], float32[1, 2] 1 2.5)"},
        {"[torch.zeros_like(b), torch.ones_like(i), torch.full_like(i, 2.9), "
         "torch.empty_like(none)]",
         "(bool[3] False False False, int32[3] 1 1 1, int32[3] 2 2 2, float32[0, 2])"},
        {"[torch.arange(3), torch.arange(1, 0, -0.4), torch.linspace(1, 2, 3), torch.tensor([x[0], "
         "2])]",
         "(int64[3] 0 1 2, float32[3] 1 0.6 0.2, float32[3] 1 1.5 2, float32[2] -1.5 2)"},
        {"[x.double(), x.half(), x.bfloat16(), x.long(), x.int(), edges.bool(), x.type_as(i)]",
         "(float64[3] -1.5 0.5 2, float16[3] -1.5 0.5 2, bfloat16[3] -1.5 0.5 2, int64[3] -1 0 2, "
         "int32[3] -1 0 2, bool[4] True True True False, int32[3] -1 0 2)"},
        {"[x.to(torch.int64), x.to(b), x.cpu(), i.copy_(x), m.copy_(x)]",
         "(int64[3] -1 0 2, bool[3] True True True, float32[3] -1.5 0.5 2, int32[3] -1 0 2, "
         "float32[2, 3] -1.5 0.5 2 -1.5 0.5 2)"},
        {"[x[1].item(), m.tolist(), i[0].__float__(), x[0].__int__(), i[2].__index__(), "
         "x[0].__bool__()]",
         "(0.5, ((1, 5, 3), (4, 2, 5)), 7, -1, 2, True)"},
        {"[x.__repr__(), i[0].__repr__(), none.__repr__()]",
         "(tensor([-1.5000,  0.5000,  2.0000]), tensor(7, dtype=torch.int32), tensor([], size=(0, "
         "2)))"},
        {"[x.equal(x), x.equal(m), x.allclose(x.add(0.1)), x.allclose(x.add(0.1), atol=0.2)]",
         "(True, False, False, True)"},
        {"[x.__contains__(2), x.__eq__(None), torch.testing.assert_close([x, 1.0], [x, 1.0])]",
         "(True, False, None)"},
        {"[x.requires_grad_().requires_grad, x.grad, x.detach_().requires_grad]",
         "(True, None, False)"},
        {"x.requires_grad = True; x.grad = m[0]; x.sum().backward(); torch.autograd.grad(x.sum(), "
         "x)",
         "(float32[3] 1 1 1)"},
        {"[torch.set_num_threads(1), torch.set_default_device('cpu')]", "(None, None)"},
    };
    bench_check_values(*state, prelude, rows, COUNT(rows));
}

static void random_numbers(void **state) {
    static const CallRow rows[] = {
        {"torch.manual_seed(1); first = torch.rand(9); torch.manual_seed(1); "
         "[first.equal(torch.rand(9)), first.equal(torch.rand(9))]",
         "(True, False)"},
        {"r = torch.rand_like(torch.empty(40000)); [r.mean().round(decimals=1), r.min().ge(0)]",
         "(float32[] 0.5, bool[] True)"},
        {"torch.rand(40000, dtype=torch.bfloat16).max().lt(1)", "bool[] True"},
        {"r = torch.randn_like(torch.randn(40000)); [r.mean().abs().lt(0.03), "
         "r.std().round(decimals=1)]",
         "(bool[] True, float32[] 1)"},
        {"r = torch.randint(-2, 3, [1000]); [r.min(), r.max(), torch.randint(1, [2])]",
         "(int64[] -2, int64[] 2, int64[2] 0 0)"},
        {"r = F.dropout(torch.ones(40000), 0.75); [r.max(), r.mean().round(decimals=1)]",
         "(float32[] 4, float32[] 1)"},
    };
    bench_check_values(*state, prelude, rows, COUNT(rows));
}

static void errors(void **state) {
    static const CallRow rows[] = {
        {"m.add(at)", "the shapes are [2, 3] and [2]"},
        {"x.add_(m)", "output with shape [3] doesn't match the broadcast shape [2, 3]"},
        {"i.mul_(0.5)", "result type float32 can't be cast to the desired output type int32"},
        {"x.expand(2, 3).add_(1)", "more than one element"},
        {"x[1:].add_(x[:2])", "some elements of the input tensor and the written-to tensor"},
        {"b.sub(b)", "with a bool tensor"},
        {"i.add(1, alpha=0.5)", "alpha must not be a floating point"},
        {"i.floor_divide(0)", "ZeroDivisionError"},
        {"i.pow(-1)", "negative integer powers"},
        {"x.bitwise_and(1)", "not implemented for float32"},
        {"i.mean()", "not implemented for int32"},
        {"x.half().masked_fill(b, -1e9)", "cannot be converted to type float16 without overflow"},
        {"m.sum(2)", "expected to be in range of [-2, 1], but got 2"},
        {"m.sum([0, -2])", "dim 0 appears multiple times"},
        {"none.amax(0)", "size 0"},
        {"m.view(4, -1)", "shape '[4, -1]' is invalid for input of size 6"},
        {"m.t().view(6)", "Use .reshape"},
        {"m[2]", "index 2 is out of bounds for dimension 0 with size 2"},
        {"m[0, 0, 0]", "too many indices"},
        {"m[at]", "index 2 is out of bounds"},
        {"x[::-1]", "step must be greater than zero"},
        {"m.mm(m)", "the shapes [2, 3] and [2, 3] cannot be multiplied"},
        {"m.matmul(i)", "same dtype, but got float32 and int32"},
        {"torch.cat([m, x])", "Sizes of tensors must match"},
        {"F.cross_entropy(m, at.add(1))", "out of"},
        {"torch.tensor([[1], [2, 3]])", "expected a sequence of length 1"},
        {"x.item()", "3 elements"},
        {"x.__bool__()", "ambiguous"},
        {"torch.testing.assert_close(x, x.mul(b))",
         "1 / 3. The greatest difference is at index [1]"},
        {"x.sum(dimension=0)", "unexpected keyword argument 'dimension'"},
        {"x.mm(2)", "needs Tensor for the argument 'mat2', not int"},
        {"x.max(0.5)", "invalid combination of arguments"},
        {"x.__add__(None)", "for +: 'Tensor' and 'NoneType'"},
    };
    bench_check_errors(*state, prelude, rows, COUNT(rows));
}

/* Runs last. The rows above need no GPU, so they leave out what does. */
static void every_function_has_a_row(void **state) {
    const Bench *bench = *state;
    for (const Section *const *section = sections; *section; section++) {
        for (size_t i = 0; i < (*section)->count; i++) {
            const char *name = (*section)->definitions[i].name;
            if (!string_starts_with(name, "cuda") && !map_get_string(&bench->called, name)) {
                fail_msg("no row calls %s", name);
            }
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pointwise_values),
        cmocka_unit_test(promotion),
        cmocka_unit_test(reductions_and_norms),
        cmocka_unit_test(layouts_and_indexing),
        cmocka_unit_test(short_integers),
        cmocka_unit_test(result_strides),
        cmocka_unit_test(aliasing),
        cmocka_unit_test(matrices_and_selection),
        cmocka_unit_test(creation_and_conversion),
        cmocka_unit_test(random_numbers),
        cmocka_unit_test(errors),
        cmocka_unit_test(every_function_has_a_row),
    };
    return cmocka_run_group_tests(tests, bench_open, bench_close);
}
