#include "compiler/ops/formula.h"

#include <assert.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "compiler/ops/emit.h"

enum {
    MAX_VARIABLES = 12,
    MAX_ARGUMENTS = 3,
};

typedef struct {
    const char *start;
    size_t length;
} Word;

/* A tensor, or a number that has not met one yet. */
typedef struct {
    Tensor *tensor;
    double number;
} FormulaValue;

typedef struct {
    Builder *builder;
    Derivation *derivation; /* set if operands must be read as saved tensors */
    DimSet dims;
    const char *next;

    int operand_count; /* the first variables are the operands */
    int variable_count;
    Word names[MAX_VARIABLES];
    FormulaValue values[MAX_VARIABLES];
} Evaluator;

static const struct {
    const char *name;
    double value;
} constants[] = {
    {"inf", INFINITY},
    {"ln2", M_LN2},
    {"two_pi", 2 * M_PI},
    {"sqrt_half", M_SQRT1_2},
    {"two_over_sqrt_pi", M_2_SQRTPI},
    {"sqrt_two_over_pi", M_SQRT1_2 *M_2_SQRTPI},
    {"one_over_sqrt_two_pi", M_SQRT1_2 *M_2_SQRTPI / 2},
};

static const struct {
    const char *name;
    Reduction reduction;
} reductions[] = {
    {"sum", REDUCTION_SUM},  {"mean", REDUCTION_SUM}, {"prod", REDUCTION_PROD},
    {"amax", REDUCTION_MAX}, {"amin", REDUCTION_MIN},
};

/* A spelling comes before those that it starts with. */
static const struct {
    char spelling[3];
    int precedence;
    Primitive primitive;
    bool swapped;
} infixes[] = {
    {"*", 5, PRIMITIVE_MUL, false}, {"/", 5, PRIMITIVE_DIV, false}, {"+", 4, PRIMITIVE_ADD, false},
    {"-", 4, PRIMITIVE_SUB, false}, {"==", 3, PRIMITIVE_EQ, false}, {"!=", 3, PRIMITIVE_NE, false},
    {"<=", 3, PRIMITIVE_LE, false}, {"<", 3, PRIMITIVE_LT, false},  {">=", 3, PRIMITIVE_LE, true},
    {">", 3, PRIMITIVE_LT, true},   {"&", 2, PRIMITIVE_AND, false}, {"|", 1, PRIMITIVE_OR, false},
};

/* ---- Reading ---- */

static char peek(Evaluator *evaluator) {
    while (*evaluator->next == ' ') {
        evaluator->next++;
    }
    return *evaluator->next;
}

static bool accept(Evaluator *evaluator, const char *spelling) {
    if (peek(evaluator) != spelling[0] || (spelling[1] && evaluator->next[1] != spelling[1])) {
        return false;
    }
    evaluator->next += spelling[1] ? 2 : 1;
    return true;
}

static void expect(Evaluator *evaluator, const char *spelling) {
    bool found = accept(evaluator, spelling);
    assert(found && "malformed formula");
    (void)found;
}

static bool is_digit(char character) {
    return character >= '0' && character <= '9';
}

static Word read_word(Evaluator *evaluator) {
    peek(evaluator);
    const char *start = evaluator->next;
    const char *end = start;
    while ((*end >= 'a' && *end <= 'z') || *end == '_' || is_digit(*end)) {
        end++;
    }
    evaluator->next = end;
    return (Word){start, (size_t)(end - start)};
}

static bool word_is(Word word, const char *name) {
    return word.start[0] == name[0] && strncmp(word.start, name, word.length) == 0 &&
           name[word.length] == '\0';
}

/* One division of two exact integers, so a short decimal is correctly rounded in any locale. */
static double read_number(Evaluator *evaluator) {
    double digits = 0;
    double scale = 1;
    bool in_fraction = false;
    for (; is_digit(*evaluator->next) || *evaluator->next == '.'; evaluator->next++) {
        if (*evaluator->next == '.') {
            in_fraction = true;
        } else {
            digits = digits * 10 + (*evaluator->next - '0');
            scale *= in_fraction ? 10 : 1;
        }
    }
    return digits / scale;
}

/* ---- Building ---- */

