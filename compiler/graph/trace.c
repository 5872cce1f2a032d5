#include "compiler/graph/trace.h"

#include "compiler/graph/tracer_state.h"
#include "compiler/ops/alias.h"
#include "compiler/ops/view.h"

static size_t add_output(Trace *trace, Node *node, const Layout *layout) {
    ARRAY_PUSH(&trace->graph->outputs, node);
    ARRAY_PUSH(&trace->output_layouts, layout);
    return trace->graph->outputs.count - 1;
}

static TraceResult describe_owner(Tracer *tracer, const Tensor *tensor) {
    const TracedInput *input = tracer_input_of(tracer, tensor);
    if (input && input->stand_in == tensor) {
        return (TraceResult){.kind = RESULT_INPUT, .index = input->index};
    }
    Layout dense = tensor->layout;
    layout_pack(&dense);
    const Layout *layout = graph_store_layout(tracer->trace.store, dense);
    return (TraceResult){.kind = RESULT_OUTPUT,
                         .index = add_output(&tracer->trace, tensor->node, layout)};
}

/* `known` maps each stand-in that already has a result to its index, plus one. */
static size_t add_result(Tracer *tracer, Map *known, const Tensor *tensor) {
    Trace *trace = &tracer->trace;
    ARRAY(const Tensor *) chain = {0};
    for (const Tensor *link = tensor; link && !map_get_pointer(known, link);) {
        ARRAY_PUSH(&chain, link);
        link = link->view ? link->view->parent : NULL;
    }
    while (chain.count) {
        const Tensor *link = ARRAY_POP(&chain);
        TraceResult result = {.kind = RESULT_VIEW};
        if (link->view) {
            result.index = (size_t)map_get_pointer(known, link->view->parent) - 1;
            result.view = arena_copy(&trace->store->arena, link->view, sizeof(View));
            if (link->view->severed && link->requires_grad) {
                result.history = add_output(trace, link->node, NULL) + 1;
            }
        } else {
            result = describe_owner(tracer, link);
        }
        result.is_number = link->is_number;
        ARRAY_PUSH(&trace->results, result);
        map_put_pointer(known, link, (void *)trace->results.count);
    }
    ARRAY_FREE(&chain);
    return (size_t)map_get_pointer(known, tensor) - 1;
}

static void add_write(Trace *trace, const TracedInput *input) {
    Node *value = input->stand_in->node;
    const Node *history = value;
    while (history->op == &op_keep_gradient) {
        history = history->inputs[1];
    }
    bool tracked = value->requires_grad && history != input->node;
    if (!tracked && value->requires_grad) {
        value = value->inputs[0];
    }
    const Tensor *real = input->real;
    bool lasts = (real->requires_grad && !real->producer) || real->storage->is_from_replay;
    ARRAY_PUSH(&trace->writes, (TraceWrite){input->index, add_output(trace, value, NULL), tracked,
                                            input->first_write, lasts});
}

bool tracer_finish(Tracer *tracer, Tensor *const *outputs, size_t output_count, Trace *trace,
                   Error *error) {
    Builder *builder = tracer_builder(tracer);
    for (size_t i = 0; i < output_count; i++) {
        alias_refresh(builder, outputs[i]);
    }
    if (!builder_take_error(builder, error)) {
        return false;
    }
    symbols_freeze(tracer->trace.symbols);

    Map known = {0};
    for (size_t i = 0; i < output_count; i++) {
        size_t result = add_result(tracer, &known, outputs[i]);
        ARRAY_PUSH(&tracer->trace.returned, result);
    }
    map_free(&known);
    FOR_EACH(input, &tracer->inputs) {
        if ((*input)->stand_in->storage->version > 0) {
            add_write(&tracer->trace, *input);
        }
    }
    tracer->trace.caller_input_count = tracer->inputs.count;
    *trace = tracer->trace;
    tracer->trace = (Trace){0};
    return true;
}

void trace_free(Trace *trace) {
    FOR_EACH(input, &trace->inputs) {
        tensor_release(input->literal);
    }
    graph_free(trace->graph);
    if (trace->store) {
        graph_store_free(trace->store);
        free(trace->store);
    }
    symbols_release(trace->symbols);
    ARRAY_FREE(&trace->origins);
    ARRAY_FREE(&trace->inputs);
    ARRAY_FREE(&trace->output_layouts);
    ARRAY_FREE(&trace->writes);
    ARRAY_FREE(&trace->results);
    ARRAY_FREE(&trace->returned);
    *trace = (Trace){0};
}
