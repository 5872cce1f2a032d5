#include "compiler/api/building.h"

#include <string.h>

#include "base/memory.h"
#include "compiler/ops/alias.h"
#include "compiler/ops/view.h"

static Builder *builder_of(const FusecGraph *graph) {
    return tracer_builder(graph->tracer);
}

/* For what the program still needs when the graph is gone. */
static Arena *lasting_arena(const FusecGraph *graph) {
    return symbols_arena(graph->symbols);
}

static const char *keep_name(const FusecGraph *graph, const char *name) {
    return arena_string(lasting_arena(graph), name ? name : "?");
}

/* ---- Entering ---- */

typedef struct {
    FusecGraph *graph;
    Work work;
    void *arguments;
} Visit;

static bool visit_graph(void *arguments, Error *error) {
    Visit *visit = arguments;
    FusecGraph *graph = visit->graph;
    if (graph->is_spent) {
        return error_raise(
            error, ERROR_INVALID,
            "the graph has been compiled, or ran out of memory, and can only be freed");
    }
    if (graph->tenant->uses_cuda && !context_device(graph->tenant->context, DEVICE_CUDA, error)) {
        return false;
    }
    bool ok = visit->work(visit->arguments, error);
    if (graph->tracer) {
        builder_release(builder_of(graph), 0);
    }
    return ok;
}

bool graph_enter(FusecGraph *graph, Work work, void *arguments, FusecStatus usual,
                 FusecError *error) {
    Tenant *tenant = graph->tenant;
    Outcome outcome = boundary_cross(visit_graph, &(Visit){graph, work, arguments}, usual, error);
    if (tenant) {
        tenant_return_cuda(tenant, outcome);
    }
    graph->is_spent |= outcome == OUTCOME_ABANDONED;
    return outcome == OUTCOME_DONE;
}

/* ---- A graph's life ---- */

typedef struct {
    FusecContext *context;
    FusecGraph *graph;
} NewGraph;

static bool new_graph(void *arguments, Error *error) {
    (void)error;
    NewGraph *call = arguments;
    FusecGraph *graph = call->graph = NEW(FusecGraph);
    graph->tenant = NEW(Tenant);
    tenant_open(graph->tenant, call->context);
    graph->symbols = symbols_new();
    graph->tracer = tracer_new(&(Builder){.context = graph->tenant->context}, graph->symbols);
    return true;
}

FusecGraph *fusec_graph_new(FusecContext *context, FusecError *error) {
    NewGraph call = {context, NULL};
    if (boundary_cross(new_graph, &call, FUSEC_FAILED, error) != OUTCOME_DONE) {
        fusec_graph_free(call.graph);
        return NULL;
    }
    return call.graph;
}

void graph_spend(FusecGraph *graph) {
    graph->is_spent = true;
    handles_free(&graph->handles);
    ARRAY_FREE(&graph->outputs);
    map_free(&graph->output_nodes);
    map_free(&graph->unfound_sizes);
    tracer_free(graph->tracer);
    symbols_release(graph->symbols);
    graph->tracer = NULL;
    graph->symbols = NULL;
}

static bool release_graph(void *arguments, Error *error) {
    (void)error;
    FusecGraph *graph = arguments;
    if (!graph->tenant || tenant_prepare_release(graph->tenant)) {
        graph_spend(graph);
    }
    return true;
}

void fusec_graph_free(FusecGraph *graph) {
    if (!graph) {
        return;
    }
    Outcome outcome = boundary_cross(release_graph, graph, FUSEC_FAILED, NULL);
    if (graph->tenant) {
        tenant_return_cuda(graph->tenant, outcome);
        tenant_close(graph->tenant);
    }
    interface_free(&graph->interface);
    free(graph->tenant);
    free(graph);
}

/* ---- Symbols ---- */

typedef struct {
    FusecGraph *graph;
    const char *name;
    FusecValue example;
    FusecValue *symbol;
} NewSymbol;

