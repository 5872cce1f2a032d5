/* The builder: applies operations, to real tensors or to a graph.
 *
 * Compositions and derivatives are written against it once. Two conventions keep them short:
 *   - Every tensor that a builder returns belongs to its pool, and lives until builder_release
 *     passes it. A caller that wants to keep one retains it.
 *   - The first error sticks. After it, calls do nothing and return a harmless 0-d tensor, never
 *     NULL, so only the outermost caller checks, with builder_take_error. */
#pragma once

#include "compiler/ops/op.h"

/* The kind of error that means "a graph cannot express this": capture breaks the graph there. */
#define ERROR_UNTRACEABLE "Unsupported"

/* The same, where Python needs the value of an item() that the graph holds, as for a size. PyTorch
 * allows this under fullgraph, so it breaks the graph even there. */
#define ERROR_NEEDS_ITEM "NeedsItem"

typedef struct {
    /* Gives `result` its value and history. Its layout and requires_grad are set, and its storage
     * too if it is a view. */
    bool (*compute)(Builder *builder, const Call *call, Tensor *result, Error *error);

    /* Carries out a write that alias.h has checked: `value` matches `target` but for strides. The
     * version, histories and nodes are not its concern. */
    bool (*store)(Builder *builder, Tensor *target, Tensor *value, Error *error);

    /* The int64 key of the next random operation, 0-d, on that device. */
    Tensor *(*draw_key)(Builder *builder, DeviceKind device);

    /* A fresh tensor with the value of `data`, a real contiguous one that nothing else holds. */
    Tensor *(*literal)(Builder *builder, Tensor *data);
} BuilderMethods;

struct Builder {
    const BuilderMethods *methods;
    Context *context;
    bool tracing;     /* its tensors are stand-ins */
    bool keeps_items; /* while tracing, item() gives an `is_number` tensor and does not break */

    /* While tracing; see Storage.copied_from. */
    bool reads_positions; /* a 0-d index breaks the graph, so that its result is a real view */
    bool copy_shows;      /* the program could tell a copy from the view, so the trace is wrong */

    /* The program's settings. The eager builder holds the real ones. */
    bool grad_enabled;
    DeviceKind default_device;

    /* The source operation in progress. Its caller sets `stack`, and function_call the rest. */
    Origin origin;
    const Origin *recorded_origin; /* a graph's own copy, once it has made one */
    bool keeps_origin;             /* a host has named the operation, and it spans many calls */

    ARRAY(Tensor *) pool;
    Tensor *placeholder;
    bool failed;
    Error error;
};

void builder_init(Builder *builder, const BuilderMethods *methods, Context *context);
void builder_destroy(Builder *builder);

/* Starts a source operation, unless the builder `keeps_origin`. The name must outlive the graph. */
void builder_begin_operation(Builder *builder, const char *name);

/* `attributes` may be NULL. */
Tensor *build(Builder *builder, const Op *op, Tensor *const *inputs, int input_count,
              const Attributes *attributes);

/* BUILD(builder, op, attributes, inputs...) */
#define BUILD(builder, op, attributes, ...)                                                        \
    build((builder), (op), (Tensor *[]){__VA_ARGS__},                                              \
          (int)(sizeof((Tensor *[]){__VA_ARGS__}) / sizeof(Tensor *)), (attributes))

/* Runs a composite's expansion with gradients off. The result has the strides of `layout`. */
Tensor *build_expansion(Builder *builder, const Call *call, const Layout *layout);

/* `value` with the shape and device of `like`, and the given dtype. See op_constant. */
Tensor *build_constant(Builder *builder, Scalar value, DType dtype, const Layout *like);
Attributes constant_attributes(Scalar value, DType dtype, const Layout *like);

/* Records the error, unless there is one already, and returns the placeholder. */
Tensor *builder_fail(Builder *builder, const char *kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
Tensor *builder_fail_with(Builder *builder, const Error *error);

/* Returns true if all went well. Otherwise moves the error out, and the builder works again. */
bool builder_take_error(Builder *builder, Error *error);

/* Takes over a reference, and returns the tensor. */
Tensor *builder_keep(Builder *builder, Tensor *tensor);

/* Releases the tensors that were pooled after the mark was taken. */
size_t builder_mark(const Builder *builder);
void builder_release(Builder *builder, size_t mark);
