/* From a trace to a program: its parts, and what passes between them. */
#include "base/memory.h"
#include "compiler/ops/view.h"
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

static Placement choose_placement(const Compilation *compilation, const Node *output) {
    const Boundary *boundary = &compilation->boundaries[output->id];
    const Layout *strides = required_strides(boundary, output);
    Placement placement = {0};
    if (strides) {
        placement.strides = graph_store_layout(compilation->program->trace.store, *strides);
    }
    if (compilation->is_whole && boundary->write) {
        placement.overwrites_input = true;
        placement.input = written_input(compilation, boundary->write - 1)->input - 1;
    }
    return placement;
}

static int count_differentiable(const Program *program) {
    for (size_t i = program->parts.count - 1; i-- > 0;) {
        if (program->parts.items[i].differentiable) {
            return program->parts.items[i].differentiable->index + 1;
        }
    }
    return 0;
}

static Route choose_route(const Segment *segment) {
    if (segment->on_tape) {
        return ROUTE_TAPE;
    }
    FOR_EACH(output, &segment->outputs) {
        if ((*output)->requires_grad) {
            return ROUTE_DIFFERENTIABLE;
        }
    }
    return ROUTE_PLAIN;
}

static void keep_result(const Compilation *compilation, const Passage *passage, Part *part) {
    Program *program = compilation->program;
    if (passage->route == ROUTE_TAPE) {
        part->on_tape = passage->graph;
        return;
    }
    part->routine = routine_new(passage->plan);
    cuda_graphs_adopt(program, part->routine, "forward");
    for (size_t i = 0; i < part->outputs.count; i++) {
        if (passage->placements.items[i].overwrites_input) {
            size_t write = compilation->boundaries[passage->segment->outputs.items[i]->id].write;
            part->outputs.items[i].overwrites_input = true;
            program->written_in_place[write - 1] = true;
        }
    }
}

static bool run_passes(const Compilation *compilation, const Segment *segment, Part *part,
                       Error *error) {
    Program *program = compilation->program;
    Passage passage = {.context = program->context,
                       .route = choose_route(segment),
                       .layouts = compilation->layouts,
                       .segment = segment,
                       .store = program->trace.store,
                       .images = compilation->images,
                       .is_whole = compilation->is_whole};
    if (passage.route == ROUTE_DIFFERENTIABLE) {
        part->differentiable = NEW(Differentiable);
        part->differentiable->index = count_differentiable(program);
        passage.backward = &part->differentiable->backward;
    }
    FOR_EACH(output, &segment->outputs) {
        ARRAY_PUSH(&passage.placements, choose_placement(compilation, *output));
    }
    bool ok = passage_run(&passage, error);
    if (ok) {
        keep_result(compilation, &passage, part);
    }
    ARRAY_FREE(&passage.placements);
    return ok;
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
    if (!run_passes(compilation, segment, part, error)) {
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