static bool add_size(void *arguments, Error *error) {
    NewSymbol *call = arguments;
    FusecGraph *graph = call->graph;
    Size example;
    if (!import_size(&graph->handles, call->example, &example, error)) {
        return false;
    }
    DeclaredSize *size = ARENA_NEW(lasting_arena(graph), DeclaredSize);
    size->name = keep_name(graph, call->name);
    size->symbol = symbols_add_scalar(graph->symbols, size->name, scalar_int(example));
    ARRAY_PUSH(&graph->interface.sizes, size);
    map_put_pointer(&graph->unfound_sizes, size->symbol.expression, size);
    *call->symbol = export_number(&graph->handles, size->symbol);
    return true;
}

bool fusec_add_size(FusecGraph *graph, const char *name, int64_t example, FusecValue *symbol,
                    FusecError *error) {
    NewSymbol call = {graph, name, fusec_int(example), symbol};
    return graph_enter(graph, add_size, &call, FUSEC_INVALID, error);
}

static bool add_number(void *arguments, Error *error) {
    NewSymbol *call = arguments;
    FusecGraph *graph = call->graph;
    FusecValue example = call->example;
    if (example.kind != FUSEC_KIND_INT && example.kind != FUSEC_KIND_FLOAT) {
        return error_raise(error, ERROR_INVALID, "the example must be an int or a float");
    }
    DeclaredNumber number = {.name = keep_name(graph, call->name)};
    number.symbol = symbols_add_scalar(graph->symbols, number.name,
                                       example.kind == FUSEC_KIND_INT ? scalar_int(example.integer)
                                                                      : scalar_float(example.real));
    ARRAY_PUSH(&graph->interface.numbers, number);
    *call->symbol = export_number(&graph->handles, number.symbol);
    return true;
}

bool fusec_add_number(FusecGraph *graph, const char *name, FusecValue example, FusecValue *symbol,
                      FusecError *error) {
    NewSymbol call = {graph, name, example, symbol};
    return graph_enter(graph, add_number, &call, FUSEC_INVALID, error);
}

typedef struct {
    FusecGraph *graph;
    FusecValue left;
    const char *operator_name;
    FusecValue right;
    FusecValue *result;
} Computation;

static bool compute(void *arguments, Error *error) {
    static const struct {
        const char *name;
        Arithmetic arithmetic;
        bool divides;
    } known[] = {
        {"+", ARITHMETIC_ADD, false},       {"-", ARITHMETIC_SUB, false},
        {"*", ARITHMETIC_MUL, false},       {"/", ARITHMETIC_DIV, true},
        {"//", ARITHMETIC_FLOOR_DIV, true}, {"%", ARITHMETIC_MOD, true},
        {"min", ARITHMETIC_MIN, false},     {"max", ARITHMETIC_MAX, false},
    };
    Computation *call = arguments;
    Handles *handles = &call->graph->handles;
    size_t i = 0;
    while (i < COUNT(known) && !string_equal(known[i].name, call->operator_name)) {
        i++;
    }
    if (i == COUNT(known)) {
        return error_raise(error, ERROR_INVALID, "'%s' is not an operator", call->operator_name);
    }
    Scalar left;
    Scalar right;
    if (!import_number(handles, call->left, &left, error) ||
        !import_number(handles, call->right, &right, error)) {
        return false;
    }
    if (known[i].divides && scalar_holds(right, RELATION_EQ, scalar_int(0))) {
        return error_raise(error, "ZeroDivisionError", "division by zero");
    }
    if (scalar_overflows(known[i].arithmetic, left, right)) {
        return error_raise(error, "OverflowError", "the result does not fit in 64 bits");
    }
    *call->result = export_number(handles, scalar_compute(known[i].arithmetic, left, right));
    return true;
}

bool fusec_compute(FusecGraph *graph, FusecValue left, const char *operator_name, FusecValue right,
                   FusecValue *result, FusecError *error) {
    Computation call = {graph, left, operator_name, right, result};
    return graph_enter(graph, compute, &call, FUSEC_INVALID, error);
}

/* ---- Inputs ---- */

typedef struct {
    FusecGraph *graph;
    const char *name;
    const FusecType *type;
    FusecValue *tensor;
} NewInput;

