#include "compiler/cli/tests/random_program.h"

#include "compiler/cli/tests/random_state.h"

enum {
    NAMED_SIZES = 3,
};

static const char checks[] =
    "def same(got, want):\n"
    "    assert (got is None) == (want is None), 'only one has a gradient'\n"
    "    if want is not None:\n"
    "        torch.testing.assert_close(got, want, rtol=TOLERANCE, atol=TOLERANCE)\n"
    "\n"
    "def steps(t):\n"
    "    return [t.stride(d) for d in range(t.dim()) if t.size(d) > 1]\n"
    "\n"
    "def loss(outputs):\n"
    "    terms = [t.sum() if i == 1 else (t * torch.arange(t.numel()).cos().view(t.shape)).sum()\n"
    "             for i, t in enumerate(outputs) if i != IGNORED]\n"
    "    return sum(terms)\n"
    "\n"
    "def gradients(outputs, tensors):\n"
    "    leaves = [tensors[i] for i in LEAVES]\n"
    "    total = loss(outputs)\n"
    "    if not total.requires_grad:\n"
    "        return [None for leaf in leaves]\n"
    "    return torch.autograd.grad(total, leaves, allow_unused=True)\n"
    "\n"
    "def slope(sizes, scale, index):\n"
    "    ends = []\n"
    "    for step in [1e-7, -1e-7]:\n"
    "        tensors = [t.detach() for t in make(*sizes)]\n"
    "        direction = torch.randn(tensors[index].shape, dtype=torch.float64)\n"
    "        tensors[index].add_(direction * step)\n"
    "        ends.append(loss(f(*tensors, scale)))\n"
    "    return (ends[0] - ends[1]) / 2e-7, direction\n"
    "\n"
    "def check(sizes, scale):\n"
    "    mine = make(*sizes)\n"
    "    theirs = make(*sizes)\n"
    "    got = compiled(*mine, scale)\n"
    "    want = f(*theirs, scale)\n"
    "    for a, b in zip(got + mine, want + theirs):\n"
    "        same(a, b)\n"
    "        assert a.requires_grad == b.requires_grad, 'requires_grad differs'\n"
    "        assert steps(a) == steps(b), f'strides {a.stride()}, not {b.stride()}'\n"
    "    for index, a, b in zip(LEAVES, gradients(got, mine), gradients(want, theirs)):\n"
    "        same(a, b)\n"
    "        if SMOOTH and a is not None:\n"
    "            numeric, direction = slope(sizes, scale, index)\n"
    "            torch.testing.assert_close((a * direction).sum(), numeric, rtol=1e-4, atol=1e-4)\n"
    "    for i, t in enumerate(got + want):\n"
    "        if 0 not in steps(t):\n"
    "            t.detach().add_(1 + i % len(got))\n"
    "    for a, b in zip(got + mine, want + theirs):\n"
    "        same(a.detach(), b.detach())\n"
    "\n";

typedef struct {
    Generator generator;
    Extent sizes[NAMED_SIZES];
    int input_count;
    bool is_double;
    bool on_cuda;
    Text make;
    Text leaves;
} Script;

static void choose_sizes(Script *script) {
    static const int extents[] = {2, 2, 3, 3, 4, 4, 5, 6, 7, 8, 9, 17, 1};
    for (int i = 0; i < NAMED_SIZES; i++) {
        bool varies = draw(&script->generator, 2);
        for (int call = 0; call < CALL_COUNT; call++) {
            int extent = extents[draw(&script->generator, sizeof extents / sizeof *extents)];
            script->sizes[i].in_call[call] = varies || !call ? extent : script->sizes[i].in_call[0];
        }
    }
}