static void bind(Evaluator *evaluator, Word name, FormulaValue value) {
    assert(evaluator->variable_count < MAX_VARIABLES);
    evaluator->names[evaluator->variable_count] = name;
    evaluator->values[evaluator->variable_count++] = value;
}

static DType working_dtype(const Evaluator *evaluator) {
    return dtype_widened(evaluator->values[0].tensor->layout.dtype);
}

static FormulaValue apply(Evaluator *evaluator, Primitive primitive, const FormulaValue *terms) {
    Builder *builder = evaluator->builder;
    int count = primitive_info[primitive].operand_count;
    Tensor *operands[MAX_ARGUMENTS] = {0};
    const Layout *shape = NULL;
    DType dtype = working_dtype(evaluator);
    for (int i = 0; i < count; i++) {
        if (terms[i].tensor) {
            operands[i] = emit_widen(builder, terms[i].tensor);
            shape = shape ? shape : &operands[i]->layout;
            dtype = primitive == PRIMITIVE_WHERE && i == 0 ? dtype : operands[i]->layout.dtype;
        }
    }

    assert(shape && "an operation on numbers alone");
    for (int i = 0; i < count; i++) {
        if (!operands[i]) {
            operands[i] = build_constant(builder, scalar_float(terms[i].number), dtype, shape);
        }
    }
    return (FormulaValue){.tensor = emit_primitive(builder, primitive, operands)};
}

static FormulaValue call_function(Evaluator *evaluator, Word name, const FormulaValue *arguments) {
    Builder *builder = evaluator->builder;
    for (size_t i = 0; i < COUNT(reductions); i++) {
        if (word_is(name, reductions[i].name)) {
            Tensor *operand = emit_widen(builder, arguments[0].tensor);
            Tensor *total = emit_reduce(builder, reductions[i].reduction, operand, evaluator->dims);
            if (word_is(name, "mean")) {
                Size count = reduced_count(&operand->layout, evaluator->dims);
                total = emit_with_scalar(builder, PRIMITIVE_DIV, total, scalar_from_size(count));
            }
            return (FormulaValue){.tensor = total};
        }
    }
    int primitive = 0;
    while (!word_is(name, primitive_info[primitive].name)) {
        primitive++;
        assert(primitive < PRIMITIVE_COUNT && "unknown function in a formula");
    }
    return apply(evaluator, primitive, arguments);
}

static FormulaValue look_up(Evaluator *evaluator, Word name) {
    Derivation *derivation = evaluator->derivation;
    for (int i = evaluator->variable_count - 1; i >= 0; i--) {
        Word known = evaluator->names[i];
        if (known.length == name.length && memcmp(known.start, name.start, name.length) == 0) {
            bool saved = derivation && i < evaluator->operand_count;
            return saved ? (FormulaValue){.tensor = saved_input(derivation, i)}
                         : evaluator->values[i];
        }
    }
    if (derivation && word_is(name, "grad")) {
        return (FormulaValue){.tensor = derivation->gradient};
    }
    if (derivation && word_is(name, "result")) {
        return (FormulaValue){.tensor = saved_result(derivation)};
    }
    size_t i = 0;
    while (!word_is(name, constants[i].name)) {
        i++;
        assert(i < COUNT(constants) && "unknown name in a formula");
    }
    return (FormulaValue){.number = constants[i].value};
}

/* ---- The grammar ---- */

static FormulaValue evaluate_expression(Evaluator *evaluator, int least_precedence);

static FormulaValue evaluate_operand(Evaluator *evaluator) {
    if (accept(evaluator, "-")) {
        FormulaValue term = evaluate_operand(evaluator);
        return term.tensor ? apply(evaluator, PRIMITIVE_NEG, &term)
                           : (FormulaValue){.number = -term.number};
    }
    if (accept(evaluator, "~")) {
        FormulaValue term = evaluate_operand(evaluator);
        return apply(evaluator, PRIMITIVE_NOT, &term);
    }
    if (accept(evaluator, "(")) {
        FormulaValue term = evaluate_expression(evaluator, 0);
        expect(evaluator, ")");
        return term;
    }
    if (is_digit(peek(evaluator))) {
        return (FormulaValue){.number = read_number(evaluator)};
    }

    Word name = read_word(evaluator);
    if (!accept(evaluator, "(")) {
        return look_up(evaluator, name);
    }
    FormulaValue arguments[MAX_ARGUMENTS] = {0};
    int count = 0;
    do {
        arguments[count++] = evaluate_expression(evaluator, 0);
    } while (count < MAX_ARGUMENTS && accept(evaluator, ","));
    expect(evaluator, ")");
    return call_function(evaluator, name, arguments);
}