static void find_sizes(FusecGraph *graph, const FusecValue *values, int rank, bool are_strides) {
    for (int dim = 0; dim < rank; dim++) {
        const Expression *symbol = handle_symbol(values[dim]);
        DeclaredSize *size = symbol ? map_get_pointer(&graph->unfound_sizes, symbol) : NULL;
        if (size) {
            *size = (DeclaredSize){size->name, size->symbol, true, graph->interface.inputs.count,
                                   dim,        are_strides};
            map_put_pointer(&graph->unfound_sizes, symbol, NULL);
        }
    }
}

/* The tracer asks of a real tensor how it lies and what it overlaps. This one has the examples'
 * layout, and memory to itself. Each run checks that a written input does too. */
static Tensor *make_example(Builder *builder, const Layout *layout) {
    Layout example = *layout;
    for (int dim = 0; dim < layout->rank; dim++) {
        example.sizes[dim] = size_hint(layout->sizes[dim]);
        example.strides[dim] = size_hint(layout->strides[dim]);
    }
    Tensor *tensor = builder_keep(builder, tensor_on(NULL, &example));
    tensor->storage = storage_new(NULL, 0, NULL);
    return tensor;
}

static bool add_input(void *arguments, Error *error) {
    NewInput *call = arguments;
    FusecGraph *graph = call->graph;
    DeclaredInput input = {.name = keep_name(graph, call->name)};
    if (!import_type(&graph->handles, call->type, &input.layout, error)) {
        return false;
    }
    Tensor *example = make_example(builder_of(graph), &input.layout);
    Tensor *stand_in = tracer_add_input(graph->tracer, example, &input.layout, input.name, error);
    find_sizes(graph, call->type->sizes, input.layout.rank, false);
    if (call->type->strides[0].kind != FUSEC_KIND_NONE) {
        find_sizes(graph, call->type->strides, input.layout.rank, true);
    }
    ARRAY_PUSH(&graph->interface.inputs, input);
    *call->tensor = export_tensor(&graph->handles, stand_in);
    return true;
}

bool fusec_add_input(FusecGraph *graph, const char *name, const FusecType *type, FusecValue *tensor,
                     FusecError *error) {
    NewInput call = {graph, name, type, tensor};
    return graph_enter(graph, add_input, &call, FUSEC_INVALID, error);
}

/* ---- Operations ---- */

typedef struct {
    FusecGraph *graph;
    const FusecSource *source;
} NewSource;

static bool set_source(void *arguments, Error *error) {
    (void)error;
    NewSource *call = arguments;
    FusecGraph *graph = call->graph;
    const FusecSource *source = call->source;
    Stack *stack = NULL;
    if (source->file || source->line) {
        stack = ARENA_NEW(lasting_arena(graph), Stack);
        *stack = (Stack){NULL, "?", {keep_name(graph, source->file), source->line, 0}, ""};
    }
    symbols_set_stack(graph->symbols, stack);

    Builder *builder = builder_of(graph);
    builder->keeps_origin = false;
    builder->origin.stack = stack;
    if (source->name) {
        builder_begin_operation(builder, keep_name(graph, source->name));
        builder->origin.tag = source->tag;
        builder->keeps_origin = true;
    }
    return true;
}

bool fusec_set_source(FusecGraph *graph, const FusecSource *source, FusecError *error) {
    return graph_enter(graph, set_source, &(NewSource){graph, source}, FUSEC_INVALID, error);
}

static const Function *find_function(FunctionTable *table, const char *form) {
    static const struct {
        const char *prefix;
        Scope scope;
    } scopes[] = {
        {"torch.", SCOPE_TORCH}, {"F.", SCOPE_FUNCTIONAL}, {"x.", SCOPE_METHOD},
        {"x.", SCOPE_PROPERTY},  {"aten.", SCOPE_ATEN},
    };
    for (size_t i = 0; i < COUNT(scopes); i++) {
        if (string_starts_with(form, scopes[i].prefix)) {
            const char *name = form + strlen(scopes[i].prefix);
            const Function *function = function_find(table, scopes[i].scope, name);
            if (function) {
                return function;
            }
        }
    }
    return NULL;
}

