#include "compiler/graph/graph_builder.h"

bool graph_builder_compute(Builder *builder, const Call *call, Tensor *result, Error *error) {
    GraphBuilder *self = (GraphBuilder *)builder;
    if (!result->storage) {
        result->storage = storage_new(NULL, 0, error);
    }
    if (self->expands && call->op->expand) {
        result->node = build_expansion(builder, call, &result->layout)->node;
        return builder_take_error(builder, error);
    }
    self->operands.count = 0;
    for (int i = 0; i < call->input_count; i++) {
        ARRAY_PUSH(&self->operands, call->inputs[i]->node);
    }
    result->node = graph_add(self->graph, call->op, self->operands.items, call->input_count,
                             call->attributes, self->origins);
    return true;
}

void graph_builder_init(GraphBuilder *builder, Context *context, Graph *graph) {
    static const BuilderMethods methods = {.compute = graph_builder_compute};
    *builder = (GraphBuilder){.graph = graph};
    builder_init(&builder->builder, &methods, context);
    builder->builder.tracing = true;
    builder->builder.grad_enabled = false;
}

void graph_builder_destroy(GraphBuilder *builder) {
    builder_destroy(&builder->builder);
    ARRAY_FREE(&builder->operands);
}

Tensor *graph_builder_wrap(GraphBuilder *builder, Node *node) {
    Tensor *tensor = tensor_on(NULL, node->layout);
    tensor->storage = storage_new(NULL, 0, NULL);
    tensor->storage->holds_input = node->base->op == &op_input;
    tensor->node = node;
    return builder_keep(&builder->builder, tensor);
}
