/* Calls: choosing an overload, and what is the same for every function, such as its in-place form,
 * its name in the graph, and whose memory its result has. */
#include "compiler/functions/catalog.h"
#include "compiler/functions/in_place.h"
#include "compiler/functions/values.h"
#include "compiler/ops/alias.h"
#include "compiler/ops/emit.h"
#include "compiler/ops/view.h"
#include "diagnostics/log.h"

static bool explain_mismatch(const Function *function, const Arguments *arguments, Error *error) {
    Text text = {0};
    Argument bound[MAX_PARAMETERS];
    if (function->syntax && arguments->count == 2) {
        text_format(&text, "unsupported operand type(s) for %s: '%s' and '%s'",
                    function->syntax->symbol, argument_type_name(arguments->values[0]),
                    argument_type_name(arguments->values[1]));
    } else if (function->overload_count == 1) {
        text_format(&text, "%s() ", function->name);
        signature_match(function->overloads[0], arguments, bound, &text);
    } else {
        text_format(&text, "%s() received an invalid combination of arguments", function->name);
        for (int i = 0; i < function->overload_count; i++) {
            text_format(&text, "; (%s) ", function->overloads[i]->definition->signature);
            signature_match(function->overloads[i], arguments, bound, &text);
        }
    }
    error_raise(error, "TypeError", "%s", text_string(&text));
    text_free(&text);
    return false;
}

static const Signature *choose_overload(const Function *function, const Arguments *arguments,
                                        Argument *bound) {
    for (int i = 0; i < function->overload_count; i++) {
        if (signature_match(function->overloads[i], arguments, bound, NULL)) {
            return function->overloads[i];
        }
    }
    return NULL;
}

static void begin_operation(Builder *builder, const Definition *definition) {
    const char *name = definition_operation(definition);
    builder_begin_operation(builder, name);
    builder->origin.tape_only = definition->forms & TAPE_ONLY;

    Context *context = builder->context;
    if (context->log && log_has_sink(context->log)) {
        map_put_string(&context->used_operations, name, (void *)name);
    }
}

static bool holds_storage(const Argument *arguments, size_t count, const Storage *storage) {
    for (const Argument *argument = arguments; argument < arguments + count; argument++) {
        if (argument->kind == ARGUMENT_TENSOR
                ? argument->tensor->storage == storage
                : argument_is_sequence(*argument) &&
                      holds_storage(argument->items, argument->count, storage)) {
            return true;
        }
    }
    return false;
}

/* A result either shares an argument's memory, where the function says it may, or has its own. */
static Tensor *settle_ownership(Request *request, Tensor *result) {
    if (request->builder->failed) {
        return result;
    }
    bool shares = holds_storage(request->arguments, MAX_PARAMETERS, result->storage);
    if (shares && request->definition->forms & ALIASES) {
        return result;
    }
    if (shares || layout_repeats(&result->layout)) {
        return copy_like(request->builder, result, &result->layout);
    }
    alias_forget_parent(result);
    return result;
}

static Argument compute(Request *request) {
    const Definition *definition = request->definition;
    if (definition->tensor) {
        return argument_tensor(settle_ownership(request, definition->tensor(request)));
    }
    Argument result = definition->value(request);
    if (result.kind != ARGUMENT_VALUES_INDICES) {
        return result;
    }
    Tensor *values = settle_ownership(request, result.items[0].tensor);
    return values_and_indices(request, values, settle_ownership(request, result.items[1].tensor));
}

static bool are_all_numbers(const Arguments *arguments) {
    for (size_t i = 0; i < arguments->count; i++) {
        if (!argument_is_number(arguments->values[i])) {
            return false;
        }
    }
    return true;
}

/* An operator on the results of item() has Python's types: float64, and bools that add as ints. */
static Argument compute_on_numbers(Request *request, const Operator *syntax, size_t count) {
    Builder *builder = request->builder;
    ScalarKind kind = SCALAR_INT;
    if (string_equal(syntax->symbol, "/")) {
        kind = SCALAR_FLOAT;
    } else if (syntax->reflects && string_starts_with(syntax->function, "bitwise")) {
        kind = SCALAR_BOOL;
    }
    for (size_t i = 0; i < count; i++) {
        ScalarKind own = number_kind(request->arguments[i]);
        kind = own > kind ? own : kind;
    }
    for (size_t i = 0; i < count; i++) {
        if (request->arguments[i].kind == ARGUMENT_TENSOR) {
            Tensor *plain = view_detach(builder, tensor_at(request, (int)i));
            request->arguments[i].tensor = emit_cast(builder, plain, python_dtype(kind));
        }
    }
    Argument result = compute(request);
    result.tensor->is_number = !builder->failed;
    return result;
}

/* Python's answer when a tensor is compared with something that it cannot be compared with. */
static bool compare_identities(const Function *function, Argument *result) {
    const char *symbol = function->syntax ? function->syntax->symbol : "";
    *result = argument_scalar(scalar_bool(string_equal(symbol, "!=")));
    return string_equal(symbol, "==") || string_equal(symbol, "!=");
}

bool function_call(Builder *builder, const Function *function, const Arguments *arguments,
                   Arena *arena, Argument *result, Error *error) {
    Argument swapped[2];
    Arguments ordered = *arguments;
    if (function->reflected && arguments->count == 2) {
        swapped[0] = arguments->values[1];
        swapped[1] = arguments->values[0];
        ordered.values = swapped;
    }

    Request request = {.builder = builder, .arena = arena};
    const Signature *signature = choose_overload(function, &ordered, request.arguments);
    if (!signature) {
        return compare_identities(function, result) || explain_mismatch(function, &ordered, error);
    }
    request.definition = signature->definition;
    begin_operation(builder, request.definition);
    signature_convert(signature, &request);
    if (builder->failed) {
        return builder_take_error(builder, error);
    }

    bool in_place = function->in_place ||
                    (signature->inplace_index && flag_at(&request, signature->inplace_index));
    if (function->syntax && are_all_numbers(&ordered)) {
        *result = compute_on_numbers(&request, function->syntax, ordered.count);
    } else if (in_place && !argument_is_number(request.arguments[0])) {
        *result = argument_tensor(compute_in_place(&request));
    } else {
        *result = compute(&request);
    }
    return builder_take_error(builder, error);
}
