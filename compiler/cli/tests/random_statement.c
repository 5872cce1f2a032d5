#include <string.h>

#include "base/memory.h"
#include "compiler/cli/tests/random_state.h"
#include "kernels/primitive.h"

#define PICK(generator, array) ((array)[draw((generator), COUNT(array))])

static const Extent one = {{1, 1, 1}};

int draw(Generator *generator, int bound) {
    return (int)(primitive_random_bits(generator->seed, generator->draws++) % (uint64_t)bound);
}

static bool same_extent(Extent a, Extent b) {
    return memcmp(&a, &b, sizeof a) == 0;
}

static int least(Extent extent) {
    int smallest = extent.in_call[0];
    for (int call = 1; call < CALL_COUNT; call++) {
        smallest = extent.in_call[call] < smallest ? extent.in_call[call] : smallest;
    }
    return smallest;
}

/* (a * times + plus) / over, where a NULL `times` or `plus` leaves that step out. */
static Extent scaled(Extent a, const Extent *times, const Extent *plus, int over) {
    for (int call = 0; call < CALL_COUNT; call++) {
        a.in_call[call] *= times ? times->in_call[call] : 1;
        a.in_call[call] = (a.in_call[call] + (plus ? plus->in_call[call] : 0)) / over;
    }
    return a;
}

static bool is_small(Shape shape) {
    Extent count = one;
    for (int dim = 0; dim < shape.rank; dim++) {
        count = scaled(count, &shape.dims[dim], NULL, 1);
    }
    bool small = true;
    for (int call = 0; call < CALL_COUNT; call++) {
        small = small && count.in_call[call] <= MOST_ELEMENTS;
    }
    return small;
}

static Shape without(Shape shape, int dim) {
    shape.rank--;
    memmove(&shape.dims[dim], &shape.dims[dim + 1], (size_t)(shape.rank - dim) * sizeof(Extent));
    return shape;
}

static Shape with(Shape shape, int dim, Extent extent) {
    memmove(&shape.dims[dim + 1], &shape.dims[dim], (size_t)(shape.rank - dim) * sizeof(Extent));
    shape.dims[dim] = extent;
    shape.rank++;
    return shape;
}

/* Widens `shape` so that `other` broadcasts to it. */
static bool broadcast(Shape *shape, Shape other) {
    while (shape->rank < other.rank) {
        *shape = with(*shape, 0, one);
    }
    for (int i = 1; i <= other.rank; i++) {
        Extent *own = &shape->dims[shape->rank - i];
        Extent theirs = other.dims[other.rank - i];
        if (same_extent(*own, one)) {
            *own = theirs;
        } else if (!same_extent(theirs, one) && !same_extent(theirs, *own)) {
            return false;
        }
    }
    return is_small(*shape);
}

static bool fits_into(Shape small, Shape large) {
    Shape joined = large;
    return broadcast(&joined, small) && joined.rank == large.rank &&
           memcmp(joined.dims, large.dims, (size_t)large.rank * sizeof(Extent)) == 0;
}

Variable *add_variable(Generator *generator, Shape shape) {
    Variable *variable = &generator->variables[generator->count];
    *variable = (Variable){.name = generator->count, .shape = shape, .memory = generator->count};
    generator->count++;
    return variable;
}

/* Mostly a recent one, so that programs are deep. */
static Variable *any_variable(Generator *generator) {
    int reach = draw(generator, 3) && generator->count > 3 ? 3 : generator->count;
    return &generator->variables[generator->count - 1 - draw(generator, reach)];
}

static Variable *partner(Generator *generator, Variable *first, Shape *joined) {
    for (int attempt = 0; attempt < 8; attempt++) {
        Variable *other = &generator->variables[draw(generator, generator->count)];
        *joined = first->shape;
        if (broadcast(joined, other->shape)) {
            return other;
        }
    }
    *joined = first->shape;
    return first;
}

static void save(Generator *generator, const Variable *variable) {
    generator->variables[variable->memory].saved = generator->has_gradients;
}

/* Writes a line, with $a and $b for the variables, $d for the dimension, $: for the slices that
 * come before it, and $r for the newest variable. */