static void add_input(Script *script) {
    Generator *generator = &script->generator;
    static const char *const shapes[] = {"ab", "ab", "abc", "b", "c", "a1", "bb", "cb", "bc", ""};
    const char *letters = shapes[draw(generator, generator->count ? 10 : 3)];
    bool transposed = letters[0] && draw(generator, 4) == 0;
    Shape shape = {0};
    text_append(&script->make, "        torch.randn([");
    for (; letters[shape.rank]; shape.rank++) {
        char letter = letters[shape.rank];
        shape.dims[shape.rank] = letter == '1' ? (Extent){{1, 1, 1}} : script->sizes[letter - 'a'];
        text_format(&script->make, "%s%c", shape.rank ? ", " : "", letter);
    }
    text_format(&script->make, "], dtype=torch.%s)", script->is_double ? "float64" : "float32");
    if (transposed) {
        text_append(&script->make, ".transpose(0, -1).contiguous().transpose(0, -1)");
    } else if (draw(generator, 6) == 0) {
        text_append(&script->make, "[..., None].mul(torch.ones(2))[..., 1]");
    }
    Variable *input = add_variable(generator, shape);
    if (generator->has_gradients && (input->name == 0 || draw(generator, 3))) {
        input->saved = true;
        text_append(&script->make, ".detach().requires_grad_()");
        text_format(&script->leaves, "%s%d", script->leaves.length ? ", " : "", input->name);
    }
    text_append(&script->make, ",\n");
}

/* Returns how many outputs the function has. */
static int write_function(Script *script, Text *out) {
    Generator *generator = &script->generator;
    for (int left = 3 + draw(generator, 22); left > 0; left--) {
        random_statement(generator);
    }
    text_append(out, "def f(");
    for (int i = 0; i < script->input_count; i++) {
        text_format(out, "v%d, ", i);
    }
    text_format(out, "scale):\n%s    return [v%d", text_string(&generator->body),
                generator->count - 1);
    int count = 1;
    for (int i = 0; i < generator->count; i++) {
        /* Mostly what would otherwise be dead. */
        bool is_loose_end = !generator->variables[i].used && i < generator->count - 1;
        if (draw(generator, 12) < (is_loose_end ? 9 : 1)) {
            text_format(out, ", v%d", i);
            count++;
        }
    }
    text_append(out, "]\n\n");
    return count;
}

static void write_calls(Script *script, int output_count, Text *out) {
    Generator *generator = &script->generator;
    text_format(out, "TOLERANCE = %s\nSMOOTH = %s\nLEAVES = [%s]\nIGNORED = %d\n",
                script->is_double ? "1e-9" : "1e-3",
                script->is_double && generator->is_smooth ? "True" : "False",
                text_string(&script->leaves), 1 + draw(generator, output_count + 1));
    bool dynamic = draw(generator, 3) == 0;
    text_format(out, "compiled = torch.compile(f%s%s)\nfor _ in range(%d):\n",
                dynamic ? ", dynamic=True" : "", script->on_cuda ? ", mode='reduce-overhead'" : "",
                script->on_cuda ? 3 : 1);
    int call_count = dynamic ? CALL_COUNT : 1 + draw(generator, CALL_COUNT);
    for (int call = 0; call < call_count; call++) {
        text_format(out, "    check([%d, %d, %d], 0.%d)\n", script->sizes[0].in_call[call],
                    script->sizes[1].in_call[call], script->sizes[2].in_call[call],
                    3 + draw(generator, 2));
    }
}

void random_program(uint64_t seed, bool on_cuda, Text *out) {
    Script script = {.generator = {.seed = seed * 0x100000001b3U, .is_smooth = true},
                     .on_cuda = on_cuda};
    Generator *generator = &script.generator;
    generator->has_gradients = draw(generator, 5) < 3;
    script.is_double = draw(generator, 4) > 0;
    script.input_count = 1 + draw(generator, 4);
    choose_sizes(&script);
    for (int i = 0; i < script.input_count; i++) {
        add_input(&script);
    }
    text_append(out, "import torch\nimport torch.nn.functional as F\n\n");
    text_append(out, on_cuda ? "torch.set_default_device('cuda')\n\n" : "");
    int output_count = write_function(&script, out);
    text_format(out, "def make(a, b, c):\n    torch.manual_seed(%d)\n    return [\n%s    ]\n\n%s",
                draw(generator, 1000), text_string(&script.make), checks);
    write_calls(&script, output_count, out);

    arena_release(&generator->arena);
    text_free(&generator->body);
    text_free(&script.make);
    text_free(&script.leaves);
}