/* Returns the operator's place in `infixes`, or -1 if none that binds so tightly comes next. */
static int accept_infix(Evaluator *evaluator, int least_precedence) {
    for (int i = 0; i < (int)COUNT(infixes) && infixes[i].precedence >= least_precedence; i++) {
        if (accept(evaluator, infixes[i].spelling)) {
            return i;
        }
    }
    return -1;
}

static FormulaValue evaluate_expression(Evaluator *evaluator, int least_precedence) {
    FormulaValue left = evaluate_operand(evaluator);
    for (;;) {
        int infix = accept_infix(evaluator, least_precedence);
        if (infix < 0) {
            return left;
        }
        FormulaValue right = evaluate_expression(evaluator, infixes[infix].precedence + 1);
        bool swapped = infixes[infix].swapped;
        FormulaValue terms[MAX_ARGUMENTS] = {swapped ? right : left, swapped ? left : right};
        left = apply(evaluator, infixes[infix].primitive, terms);
    }
}

/* Any number of `name = expression;`, and then the expression that gives the value. */
static Tensor *evaluate_body(Evaluator *evaluator, const char *body, const Layout *like) {
    evaluator->variable_count = evaluator->operand_count;
    evaluator->next = body;
    while (strchr(evaluator->next, ';')) {
        Word name = read_word(evaluator);
        expect(evaluator, "=");
        bind(evaluator, name, evaluate_expression(evaluator, 0));
        expect(evaluator, ";");
    }

    FormulaValue value = evaluate_expression(evaluator, 0);
    assert(peek(evaluator) == '\0' && "malformed formula");
    if (value.tensor) {
        return value.tensor;
    }
    return build_constant(evaluator->builder, scalar_float(value.number), like->dtype, like);
}

static void bind_operands(Evaluator *evaluator, const char *names, Tensor *const *operands) {
    evaluator->next = names;
    do {
        FormulaValue operand = {.tensor = operands[evaluator->operand_count++]};
        bind(evaluator, read_word(evaluator), operand);
    } while (accept(evaluator, ","));
}

Tensor *formula_build(Builder *builder, DimSet dims, const char *text, Tensor *const *operands) {
    Evaluator evaluator = {.builder = builder, .dims = dims};
    bind_operands(&evaluator, text, operands);
    expect(&evaluator, "->");
    return evaluate_body(&evaluator, evaluator.next, &operands[0]->layout);
}

Tensor *formula_expand(Builder *builder, const Call *call) {
    const FormulaOp *definition = (const FormulaOp *)call->op;
    const Layout *first = &call->inputs[0]->layout;
    Evaluator evaluator = {.builder = builder, .dims = call->attributes->dims};
    bind_operands(&evaluator, definition->operands, call->inputs);
    return emit_cast(builder, evaluate_body(&evaluator, definition->value, first), first->dtype);
}

void formula_derive(Derivation *derivation) {
    Builder *builder = derivation->builder;
    const Call *call = &derivation->call;
    const FormulaOp *definition = (const FormulaOp *)call->op;
    Evaluator evaluator = {
        .builder = builder,
        .derivation = derivation,
        .dims = call->attributes->dims,
    };
    bind_operands(&evaluator, definition->operands, call->inputs);

    for (int i = 0; i < call->input_count; i++) {
        if (derivation->wanted[i] && definition->derivatives[i]) {
            const Layout *input = &call->inputs[i]->layout;
            Tensor *gradient = evaluate_body(&evaluator, definition->derivatives[i], input);
            gradient = emit_cast(builder, gradient, input->dtype);
            derivation->gradients[i] = emit_broadcast(builder, gradient, input);
        }
    }
}