static void line(Generator *generator, const char *pattern, const Variable *a, const Variable *b,
                 int dim) {
    Text *body = &generator->body;
    text_append(body, "    ");
    for (const char *at = pattern; *at; at++) {
        if (*at != '$') {
            text_append_char(body, *at);
        } else if (*++at == 'd') {
            text_format(body, "%d", dim);
        } else if (*at == ':') {
            text_format(body, "%.*s", 3 * dim, ":, :, :, :, :, ");
        } else {
            text_format(body, "v%d",
                        *at == 'r' ? generator->count - 1 : (*at == 'a' ? a : b)->name);
        }
    }
    text_append(body, "\n");
}

typedef struct {
    const char *pattern;
    bool saves;
} Form;

static Variable *assign(Generator *generator, Form form, Shape shape, const Variable *a,
                        const Variable *b, int dim) {
    Variable *result = add_variable(generator, shape);
    line(generator, arena_format(&generator->arena, "$r = %s", form.pattern), a, b, dim);
    generator->variables[a->name].used = true;
    generator->variables[(b ? b : a)->name].used = true;
    if (form.saves) {
        save(generator, a);
        save(generator, b ? b : a);
        save(generator, result);
    }
    return result;
}

static void view(Generator *generator, const char *pattern, Shape shape, const Variable *a,
                 int dim) {
    Variable *result = assign(generator, (Form){pattern, false}, shape, a, NULL, dim);
    result->memory = a->memory;
    result->readonly = a->readonly;
}

static void unary(Generator *generator, Variable *a, int dim) {
    static const Form forms[] = {
        {"$a.sin()", true},
        {"torch.tanh($a)", true},
        {"torch.sigmoid($a)", true},
        {"F.gelu($a)", true},
        {"F.silu($a)", true},
        {"F.relu($a - 0.137)", true},
        {"F.softplus($a)", true},
        {"($a * $a + 1.0).rsqrt()", true},
        {"$a.clamp(-0.713, 0.917)", true},
        {"(-$a.square()).exp()", true},
        {"$a.masked_fill($a > 0.319, -0.41)", true},
        {"($a * 1.7 + 0.113).floor().cos()", true},
        {"$a + ($a * 3.1 + 0.217).long() % 3", true},
        {"$a * scale", false},
        {"$a - $a.numel() % 5 * 0.25", false},
        {"-$a", false},
        {"$a.clone()", false},
        {"$a.clone()", false},
        {"$a + 0.5", false},
        {"torch.zeros_like($a)", false},
    };
    assign(generator, PICK(generator, forms), a->shape, a, NULL, dim);
}

static void binary(Generator *generator, Variable *a, int dim) {
    static const Form forms[] = {
        {"$a + $b", false},
        {"$a - $b * 0.7", false},
        {"$a * $b.tanh()", true},
        {"$a.cos() * $b", true},
        {"$a / ($b * $b + 1.5)", true},
        {"torch.maximum($a, $b * 0.83 + 0.171)", true},
        {"torch.where($a > 0.137, $a, $b)", false},
        {"torch.lerp($a, $b, scale)", true},
    };
    Shape shape;
    Variable *b = partner(generator, a, &shape);
    assign(generator, PICK(generator, forms), shape, a, b, dim);
}

static void along_dim(Generator *generator, Variable *a, int dim) {
    static const Form forms[] = {
        {"$a.softmax($d)", true},
        {"$a.log_softmax($d)", true},
        {"$a - $a.mean($d, keepdim=True)", false},
        {"F.layer_norm($a, $a.shape[-1:], eps=0.1)", true},
        {"$a.cumsum($d) * 0.5", false},
        {"$a * (torch.arange($a.shape[-1]) % 3)", true},
    };
    assign(generator, PICK(generator, forms), a->shape, a, NULL, dim);
}

