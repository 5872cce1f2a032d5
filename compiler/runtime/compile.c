/* From a trace to a program: the order of the passes. */
#include "base/memory.h"
#include "compiler/ops/view.h"
#include "compiler/passes/gradients/cut.h"
#include "compiler/passes/gradients/partition.h"
#include "compiler/passes/simplify/decompose.h"
#include "compiler/runtime/cuda_graphs.h"

/* What is known of a node of the traced graph that passes between parts. */
typedef struct {
    size_t value;
    const Layout *strides; /* that it must have, as an output of the whole graph */
    size_t write;          /* one more than the write that it alone serves, or 0 */
    int output_count;
    size_t input; /* one more than its place among the only segment's inputs, or 0 */
} Boundary;

typedef struct {
    Program *program;
    const Graph *traced;
    Boundary *boundaries;
    const Layout **layouts;
    Node **images;
    Nodes caller_inputs;
    bool is_whole; /* one routine computes it all, so kernels may store straight into inputs */
} Compilation;

static void describe_boundaries(Compilation *compilation) {
    const Trace *trace = &compilation->program->trace;
    for (size_t i = 0; i < trace->inputs.count; i++) {
        Node *input = compilation->traced->inputs.items[i];
        compilation->boundaries[input->id].value = compilation->program->value_count++;
        compilation->layouts[input->id] = input->layout;
        if (!trace->inputs.items[i].literal) {
            ARRAY_PUSH(&compilation->caller_inputs, input);
        }
    }
    for (size_t i = 0; i < trace->output_layouts.count; i++) {
        Boundary *boundary = &compilation->boundaries[compilation->traced->outputs.items[i]->id];
        boundary->output_count++;
        if (trace->output_layouts.items[i]) {
            boundary->strides = trace->output_layouts.items[i];
        }
    }
    for (size_t i = 0; i < trace->writes.count; i++) {
        const TraceWrite *write = &trace->writes.items[i];
        Boundary *boundary =
            &compilation->boundaries[compilation->traced->outputs.items[write->output]->id];
        boundary->write = !write->tracked && boundary->output_count == 1 ? i + 1 : 0;
    }
}

static Boundary *written_input(const Compilation *compilation, size_t write) {
    size_t input = compilation->program->trace.writes.items[write].input;
    return &compilation->boundaries[compilation->caller_inputs.items[input]->id];
}

/* An input that is only written, as by copy_, must be an input of the segment all the same. */
static void add_written_inputs(Compilation *compilation, Segment *segment) {
    const Trace *trace = &compilation->program->trace;
    for (size_t i = 0; i < segment->inputs.count; i++) {
        compilation->boundaries[segment->inputs.items[i]->id].input = i + 1;
    }
    for (size_t i = 0; i < trace->writes.count; i++) {
        Boundary *boundary = written_input(compilation, i);
        if (!boundary->input) {
            ARRAY_PUSH(&segment->inputs,
                       compilation->caller_inputs.items[trace->writes.items[i].input]);
            boundary->input = segment->inputs.count;
        }
    }
}

/* A later part may save what is passed to it, so that must not share memory with an equal output,
 * which the program is free to overwrite. */
static const Layout *required_strides(const Boundary *boundary, const Node *node) {
    bool is_passed_on =
        boundary->output_count == 0 && node->base == node && node->op != &op_keep_gradient;
    return is_passed_on ? node->layout : boundary->strides;
}

/* `forward` has the segment's outputs, and then the values that it saves. An input that is saved is
 * overwritten only afterwards, when a snapshot of it has been taken. */
static Placement *choose_placements(Compilation *compilation, const Segment *segment, Part *part,
                                    const Graph *forward) {
    bool *saved = NEW_ARRAY(bool, forward->nodes.count);
    for (size_t i = segment->outputs.count; i < forward->outputs.count; i++) {
        saved[forward->outputs.items[i]->base->id] = true;
    }
    Placement *placements = NEW_ARRAY(Placement, forward->outputs.count);
    for (size_t i = 0; i < segment->outputs.count; i++) {
        const Boundary *boundary = &compilation->boundaries[segment->outputs.items[i]->id];
        const Layout *strides = required_strides(boundary, segment->outputs.items[i]);
        if (strides) {
            placements[i].strides = graph_store_layout(forward->store, *strides);
        }
        if (!compilation->is_whole || !boundary->write) {
            continue;
        }
        size_t input = written_input(compilation, boundary->write - 1)->input - 1;
        if (!saved[forward->inputs.items[input]->id]) {
            placements[i] = (Placement){.overwrites_input = true, .input = input};
            part->outputs.items[i].overwrites_input = true;
            compilation->program->written_in_place[boundary->write - 1] = true;
        }
    }
    free(saved);
    return placements;
}

static int count_differentiable(const Program *program) {
    for (size_t i = program->parts.count - 1; i-- > 0;) {
        if (program->parts.items[i].differentiable) {
            return program->parts.items[i].differentiable->index + 1;
        }
    }
    return 0;
}

/* Leaves the forward graph in place of the group's. */
static bool differentiate(const Compilation *compilation, Part *part, Graph **graph, Error *error) {
    Program *program = compilation->program;
    Context *context = program->context;
    Differentiable *group = NEW(Differentiable);
    group->index = count_differentiable(program);
    part->differentiable = group;
    attribute_differentiable(context, *graph, &group->operations);

    Cut cut = {0};
    bool ok =
        autodiff(context, *graph, &group->eager_saves, error) &&
        decompose(context, graph, compilation->is_whole, error) &&
        cut_joint_graph(context, *graph, part->inputs.count, part->outputs.count, &cut, error);
    group->backward = cut.backward;
    graph_replace(graph, cut.forward);
    return ok;
}