bool fusec_has_function(const FusecContext *context, const char *function) {
    return find_function(context->functions, function) != NULL;
}

typedef struct {
    FusecGraph *graph;
    const FusecCall *call;
    FusecValue *result;
} Application;

static bool apply(void *arguments, Error *error) {
    Application *application = arguments;
    FusecGraph *graph = application->graph;
    const FusecCall *call = application->call;
    if (!call->function || call->keyword_count > call->argument_count) {
        return error_raise(error, ERROR_INVALID,
                           "a call needs a function, and an argument for each keyword");
    }
    const Function *function = find_function(graph->tenant->landlord->functions, call->function);
    if (!function) {
        return error_raise(
            error, "NotImplementedError",
            "no function is called '%s'; names are like torch.add, F.gelu and x.view",
            call->function);
    }
    Argument list;
    if (!import_argument(&graph->handles, fusec_list(call->arguments, call->argument_count), &list,
                         error)) {
        return false;
    }
    Arguments given = {list.items, list.count, call->keywords, call->keyword_count};
    Argument result;
    if (!function_call(builder_of(graph), function, &given, &graph->handles.arena, &result,
                       error)) {
        return false;
    }
    if (application->result) {
        *application->result = export_argument(&graph->handles, result);
    }
    return true;
}

bool fusec_apply(FusecGraph *graph, const FusecCall *call, FusecValue *result, FusecError *error) {
    return graph_enter(graph, apply, &(Application){graph, call, result}, FUSEC_INVALID, error);
}

typedef struct {
    FusecGraph *graph;
    FusecValue tensor;
} NewKey;

static bool set_random_key(void *arguments, Error *error) {
    NewKey *call = arguments;
    Tensor *key;
    if (!import_tensor(&call->graph->handles, call->tensor, &key, error)) {
        return false;
    }
    if (key->layout.rank || key->layout.dtype != DTYPE_INT64) {
        return error_raise(error, ERROR_INVALID, "a key must be an int64 with no dimensions");
    }
    tracer_set_random_key(call->graph->tracer, key);
    return true;
}

bool fusec_set_random_key(FusecGraph *graph, FusecValue tensor, FusecError *error) {
    return graph_enter(graph, set_random_key, &(NewKey){graph, tensor}, FUSEC_INVALID, error);
}

typedef struct {
    FusecGraph *graph;
    FusecValue tensor;
    FusecType *type;
} TypeQuery;

static bool find_type(void *arguments, Error *error) {
    TypeQuery *query = arguments;
    Tensor *tensor;
    if (!import_tensor(&query->graph->handles, query->tensor, &tensor, error)) {
        return false;
    }
    *query->type = export_type(&query->graph->handles, &tensor->layout);
    return true;
}

bool fusec_type_of(FusecGraph *graph, FusecValue tensor, FusecType *type, FusecError *error) {
    return graph_enter(graph, find_type, &(TypeQuery){graph, tensor, type}, FUSEC_INVALID, error);
}

/* ---- External nodes ---- */

typedef struct {
    FusecGraph *graph;
    const FusecExternal *external;
    FusecValue *results;
} NewExternal;

/* Deals the arguments out to `operands` and to the node's numbers. */
static bool import_operands(FusecGraph *graph, const FusecExternal *given, HostExternal *node,
                            Tensor **operands, Error *error) {
    Scalar *numbers = ARENA_ARRAY(lasting_arena(graph), Scalar, given->argument_count);
    node->numbers = numbers;
    for (size_t i = 0; i < given->argument_count; i++) {
        FusecValue value = given->arguments[i];
        bool ok =
            value.kind == FUSEC_KIND_TENSOR
                ? import_tensor(&graph->handles, value, &operands[node->external.operand_count++],
                                error)
                : import_number(&graph->handles, value, &numbers[node->number_count++], error);
        if (!ok) {
            return false;
        }
    }
    return true;
}