static void reduce(Generator *generator, Variable *a, int dim) {
    static const Form forms[] = {
        {"$a.sum($d%s) * 0.3", false},
        {"$a.mean($d%s)", false},
        {"$a.amax($d%s)", true},
        {"$a.logsumexp($d%s)", true},
        {"$a.var($d, correction=0%s)", true},
        {"$a.cos().prod($d%s)", true},
    };
    if (draw(generator, 8) == 0) {
        assign(generator, (Form){"$a.mean()", false}, (Shape){0}, a, NULL, 0);
        return;
    }
    Form form = PICK(generator, forms);
    bool keeps = draw(generator, 2);
    const char *hole = strstr(form.pattern, "%s");
    form.pattern = arena_format(&generator->arena, "%.*s%s%s", (int)(hole - form.pattern),
                                form.pattern, keeps ? ", keepdim=True" : "", hole + 2);
    Shape shape = without(a->shape, dim);
    assign(generator, form, keeps ? with(shape, dim, one) : shape, a, NULL, dim);
}

static void rearrange(Generator *generator, Variable *a, int dim) {
    Shape shape = a->shape;
    Extent extent = shape.dims[dim];
    int choice = draw(generator, 5);
    if (choice <= 1) {
        shape.dims[dim] = shape.dims[shape.rank - 1];
        shape.dims[shape.rank - 1] = extent;
        view(generator, "$a.transpose($d, -1)", shape, a, dim);
    } else if (choice == 2 && dim + 1 < shape.rank) {
        shape.dims[dim + 1] = scaled(extent, &shape.dims[dim + 1], NULL, 1);
        view(generator, "$a.flatten($d, $d + 1)", without(shape, dim), a, dim);
    } else if (choice == 3 && shape.rank < MOST_DIMS) {
        view(generator, "$a.unsqueeze($d)", with(shape, dim, one), a, dim);
    } else if (choice == 4 && shape.rank >= 2) {
        shape.dims[0] = a->shape.dims[shape.rank - 1];
        shape.dims[shape.rank - 1] = a->shape.dims[0];
        view(generator, "$a.reshape([$a.shape[-1]] + list($a.shape[1:-1]) + [-1])", shape, a, dim);
    }
}

static void expand(Generator *generator, Variable *a, int dim) {
    Shape shape;
    Variable *b = partner(generator, a, &shape);
    if (fits_into(a->shape, b->shape)) {
        Variable *result = assign(generator, (Form){"$a.expand_as($b)", false}, shape, a, b, dim);
        result->memory = a->memory;
        result->readonly = true;
        if (draw(generator, 2)) {
            assign(generator, (Form){"($b * 0.5).sum_to_size($a.shape)", false}, a->shape, a, b, 0);
        }
    }
}

static void slice(Generator *generator, Variable *a, int dim) {
    static const Extent minus_one = {{-1, -1, -1}};
    Shape shape = a->shape;
    Extent *extent = &shape.dims[dim];
    int choice = least(*extent) < 2 ? 0 : draw(generator, 5);
    if (choice == 0) {
        view(generator, draw(generator, 2) ? "$a[$:0]" : "$a[$:-1]", without(shape, dim), a, dim);
    } else if (choice <= 2) {
        *extent = scaled(*extent, NULL, &minus_one, 1);
        view(generator, choice == 1 ? "$a[$:1:]" : "$a[$::-1]", shape, a, dim);
    } else if (choice == 3) {
        *extent = scaled(*extent, NULL, NULL, 2);
        view(generator, "$a[$:1::2]", shape, a, dim);
    } else {
        Extent whole = *extent;
        *extent = scaled(whole, NULL, &one, 2);
        view(generator, "$a.chunk(2, $d)[0]", shape, a, dim);
        *extent = scaled(whole, NULL, NULL, 2);
        view(generator, "$a.chunk(2, $d)[1]", shape, a, dim);
        generator->variables[generator->count - 1].readonly = true;
        generator->variables[generator->count - 2].readonly = true;
    }
}

