/* One call of a program: its parts in order, then its writes, then the views of its results. */
#include "base/memory.h"
#include "compiler/eager/snapshot.h"
#include "compiler/ops/alias.h"
#include "compiler/ops/view.h"
#include "compiler/runtime/program_state.h"
#include "compiler/tensor/tape.h"

typedef struct {
    Program *program;
    Builder *eager; /* its pool holds every tensor of the call */
    Tensor *const *inputs;
    const Number *slots;
} ProgramCall;

static Tensor *apply(const ProgramCall *call, const Op *op, Tensor *const *operands, int count,
                     const Attributes *attributes) {
    Attributes concrete = attributes_evaluate(attributes, call->slots);
    if (op == &op_reshape) {
        return view_reshape(call->eager, operands[0], concrete.rank, concrete.sizes);
    }
    return build(call->eager, op, operands, count, &concrete);
}

static bool run_on_tape(const ProgramCall *call, const Part *part, Error *error) {
    const Graph *graph = part->on_tape;
    Tensor **tensors = NEW_ARRAY(Tensor *, graph->nodes.count);
    ARRAY(Tensor *) operands = {0};
    for (size_t i = 0; i < part->inputs.count; i++) {
        tensors[i] = call->program->values[part->inputs.items[i]];
    }
    call->eager->grad_enabled = true;
    for (size_t id = part->inputs.count; id < graph->nodes.count; id++) {
        const Node *node = graph->nodes.items[id];
        operands.count = 0;
        for (int i = 0; i < node->input_count; i++) {
            ARRAY_PUSH(&operands, tensors[node->inputs[i]->id]);
        }
        tensors[id] = apply(call, node->op, operands.items, node->input_count, node->attributes);
    }
    for (size_t i = 0; i < part->outputs.count; i++) {
        call->program->values[part->outputs.items[i].value] = tensors[graph->outputs.items[i]->id];
    }
    ARRAY_FREE(&operands);
    free(tensors);
    return builder_take_error(call->eager, error);
}

static bool run_compiled(const ProgramCall *call, Part *part, Error *error) {
    Tensor **values = call->program->values;
    Routine *routine = part->routine;
    for (size_t i = 0; i < part->inputs.count; i++) {
        routine->buffers[i] = tensor_memory(values[part->inputs.items[i]]);
    }
    if (!routine_run(routine, call->eager->context, call->slots, error)) {
        return false;
    }
    for (size_t i = 0; i < part->outputs.count; i++) {
        if (!part->outputs.items[i].overwrites_input) {
            values[part->outputs.items[i].value] =
                builder_keep(call->eager, routine_output(routine, i, call->slots));
        }
    }
    if (part->differentiable) {
        record_backward(call->program, part, call->slots);
    }
    routine_finish(routine);
    return true;
}

static bool announce_writes(const ProgramCall *call, Error *error) {
    const Trace *trace = &call->program->trace;
    for (size_t i = 0; i < trace->writes.count; i++) {
        const Tensor *target = call->inputs[trace->writes.items[i].input];
        if (!call->program->written_in_place[i]) {
            continue;
        }
        if (!snapshot_preserve(call->eager->context, target, error)) {
            return false;
        }
        target->storage->version++;
    }
    return true;
}

static void finish_writes(const ProgramCall *call) {
    const Program *program = call->program;
    for (size_t i = 0; i < program->trace.writes.count; i++) {
        const TraceWrite *write = &program->trace.writes.items[i];
        if (!program->written_in_place[i]) {
            call->eager->grad_enabled = write->tracked;
            alias_write(call->eager, call->inputs[write->input],
                        program->values[program->output_values.items[write->output]]);
        }
    }
}

static Tensor *make_result(const ProgramCall *call, const TraceResult *result) {
    const Program *program = call->program;
    if (result->kind == RESULT_INPUT) {
        return call->inputs[result->index];
    }
    if (result->kind == RESULT_OUTPUT) {
        return program->values[program->output_values.items[result->index]];
    }
    const View *view = result->view;
    call->eager->grad_enabled = !view->severed;
    Tensor *tensor = apply(call, view->op, &program->results[result->index], 1, &view->attributes);
    if (tensor->view) {
        tensor->view->one_of_many = view->one_of_many;
    }
    if (result->history && !call->eager->failed) {
        const Tensor *value = program->values[program->output_values.items[result->history - 1]];
        alias_forget_parent(tensor);
        tensor->requires_grad = true;
        tape_attach(tensor, value->producer, value->output_index);
    }
    return tensor;
}

static void watch_saves(const ProgramCall *call) {
    const Program *program = call->program;
    /* What eager would have saved is the input itself, and not the value that was stored in it. */
    FOR_EACH(write, &program->trace.writes) {
        program->values[program->output_values.items[write->output]] = call->inputs[write->input];
    }
    FOR_EACH(part, &program->parts) {
        if (part->recording) {
            watch_eager_saves(program, part);
        }
    }
}

static bool run_parts(const ProgramCall *call, Error *error) {
    Program *program = call->program;
    for (size_t i = 0; i < program->trace.inputs.count; i++) {
        const TraceInput *input = &program->trace.inputs.items[i];
        program->values[i] = input->literal ? input->literal : call->inputs[input->index];
        alias_refresh(call->eager, program->values[i]);
    }
    if (!announce_writes(call, error)) {
        return false;
    }
    FOR_EACH(part, &program->parts) {
        if (!(part->on_tape ? run_on_tape(call, part, error) : run_compiled(call, part, error))) {
            return false;
        }
    }
    finish_writes(call);
    for (size_t i = 0; i < program->trace.results.count; i++) {
        program->results[i] = make_result(call, &program->trace.results.items[i]);
    }
    watch_saves(call);
    return builder_take_error(call->eager, error);
}

bool program_run(Program *program, Builder *eager, Tensor *const *inputs, Number *slots,
                 Tensor **outputs, Error *error) {
    const Trace *trace = &program->trace;
    if (trace->draw_count) {
        slots[expression_slot(trace->random_key.expression)].integer =
            (int64_t)eager->context->random_key;
        eager->context->random_key += trace->draw_count * RANDOM_KEY_STEP;
    }
    size_t mark = builder_mark(eager);
    bool grad_enabled = eager->grad_enabled;
    bool ok = run_parts(&(ProgramCall){program, eager, inputs, slots}, error);
    for (size_t i = 0; ok && i < trace->returned.count; i++) {
        size_t result = trace->returned.items[i];
        outputs[i] = tensor_retain(program->results[result]);
        outputs[i]->is_number = trace->results.items[result].is_number;
    }
    FOR_EACH(part, &program->parts) {
        tape_node_release(part->recording);
        part->recording = NULL;
    }
    eager->grad_enabled = grad_enabled;
    builder_release(eager, mark);
    return ok;
}