static bool import_results(FusecGraph *graph, const FusecExternal *given, External *external,
                           Error *error) {
    Layout *layouts = ARENA_ARRAY(lasting_arena(graph), Layout, given->result_count);
    external->results = layouts;
    external->result_count = (int)given->result_count;
    for (size_t i = 0; i < given->result_count; i++) {
        if (!import_type(&graph->handles, &given->result_types[i], &layouts[i], error)) {
            return false;
        }
        layout_pack(&layouts[i]);
    }
    return true;
}

static bool add_external(void *arguments, Error *error) {
    NewExternal *call = arguments;
    FusecGraph *graph = call->graph;
    const FusecExternal *given = call->external;
    if (!given->function) {
        return error_raise(error, ERROR_INVALID, "an external node needs a function");
    }
    HostExternal *node = ARENA_NEW(lasting_arena(graph), HostExternal);
    *node = (HostExternal){.external.name = keep_name(graph, given->name),
                           .function = given->function,
                           .release = given->release,
                           .user = given->user};
    Tensor **operands = ARENA_ARRAY(&graph->handles.arena, Tensor *, given->argument_count + 1);
    if (!import_operands(graph, given, node, operands, error) ||
        !import_results(graph, given, &node->external, error)) {
        return false;
    }
    int count = node->external.operand_count;
    if (graph->last_external) {
        operands[count++] = graph->last_external;
    }

    Builder *builder = builder_of(graph);
    Attributes attributes = {.external = &node->external};
    builder_begin_operation(builder, node->external.name);
    Tensor *token = build(builder, &op_external, operands, count, &attributes);
    for (; attributes.result_index < node->external.result_count; attributes.result_index++) {
        Tensor *result = BUILD(builder, &op_external_result, &attributes, token);
        call->results[attributes.result_index] = export_tensor(&graph->handles, result);
    }
    if (!builder_take_error(builder, error)) {
        return false;
    }
    export_tensor(&graph->handles, token);
    graph->last_external = token;
    return true;
}

bool fusec_add_external(FusecGraph *graph, const FusecExternal *external, FusecValue *results,
                        FusecError *error) {
    NewExternal call = {graph, external, results};
    return graph_enter(graph, add_external, &call, FUSEC_INVALID, error);
}

/* ---- Outputs ---- */

typedef struct {
    FusecGraph *graph;
    FusecValue tensor;
    const FusecValue *strides;
} NewOutput;

/* The passes copy a value that lies badly, but they take each node for one output, and none for an
 * input. */
static bool needs_own_node(const FusecGraph *graph, const Tensor *tensor) {
    return tensor->storage->holds_input || map_get_pointer(&graph->output_nodes, tensor->node);
}

static bool add_output(void *arguments, Error *error) {
    NewOutput *call = arguments;
    FusecGraph *graph = call->graph;
    Builder *builder = builder_of(graph);
    Tensor *tensor;
    if (!import_tensor(&graph->handles, call->tensor, &tensor, error)) {
        return false;
    }
    Layout layout = tensor->layout;
    for (int dim = 0; call->strides && dim < layout.rank; dim++) {
        if (!import_size(&graph->handles, call->strides[dim], &layout.strides[dim], error)) {
            return false;
        }
    }
    layout_pack(&layout);
    alias_refresh(builder, tensor);
    if (needs_own_node(graph, tensor)) {
        builder_begin_operation(builder, "clone");
        tensor = copy_like(builder, tensor, &layout);
    }
    if (!builder_take_error(builder, error)) {
        return false;
    }

    /* A stand-in of its own is no view, and no later write changes it. */
    Tensor *output = builder_keep(builder, tensor_on(NULL, &layout));
    output->storage = storage_new(NULL, 0, NULL);
    output->node = tensor->node;
    export_tensor(&graph->handles, output);
    map_put_pointer(&graph->output_nodes, output->node, output);
    ARRAY_PUSH(&graph->outputs, output);
    graph->interface.output_count++;
    return true;
}

bool fusec_add_output(FusecGraph *graph, FusecValue tensor, const FusecValue *strides,
                      FusecError *error) {
    NewOutput call = {graph, tensor, strides};
    return graph_enter(graph, add_output, &call, FUSEC_INVALID, error);
}