static void join(Generator *generator, Variable *a, int dim) {
    for (int i = generator->count; i-- > 0;) {
        Variable *b = &generator->variables[i];
        Shape joined = a->shape;
        Shape rest = b->shape;
        if (rest.rank != joined.rank || (b == a && draw(generator, 2))) {
            continue;
        }
        joined.dims[dim] = scaled(joined.dims[dim], NULL, &rest.dims[dim], 1);
        rest.dims[dim] = a->shape.dims[dim];
        if (fits_into(rest, a->shape) && fits_into(a->shape, rest) && is_small(joined)) {
            assign(generator, (Form){"torch.cat([$a, $b * 0.5], $d)", false}, joined, a, b, dim);
            return;
        }
    }
}

static void multiply(Generator *generator, Variable *a, int dim) {
    Variable *b = any_variable(generator);
    Shape shape = a->shape;
    if (b->shape.rank != 2 || !same_extent(b->shape.dims[1], shape.dims[shape.rank - 1])) {
        return;
    }
    shape.dims[shape.rank - 1] = b->shape.dims[0];
    if (is_small(shape)) {
        assign(generator, (Form){"($a @ $b.t()).tanh()", true}, shape, a, b, dim);
    }
}

static void overwrite(Generator *generator, Variable *a, int dim) {
    static const char *const alone[] = {"$a.mul_(0.5)", "$a.neg_()", "$a.add_(scale)"};
    static const char *const sliced[] = {"$a[$:0] = 0.25", "$a[$:::2] *= -1.5",
                                         "$a[$:1:] = $a[$::-1].clone()", "$a[$:-1] += $a[$:0] * 1"};
    static const char *const paired[] = {"$a.add_($b * 0.5)", "$a.copy_($b + 0.25)",
                                         "$a.sub_($b.clone(), alpha=0.3)"};
    Shape shape;
    Variable *b = partner(generator, a, &shape);
    if (a->readonly || generator->variables[a->memory].saved) {
        return;
    }
    if (fits_into(b->shape, a->shape) && draw(generator, 2)) {
        line(generator, PICK(generator, paired), a, b, dim);
    } else if (a->shape.rank && draw(generator, 2)) {
        line(generator, PICK(generator, sliced), a, NULL, dim);
    } else if (draw(generator, 4)) {
        line(generator, PICK(generator, alone), a, NULL, dim);
    } else {
        generator->is_smooth = false;
        line(generator,
             draw(generator, 2) ? "with torch.no_grad():\n        $a.mul_(1.25)"
                                : "$a.detach().add_(0.75)",
             a, NULL, dim);
    }
}

static void interrupt(Generator *generator, Variable *a, int dim) {
    int choice = draw(generator, 4);
    if (choice == 0) {
        line(generator, "torch._dynamo.graph_break()", a, NULL, dim);
    } else if (choice == 1) {
        add_variable(generator, a->shape);
        line(generator, "if $a.mean() > 0.0713:\n        $r = $a + 1\n    else:\n        $r = -$a",
             a, NULL, dim);
    } else if (choice == 2) {
        assign(generator, (Form){"$a * 0.5 if $a.numel() > 11 else $a - 1", false}, a->shape, a,
               NULL, dim);
    } else {
        generator->is_smooth = false;
        view(generator, "$a.detach()", a->shape, a, dim);
    }
}

void random_statement(Generator *generator) {
    static const struct {
        void (*write)(Generator *generator, Variable *a, int dim);
        bool needs_dim;
        int weight;
    } kinds[] = {
        {unary, false, 5},    {binary, false, 7},    {along_dim, true, 2},  {reduce, true, 4},
        {rearrange, true, 5}, {expand, false, 1},    {slice, true, 3},      {join, true, 2},
        {multiply, true, 3},  {overwrite, false, 7}, {interrupt, false, 1},
    };
    int total = 0;
    for (size_t i = 0; i < COUNT(kinds); i++) {
        total += kinds[i].weight;
    }
    size_t kind = 0;
    for (int left = draw(generator, total); left >= kinds[kind].weight; kind++) {
        left -= kinds[kind].weight;
    }
    Variable *a = any_variable(generator);
    if (a->shape.rank || !kinds[kind].needs_dim) {
        kinds[kind].write(generator, a, a->shape.rank ? draw(generator, a->shape.rank) : 0);
    }
}
