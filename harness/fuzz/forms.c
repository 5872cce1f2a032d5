#include "harness/fuzz/forms.h"

#include <string.h>

#include "base/memory.h"

#define SURE (EXACT | SIGNED)
#define MOVES (SURE | SAVES_NOTHING)
#define LINEAR (SIGNED | SAVES_NOTHING)

#define UNARY "A>A"
#define BINARY "A,~A>A"
#define TERNARY "A,~A,~A>A"
#define ALONG "AnZ>AnZ"
#define REDUCES "AnZ>AZ"
#define KEEPS "AnZ>A1Z"
#define TOTAL "A>"

// clang-format off
const Form forms[] = {
    {"clone", "$a.clone()", UNARY, "x>=", MOVES},
    {"reciprocal", "$a.reciprocal()", UNARY, "n>f", SIGNED | MAKES_NAN},

    /* Arithmetic */
    {"add", "$a + $b", BINARY, "xx>p", LINEAR},
    {"add", "$b + $a", BINARY, "nx>p", LINEAR},
    {"add", "$a + {0|1|-3|100}", UNARY, "n>=", LINEAR},
    {"add", "$a + {0.0|0.5|-1.25|$v}", UNARY, "x>f", LINEAR},
    {"add", "torch.add($a, $b, alpha={2|-1|0})", BINARY, "nn>p", SAVES_NOTHING | NO_NAN},
    {"sub", "$a - $b", BINARY, "nn>p", LINEAR},
    {"sub", "{0|1|7} - $a", UNARY, "n>=", SAVES_NOTHING},
    {"mul", "$a * $b", BINARY, "xx>p", SIGNED},
    {"mul", "$a[..., None] * $b", "A,n>An", "nn>p", SIGNED},
    {"mul", "$a * {1|0|-1|3}", UNARY, "n>=", LINEAR},
    {"mul", "$a * {1.0|0.0|0.3|-2.5|$v}", UNARY, "x>f", LINEAR},
    {"div", "$a / $b", BINARY, "nx>f", SIGNED | MAKES_NAN},
    {"div", "$b / $a", BINARY, "nn>f", SIGNED | MAKES_NAN},
    {"div", "$a / {1|3|-0.7|$v}", UNARY, "x>f", LINEAR},
    {"div", "torch.div($a, {3|-3|2}, rounding_mode={'floor'|'trunc'})", UNARY, "n>=", 0},
    {"div", "torch.div($a, $b | 1, rounding_mode={'floor'|'trunc'})", BINARY, "ii>p", SURE},
    {"floor_divide", "$a // {2|3|-4}", UNARY, "n>=", NO_GRADIENT},
    {"floor_divide", "$a // $b", BINARY, "fn>p", NO_GRADIENT | MAKES_NAN},
    {"remainder", "$a % {3|-3|2|8}", UNARY, "n>=", 0},
    {"remainder", "$a % ($b | 1)", BINARY, "ii>p", SURE},
    {"remainder", "$a % $b", BINARY, "fn>p", MAKES_NAN},
    {"fmod", "torch.fmod($a, {3|-2})", UNARY, "n>=", 0},
    {"pow", "$a ** {0|1|2|3}", UNARY, "n>=", SIGNED},
    {"pow", "$a ** {0.5|-1.0|-0.5|1.5|-2.0}", UNARY, "f>=", MAKES_NAN | NO_NAN},
    {"pow", "{2|0.5|1} ** $a", UNARY, "f>=", MAKES_NAN},
    {"pow", "$a ** $b", BINARY, "ff>p", MAKES_NAN},
    {"square", "$a.square()", UNARY, "n>=", SIGNED},
    {"neg", "-$a", UNARY, "n>=", MOVES},
    {"abs", "$a.abs()", UNARY, "n>=", SURE},
    {"sign", "$a.sign()", UNARY, "n>=", EXACT},
    {"lerp", "torch.lerp($a, $b, {0.25|0.75|$v})", BINARY, "f=>=", NO_NAN},
    {"addcmul", "torch.addcmul($a, $b, $c, value={1|-2})", TERNARY, "fff>p", 0},
    {"addcdiv", "torch.addcdiv($a, $b, $c, value={1|0.5})", TERNARY, "fff>p", MAKES_NAN},
    {"copysign", "torch.copysign($a, $b)", BINARY, "ff>p", SURE | NO_NAN | PYTHON},
    {"atan2", "torch.atan2($a, $b)", BINARY, "ff>p", SIGNED | PYTHON},
    {"hypot", "torch.hypot($a, $b)", BINARY, "ff>p", SIGNED | PYTHON},
    {"logaddexp", "torch.logaddexp($a, $b)", BINARY, "f=>p", CANCELS | PYTHON},
    {"xlogy", "torch.xlogy($a, $b)", BINARY, "ff>p", MAKES_NAN | PYTHON},

    /* What algebra would fold away, if there were no NaN and no infinities */
    {"mul", "$a * {0|0.0}", UNARY, "f>=", LINEAR},
    {"sub", "$a - $a", UNARY, "f>=", LINEAR},
    {"div", "$a / $a", UNARY, "f>=", SIGNED | MAKES_NAN},
    {"eq", "$a {==|!=|>=} $a", UNARY, "f>b", MOVES},

    /* Special functions and rounding */
    {"sqrt", "$a.sqrt()", UNARY, "x>f", MAKES_NAN},
    {"rsqrt", "$a.rsqrt()", UNARY, "n>f", MAKES_NAN},
    {"exp", "$a.exp()", UNARY, "x>f", SIGNED | MAKES_NAN},
    {"exp2", "$a.exp2()", UNARY, "n>f", SIGNED | MAKES_NAN},
    {"expm1", "$a.expm1()", UNARY, "n>f", MAKES_NAN},
    {"log", "$a.log()", UNARY, "n>f", MAKES_NAN},
    {"log2", "$a.log2()", UNARY, "n>f", MAKES_NAN},
    {"log1p", "$a.log1p()", UNARY, "n>f", MAKES_NAN},
    {"sin", "$a.sin()", UNARY, "x>f", 0},
    {"cos", "$a.cos()", UNARY, "n>f", 0},
    {"tanh", "$a.tanh()", UNARY, "x>f", 0},
    {"sigmoid", "$a.sigmoid()", UNARY, "x>f", 0},
    {"erf", "$a.erf()", UNARY, "n>f", 0},
    {"floor", "$a.floor()", UNARY, "n>=", EXACT},
    {"ceil", "$a.ceil()", UNARY, "n>=", EXACT},
    {"trunc", "$a.trunc()", UNARY, "f>=", EXACT},
    {"round", "$a.round()", UNARY, "f>=", EXACT},
    {"frac", "$a.frac()", UNARY, "f>=", EXACT | PYTHON},
    {"atan", "$a.atan()", UNARY, "n>f", PYTHON},
    {"asinh", "$a.asinh()", UNARY, "n>f", PYTHON},
    {"cosh", "$a.cosh()", UNARY, "n>f", MAKES_NAN | PYTHON},
    {"erfc", "$a.erfc()", UNARY, "n>f", CANCELS | PYTHON},

    /* Choice, comparison and logic */
    {"maximum", "torch.maximum($a, $b)", BINARY, "xx>p", EXACT},
    {"minimum", "torch.minimum($b, $a)", BINARY, "xx>p", EXACT},
    {"fmax", "torch.fmax($a, $b)", BINARY, "nn>p", EXACT | PYTHON},
    {"clamp", "$a.clamp({0, 1|min=1|max=2|2, 1})", UNARY, "n>=", EXACT},
    {"clamp", "$a.clamp({-0.5, 0.5|min=-1.0|max=$v})", UNARY, "n>f", EXACT},
    {"clamp", "torch.clamp($a, {min|max}=$b)", BINARY, "n=>=", EXACT},
    {"where", "torch.where($c, $a, $b)", TERNARY, "xxb>p", SURE},
    {"where", "torch.where($b, {0|1|3}, $a)", BINARY, "nb>=", SURE},
    {"masked_fill", "$a.masked_fill($b, {0|1|2})", BINARY, "nb>=", SURE},
    {"masked_fill", "$a.masked_fill($b, float('-inf'))", BINARY, "fb>=", SURE | MAKES_NAN},
    {"nan_to_num", "$a.nan_to_num({0.0|0.5}, 9.0, -9.0)", UNARY, "f>=", SURE},
    {"isnan", "$a.isnan()", UNARY, "f>b", SURE},
    {"isinf", "$a.isinf()", UNARY, "f>b", SURE},
    {"signbit", "$a.signbit()", UNARY, "f>b", SURE | NO_NAN | PYTHON},
    {"tril", "$a.tril({0|1|-1})", "Amn>Amn", "x>=", MOVES},
    {"triu", "$a.triu({0|2|-1})", "Amn>Amn", "x>=", MOVES},
    {"eq", "$a == $b", BINARY, "xx>b", MOVES},
    {"ne", "$a != {0|1}", UNARY, "x>b", MOVES},
    {"lt", "$a < $b", BINARY, "xx>b", MOVES},
    {"le", "$a <= {0|1|0.5}", UNARY, "n>b", MOVES},
    {"gt", "$a > {0|2|-0.5|$v}", UNARY, "n>b", MOVES},
    {"ge", "$a >= $b", BINARY, "xx>b", MOVES},
    {"logical_and", "torch.logical_and($a, $b)", BINARY, "xx>b", MOVES},
    {"logical_or", "torch.logical_or($a, $b)", BINARY, "xx>b", MOVES},
    {"logical_not", "$a.logical_not()", UNARY, "x>b", MOVES},
    {"bitwise_and", "$a & $b", BINARY, "ll>p", MOVES},
    {"bitwise_or", "$a | $b", BINARY, "ll>p", MOVES},
    {"bitwise_xor", "$a ^ $b", BINARY, "ll>p", MOVES},
    {"bitwise_not", "~$a", UNARY, "l>=", MOVES},
    {"bitwise_right_shift", "$a >> {1|3}", UNARY, "i>=", MOVES | PYTHON},
    {"bitwise_left_shift", "$a << {1|4}", UNARY, "i>=", MOVES | PYTHON},

    /* Activations */
    {"relu", "F.relu($a)", UNARY, "n>=", EXACT},
    {"leaky_relu", "F.leaky_relu($a, {0.01|0.3|2.0})", UNARY, "f>=", 0},
    {"gelu", "F.gelu($a{|, approximate='tanh'})", UNARY, "f>=", CANCELS | NO_NAN},
    {"silu", "F.silu($a)", UNARY, "f>=", 0},
    {"softplus", "F.softplus($a{|, beta=2.0, threshold=3.0})", UNARY, "f>=", CANCELS},
    {"elu", "F.elu($a, {1.0|0.5})", UNARY, "f>=", CANCELS | NO_NAN_TRAINS},
    {"hardtanh", "F.hardtanh($a{|, 0.0, 2.0})", UNARY, "f>=", EXACT},
    {"hardswish", "F.hardswish($a)", UNARY, "f>=", CANCELS},
    {"mish", "F.mish($a)", UNARY, "f>=", CANCELS},
    /* Even in float64, eager's gradient has the sixth of float32. */
    {"hardsigmoid", "F.hardsigmoid($a)", UNARY, "f>=", CANCELS | NO_GRADIENT | PYTHON},
    {"logsigmoid", "F.logsigmoid($a)", UNARY, "f>=", CANCELS | NO_NAN_TRAINS | PYTHON},
    {"softshrink", "F.softshrink($a)", UNARY, "f>=", NO_NAN | PYTHON},
    {"threshold", "F.threshold($a, 0.5, -1.0)", UNARY, "f>=", SURE | PYTHON},

    /* Conversion and creation */
    {"to", "$a.to($t)", UNARY, "l>t", VIEW | MAY_COPY | LINEAR},
    {"to", "$a.to($t, copy=True)", UNARY, "x>t", LINEAR},
    {"to", "$a.clamp(0, 100).to($t)", UNARY, "f>t", NO_NAN},
    {"long", "$a.clamp(-100, 100).long()", UNARY, "f>k", SURE | NO_NAN},
    {"bool", "$a.bool()", UNARY, "n>b", MOVES},
    {"contiguous", "$a.contiguous()", UNARY, "x>=", MOVES | VIEW | MAY_COPY},
    {"zeros_like", "torch.zeros_like($a)", UNARY, "x>=", MOVES},
    {"full_like", "torch.full_like($a, {1|2})", UNARY, "x>=", MOVES},
    {"arange", "$a {+|*} torch.arange($a.shape[-1], device=$a.device)", "An>An", "n>s", SIGNED},

    /* Reductions and scans */
    {"sum", "$a.sum($n)", REDUCES, "x>s", SAVES_NOTHING},
    {"sum", "$a.sum($n, keepdim=True)", KEEPS, "x>s", SAVES_NOTHING},
    {"sum", "$a.sum()", TOTAL, "x>s", SAVES_NOTHING},
    {"sum", "$a.sum([0, -1])", "mAn>A", "x>s", SAVES_NOTHING},
    {"mean", "$a.mean($n)", REDUCES, "f>=", SAVES_NOTHING | NOT_EMPTY},
    {"mean", "$a.mean($n, keepdim=True)", KEEPS, "f>=", SAVES_NOTHING | NOT_EMPTY},
    {"mean", "$a.mean()", TOTAL, "f>=", SAVES_NOTHING | NOT_EMPTY},
    {"prod", "$a.prod($n)", REDUCES, "l>s", SURE},
    /* With three factors or more, their order decides whether it overflows. */
    {"prod", "$a[$::2].prod($n)", REDUCES, "w>s", MAKES_NAN},
    {"prod", "$a.cos().prod($n)", REDUCES, "f>s", NO_NAN},
    {"amax", "$a.amax($n)", REDUCES, "x>=", EXACT | NOT_EMPTY},
    {"amin", "$a.amin($n, keepdim=True)", KEEPS, "x>=", EXACT | NOT_EMPTY},
    {"max", "$a.max()", TOTAL, "x>=", EXACT | NOT_EMPTY},
    {"min", "$a.min()", TOTAL, "x>=", EXACT | NOT_EMPTY},
    {"max", "$a.max($n)[0]", REDUCES, "x>=", EXACT | NOT_EMPTY},
    {"max", "$a.max($n)[1]", REDUCES, "n>k", SURE | NOT_EMPTY},
    {"min", "$a.min($n, keepdim=True)[0]", KEEPS, "n>=", EXACT | NOT_EMPTY},
    {"argmax", "$a.argmax($n)", REDUCES, "n>k", MOVES | NOT_EMPTY},
    {"argmax", "$a.argmax()", TOTAL, "n>k", MOVES | NOT_EMPTY},
    {"argmin", "$a.argmin($n, keepdim=True)", KEEPS, "n>k", MOVES | NOT_EMPTY},
    {"argmin", "$a.argmin()", TOTAL, "n>k", MOVES | NOT_EMPTY},
    {"var", "$a.var($n, correction={0|1})", REDUCES, "f>=", MAKES_NAN | NOT_EMPTY},
    {"std", "$a.std($n, correction={0|1}, keepdim=True)", KEEPS, "f>=", MAKES_NAN | NOT_EMPTY},
    {"any", "($a != 0).any($n)", REDUCES, "x>b", MOVES},
    {"all", "$a.all({|$n})", "n>", "b>b", MOVES},
    {"all", "$a.all($n, keepdim=True)", KEEPS, "b>b", MOVES},
    {"logsumexp", "$a.logsumexp($n)", REDUCES, "f>=", CANCELS | NOT_EMPTY},
    {"cumsum", "$a.cumsum($n)", ALONG, "x>s", SAVES_NOTHING},
    {"sort", "$a.sort(dim=$n, descending={True|False}, stable=True)[0]", ALONG, "n>=", SURE},
    {"sort", "$a.sort(dim=$n, descending={True|False}, stable=True)[1]", ALONG, "n>k", SURE},
    {"topk", "$a.topk(1, $n, largest={True|False})[0]", KEEPS, "n>=", EXACT | NOT_EMPTY | NO_GRADIENT},
    {"cumprod", "$a.clamp(-1, 1).cumprod($n)", ALONG, "n>s", MAKES_NAN | NO_NAN_TRAINS | PYTHON},
    {"cummax", "$a.cummax($n)[0]", ALONG, "n>=", EXACT | NO_GRADIENT | PYTHON},
    {"vector_norm", "torch.linalg.vector_norm($a, {1|2|float('inf')}, $n)", REDUCES, "f>=", NOT_EMPTY | PYTHON},
    {"nansum", "$a.nansum($n)", REDUCES, "f>=", PYTHON},
    {"count_nonzero", "$a.count_nonzero($n)", REDUCES, "x>k", MOVES | PYTHON},

    /* Normalisation and losses */
    {"softmax", "$a.softmax($n)", ALONG, "f>=", 0},
    {"log_softmax", "$a.log_softmax($n)", ALONG, "f>=", CANCELS},
    {"layer_norm", "F.layer_norm($a, $a.shape[-1:])", "An>An", "f>=", NOT_EMPTY},
    {"layer_norm", "F.layer_norm($a, $b.shape, $b, $c, {1e-5|0.1})", "An,n,n>An", "f==>=", NOT_EMPTY},
    {"rms_norm", "F.rms_norm($a, $b.shape, $b, 0.01)", "An,n>An", "f=>=", NOT_EMPTY},
    {"group_norm", "F.group_norm($a, {1|$a.shape[1]}, $b, $c, 0.1)", "bcAn,c,c>bcAn", "f==>=", NOT_EMPTY | NO_NAN | PYTHON},
    {"batch_norm", "F.batch_norm($a, None, None, $b, $c, True, eps=0.1)", "bcA,c,c>bcA", "w==>=", NOT_EMPTY | NO_NAN | PYTHON},
    {"normalize", "F.normalize($a, dim=$n, eps=0.01)", ALONG, "f>=", NOT_EMPTY | PYTHON},
    {"cross_entropy", "F.cross_entropy($a, $b{|, reduction='sum'|, label_smoothing=0.1})", "mn,m>", "fk>=", CANCELS | NOT_EMPTY | NO_NAN},
    {"mse_loss", "F.mse_loss($a, $b)", "A,A>", "f=>=", NOT_EMPTY},
    {"smooth_l1_loss", "F.smooth_l1_loss($a, $b, reduction='none')", "A,A>A", "f=>=", NO_NAN_TRAINS | PYTHON},

    /* Views */
    {"transpose", "$a.transpose($n, -1)", "AnZm>AmZn", "x>=", MOVES | VIEW},
    {"t", "$a.t()", "mn>nm", "x>=", MOVES | VIEW},
    {"permute", "$a.permute({2, 0, 1|-1, 0, -2})", "abc>cab", "x>=", MOVES | VIEW},
    {"permute", "$a.permute(0, 2, 3, 1)", "abcd>acdb", "x>=", MOVES | VIEW},
    {"unsqueeze", "$a.unsqueeze($n)", "AZ>A1Z", "x>=", MOVES | VIEW},
    {"flatten", "$a.flatten($n, $n + 1)", "AnmZ>A(n*m)Z", "x>=", MOVES | VIEW | MAY_COPY},
    {"reshape", "$a.reshape($a.shape[1], $a.shape[0])", "mn>nm", "x>=", MOVES | VIEW | MAY_COPY},
    {"expand", "$a.expand([3] + list($a.shape))", "A>3A", "x>=", MOVES | VIEW | READ_ONLY},
    {"getitem", "$a[$:{0|-1}]", REDUCES, "x>=", MOVES | VIEW | NOT_EMPTY},
    {"getitem", "$a[$:{1:|:-1}]", "AnZ>A(n-1)Z", "x>=", MOVES | VIEW},
    {"getitem", "$a[$:::2]", "AnZ>A(n/2)Z", "x>=", MOVES | VIEW},
    {"chunk", "$a.chunk(2, $n)[0]", "AnZ>A(n/2)Z", "x>=", MOVES | VIEW | READ_ONLY},
    {"detach", "$a.detach()", UNARY, "f>=", MOVES | VIEW | READ_ONLY},
    {"diagonal", "$a.diagonal(0, -2, -1)", "Ann>An", "x>=", MOVES | VIEW | PYTHON},
    {"unfold", "$a.unfold($n, 2, 1)", "AnZ>A(n-1)Z2", "x>=", MOVES | VIEW | READ_ONLY | PYTHON},

    /* Copies and indexing */
    {"cat", "torch.cat([$a, $b], $n)", "AnZ,AmZ>A(n+m)Z", "xx>p", MOVES},
    {"stack", "torch.stack([$b, $a], $n)", "AZ,AZ>A2Z", "x=>=", MOVES},
    {"gather", "$a.gather($n, $b)", "AnZ,AmZ>AmZ", "xk>=", SURE},
    {"index_select", "$a.index_select($n, $b)", "AnZ,m>AmZ", "xk>=", SURE},
    {"getitem", "$a[$:$b{| - $a.shape[$n]}]", "AnZ,m>AmZ", "xk>=", SURE},
    {"embedding", "F.embedding($b, $a{|, padding_idx=0})", "nd,A>Ad", "fk>=", SURE},
    {"flip", "$a.flip([$n])", ALONG, "x>=", MOVES | PYTHON},
    {"roll", "$a.roll({1|-2|5}, $n)", ALONG, "x>=", MOVES | PYTHON},
    {"repeat_interleave", "$a.repeat_interleave(2, $n)", "AnZ>A(n*2)Z", "x>=", MOVES | PYTHON},
    {"repeat", "$a.repeat(2, 3)", "mn>(m*2)(n*3)", "x>=", MOVES | PYTHON},
    {"pad", "F.pad($a, {[1, 2]|[4, -1]}{|, value=1.0})", "An>A(n+3)", "n>=", MOVES | NOT_EMPTY | PYTHON},
    {"pad", "F.pad($a, [1, 1], mode={'reflect'|'replicate'|'circular'})", "bcn>bc(n+2)", "w>=", SURE | NOT_EMPTY | PYTHON},
    {"scatter_add", "$a.scatter_add($n, $b, $c)", "AnZ,AmZ,AmZ>AnZ", "nk=>=", PYTHON},
    {"scatter_reduce", "$a.scatter_reduce($n, $b, $c, {'amax'|'amin'}, include_self={True|False})", "AnZ,AmZ,AmZ>AnZ", "nk=>=", EXACT | NO_NAN_TRAINS | PYTHON},
    {"index_add", "$a.index_add($n, $b, $c)", "AnZ,m,AmZ>AnZ", "nk=>=", PYTHON},
    {"index_fill", "$a.index_fill($n, $b, 1)", "AnZ,m>AnZ", "nk>=", SURE | PYTHON},
    {"select_scatter", "$a.select_scatter($b, $n, {0|-1})", "AnZ,AZ>AnZ", "x=>=", MOVES | NOT_EMPTY | PYTHON},

    /* Products, attention, convolution and pooling */
    {"matmul", "$a @ $b", "Amk,kn>Amn", "f=>=", 0},
    {"matmul", "$a @ $b", "Amk,Akn>Amn", "f=>=", 0},
    {"matmul", "$a @ $b", "Ak,k>A", "f=>=", NO_NAN},
    {"matmul", "$b @ $a", "kn,mk>mn", "n=>=", 0},
    {"addmm", "torch.addmm($c, $a, $b{|, beta=0.5, alpha=2.0|, beta=0.0})", "mk,kn,~mn>mn", "f==>=", 0},
    {"linear", "F.linear($a, $b, $c)", "Ak,nk,n>An", "f==>=", 0},
    {"attention", "F.scaled_dot_product_attention($a, $b, $c{|, is_causal=True|, scale=0.3})", "bhld,bhsd,bhsd>bhld", "f==>=", NOT_EMPTY | NO_NAN},
    {"attention", "F.scaled_dot_product_attention($a, $b, $c, $d)", "bhld,bhsd,bhsd,ls>bhld", "f==b>=", NOT_EMPTY | NO_NAN},
    {"attention", "(($a @ $b.transpose(-2, -1)) {/ 2.0|* 0.5}).softmax(-1) @ $c", "bhld,bhsd,bhsd>bhld", "f==>=", NOT_EMPTY | NO_NAN},
    {"conv1d", "F.conv1d($a, $b, {padding=1|padding=2, dilation=2})", "bcw,oc3>bow", "f=>=", NOT_EMPTY | NO_NAN | PYTHON},
    {"conv2d", "F.conv2d($a, $b, $c, padding=1)", "bchw,oc33,o>bohw", "f==>=", NOT_EMPTY | NO_NAN | PYTHON},
    {"conv2d", "F.conv2d($a, $b, stride=2)", "bchw,oc11>bo(h/2)(w/2)", "f=>=", NOT_EMPTY | NO_NAN | PYTHON},
    {"conv2d", "F.conv2d($a, $b, padding=1, groups=$a.shape[1])", "bchw,c133>bchw", "f=>=", NOT_EMPTY | NO_NAN | PYTHON},
    {"conv_transpose2d", "F.conv_transpose2d($a, $b, stride=2)", "bchw,co22>bo(h*2)(w*2)", "w=>=", NOT_EMPTY | NO_NAN | PYTHON},
    {"max_pool2d", "F.max_pool2d($a, {3, 2, 1|2, ceil_mode=True})", "bchw>bc(h/2)(w/2)", "f>=", EXACT | NOT_EMPTY | NO_NAN_TRAINS | PYTHON},
    {"avg_pool2d", "F.avg_pool2d($a, 3, 2, 1, count_include_pad={True|False})", "bchw>bc(h/2)(w/2)", "f>=", NOT_EMPTY | PYTHON},
    {"adaptive_avg_pool2d", "F.adaptive_avg_pool2d($a, [2, 3])", "bchw>bc23", "f>=", NOT_EMPTY | PYTHON},
    {"interpolate", "F.interpolate($a, scale_factor=2.0, mode={'nearest'|'bilinear'})", "bchw>bc(h*2)(w*2)", "w>=", NOT_EMPTY | NO_NAN | PYTHON},

    /* Writes */
    {"add_", "$a.add_($b)", BINARY, "nx>p", WRITES | LINEAR},
    {"add_", "$a.add_({1|-2})", UNARY, "n>=", WRITES | LINEAR},
    {"sub_", "$a.sub_($b, alpha=2)", BINARY, "nn>p", WRITES | SAVES_NOTHING},
    {"mul_", "$a.mul_($b)", BINARY, "nn>p", WRITES | SIGNED},
    {"mul_", "$a.mul_({0.5|-1.5|$v})", UNARY, "f>=", WRITES | LINEAR},
    {"add_", "$a.detach().add_(0.75)", UNARY, "f>=", WRITES | LINEAR},
    {"mul_", "with torch.no_grad():\n        $a.mul_(1.25)", UNARY, "f>=", WRITES | LINEAR},
    {"neg_", "$a.neg_()", UNARY, "n>=", WRITES | MOVES},
    {"relu_", "$a.relu_()", UNARY, "n>=", WRITES | EXACT},
    {"sigmoid_", "$a.sigmoid_()", UNARY, "f>=", WRITES},
    {"clamp_", "$a.clamp_(0, 1)", UNARY, "n>=", WRITES | EXACT},
    {"copy_", "$a.copy_($b)", BINARY, "xx>p", WRITES | LINEAR},
    {"fill_", "$a.fill_({0|1})", UNARY, "x>=", WRITES | MOVES},
    {"masked_fill_", "$a.masked_fill_($b, 2)", BINARY, "nb>=", WRITES | SURE},
    {"setitem", "$a[$:{0|-1|1::2|:1}] = {0|3}", ALONG, "n>=", WRITES | MOVES | NOT_EMPTY},
    {"setitem", "$a[$:{0|-1}] = $b", "AnZ,~AZ>AnZ", "x=>=", WRITES | MOVES | NOT_EMPTY},
    {"setitem", "$a[$:1:] = $a[$::-1].clone()", ALONG, "x>=", WRITES | MOVES | NOT_EMPTY},
    {"setitem", "$a[$:::2] *= {2|-1}", ALONG, "n>=", WRITES | MOVES},
    {"setitem", "$a[$:-1] += $a.sum($n)", ALONG, "f>=", WRITES | SAVES_NOTHING | NOT_EMPTY},
    {"copy_", "$a.copy_($a.transpose(-1, -2) {+ 1|* 2})", "Ann>Ann", "n>=", WRITES | LINEAR},
    {"copy_", "$a.copy_($a.{flip([$n])|roll(1, $n)})", ALONG, "x>=", WRITES | MOVES | PYTHON},
    {"index_put_", "$a[$:$b] = 1", "AnZ,m>AnZ", "nk>=", WRITES | SURE | PYTHON},
    {"index_add_", "$a.index_add_($n, $b, $c)", "AnZ,m,AmZ>AnZ", "nk=>=", WRITES | PYTHON},

    /* Control */
    {"if", "$a + 1 if $a.numel() > {3|11|40} else $a - 1", UNARY, "n>=", LINEAR},
    {"numel", "$a - $a.numel() % 5", UNARY, "n>=", LINEAR},
    {"graph_break", "torch._dynamo.graph_break() or $a", UNARY, "x>=", MOVES | VIEW | BREAKS},
    {"if", "$a + 1 if ($a > 0).any() else -$a", UNARY, "n>=", LINEAR | BREAKS},
};
// clang-format on

const size_t form_count = COUNT(forms);
const Form *const form_of_a_copy = &forms[0];
const Form *const form_of_a_reciprocal = &forms[1];
const Form *const form_of_a_sum = &forms[2];

int form_operand_count(const Form *form) {
    return (int)strcspn(form->dtypes, ">");
}

const Layout layouts[] = {
    {SPACING_PLAIN, "A>A", "", NULL},
    {SPACING_PERMUTED, "mAn>nAm", ".transpose(0, -1)", NULL},
    {SPACING_PERMUTED, "Amn>Anm", ".transpose(-2, -1)", NULL},
    {SPACING_PERMUTED, "bchw>bhwc", ".permute(0, 3, 1, 2)", NULL},
    {SPACING_GAPPED, "An>A(n*2)", "[..., ::2]", "[..., 1::2]"},
    {SPACING_GAPPED, "An>A(n+1)", "[..., 1:]", "[..., :-1]"},
    {SPACING_PLAIN, "nA>(n+1)A", "[1:]", "[:-1]"},
    {SPACING_EXPANDED, "nA>1A", NULL, NULL},
    {SPACING_EXPANDED, "An>A1", NULL, NULL},
};

const size_t layout_count = COUNT(layouts);