static bool compile_routine(Compilation *compilation, const Segment *segment, Part *part,
                            Graph *graph, Error *error) {
    Program *program = compilation->program;
    bool needs_gradients = false;
    FOR_EACH(output, &part->outputs) {
        needs_gradients |= output->requires_grad;
    }
    if (!(needs_gradients ? differentiate(compilation, part, &graph, error)
                          : decompose(program->context, &graph, compilation->is_whole, error))) {
        graph_free(graph);
        return false;
    }
    Placement *placements = choose_placements(compilation, segment, part, graph);
    part->routine = routine_compile(program->context, graph, placements, error);
    cuda_graphs_adopt(program, part->routine, "forward");
    free(placements);
    return part->routine != NULL;
}

static bool compile_part(Compilation *compilation, const Segment *segment, Error *error) {
    Program *program = compilation->program;
    ARRAY_PUSH(&program->parts, (Part){0});
    Part *part = &ARRAY_LAST(&program->parts);
    FOR_EACH(input, &segment->inputs) {
        ARRAY_PUSH(&part->inputs, compilation->boundaries[(*input)->id].value);
    }
    FOR_EACH(output, &segment->outputs) {
        size_t value = program->value_count++;
        compilation->boundaries[(*output)->id].value = value;
        ARRAY_PUSH(&part->outputs, (PartOutput){value, .requires_grad = (*output)->requires_grad});
    }
    Graph *graph = segment_extract(program->context, segment, program->trace.store,
                                   compilation->layouts, compilation->images);
    if (segment->on_tape) {
        part->on_tape = graph;
    } else if (!compile_routine(compilation, segment, part, graph, error)) {
        return false;
    }
    for (size_t i = 0; i < part->outputs.count; i++) {
        const Layout *layout = part->on_tape ? part->on_tape->outputs.items[i]->layout
                                             : part->routine->plan->outputs.items[i].layout;
        part->outputs.items[i].layout = layout;
        compilation->layouts[segment->outputs.items[i]->id] = layout;
    }
    return true;
}

static bool compile_parts(Program *program, Error *error) {
    const Graph *traced = program->trace.graph;
    Compilation compilation = {program, traced, NEW_ARRAY(Boundary, traced->nodes.count),
                               NEW_ARRAY(const Layout *, traced->nodes.count),
                               .images = NEW_ARRAY(Node *, traced->nodes.count)};
    describe_boundaries(&compilation);
    Segments segments = {0};
    bool ok = partition(program->context, traced, &segments, error);
    compilation.is_whole = segments.count == 1 && !segments.items[0].on_tape;
    if (compilation.is_whole) {
        add_written_inputs(&compilation, &segments.items[0]);
    }
    for (size_t i = 0; ok && i < segments.count; i++) {
        ok = compile_part(&compilation, &segments.items[i], error);
    }
    FOR_EACH(output, &traced->outputs) {
        ARRAY_PUSH(&program->output_values, compilation.boundaries[(*output)->id].value);
    }
    segments_free(&segments);
    free(compilation.boundaries);
    free(compilation.layouts);
    free(compilation.images);
    ARRAY_FREE(&compilation.caller_inputs);
    return ok;
}

static void make_scratch(Program *program) {
    Arena *arena = &program->trace.store->arena;
    program->values = ARENA_ARRAY(arena, Tensor *, program->value_count);
    program->operands = ARENA_ARRAY(arena, Tensor *, program->value_count);
    program->results = ARENA_ARRAY(arena, Tensor *, program->trace.results.count);
}

Program *program_compile(Tracer *tracer, Tensor *const *outputs, size_t output_count,
                         const ProgramOptions *options, Error *error) {
    Program *program = NEW(Program);
    program->references = 1;
    program->context = tracer_builder(tracer)->context;
    if (!tracer_finish(tracer, outputs, output_count, &program->trace, error)) {
        program_release(program);
        return NULL;
    }
    Arena *arena = &program->trace.store->arena;
    program->options = *options;
    program->options.id = arena_string(arena, options->id);
    program->options.function = arena_string(arena, options->function);
    program->options.where.file = arena_string(arena, options->where.file);
    program->written_in_place = ARENA_ARRAY(arena, bool, program->trace.writes.count);

    log_set_dump_place(program->context->log, program->options.where);
    report_graph(program);
    cuda_graphs_decide(program);
    if (!compile_parts(program, error)) {
        program_release(program);
        return NULL;
    }
    graph_replace(&program->trace.graph, NULL);
    make_scratch(program);
    report_forward(program);
    return program;
}

Program *program_retain(Program *program) {
    program->references++;
    return program;
}

void program_release(Program *program) {
    if (!program || --program->references > 0) {
        return;
    }
    FOR_EACH(part, &program->parts) {
        ARRAY_FREE(&part->inputs);
        ARRAY_FREE(&part->outputs);
        routine_free(part->routine);
        graph_free(part->on_tape);
        differentiable_free(part->differentiable);
    }
    ARRAY_FREE(&program->parts);
    ARRAY_FREE(&program->output_values);
    trace_free(&program->trace);
    free(program);
}
