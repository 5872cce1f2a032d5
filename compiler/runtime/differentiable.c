/* A differentiable group on the tape: what one call saves, and its compiled backward pass. */
#include <string.h>

#include "base/memory.h"
#include "compiler/eager/snapshot.h"
#include "compiler/ops/view.h"
#include "compiler/runtime/cuda_graphs.h"
#include "compiler/tensor/tape.h"

typedef struct {
    Snapshot *snapshot;
    int64_t offset;
} Saved;

typedef struct {
    Storage *storage; /* NULL if the graph itself overwrote it */
    uint64_t version;
} Watched;

typedef struct {
    Program *program;
    const Part *part;
    Arena arena;
    Number *slots;
    size_t slot_count;
    Saved *saved;
    size_t saved_count;
    Watched *watched; /* for each of the eager saves */
    bool *freed;      /* for each of their reads: an earlier pass would have freed the value */
} Pending;

static void release_saved(Pending *pending) {
    for (size_t i = 0; i < pending->saved_count; i++) {
        snapshot_release(pending->saved[i].snapshot);
        pending->saved[i].snapshot = NULL;
    }
    for (size_t i = 0; i < pending->part->differentiable->backward.eager_saves.visible.count; i++) {
        storage_release(pending->watched[i].storage);
        pending->watched[i].storage = NULL;
    }
}

static void free_pending(void *state) {
    Pending *pending = state;
    release_saved(pending);
    program_release(pending->program);
    Arena arena = pending->arena;
    arena_release(&arena);
}

static bool is_modified(Watched watched) {
    return !watched.storage || watched.storage->version != watched.version;
}

/* `running` is from eager_saves_find_running, here and below. */
static bool check_as_eager_would(const Pending *pending, const bool *running, Error *error) {
    const EagerSaves *saves = &pending->part->differentiable->backward.eager_saves;
    for (size_t i = 0; i < saves->reads.count; i++) {
        SavedRead read = saves->reads.items[i];
        if (!running[read.node]) {
            continue;
        }
        if (pending->freed[i]) {
            return tape_error_freed(error);
        }
        if (read.save && is_modified(pending->watched[read.save - 1])) {
            const EagerSave *save = &saves->visible.items[read.save - 1];
            Layout layout;
            layout_evaluate(save->layout, pending->slots, &layout);
            return tape_error_modified(&layout, save->operation, error);
        }
    }
    return true;
}

/* Compiling a backward pass can add expressions after the forward call has evaluated them. */
static void update_slots(Pending *pending) {
    const Symbols *symbols = pending->program->trace.symbols;
    size_t count = symbols_slot_count(symbols);
    if (count > pending->slot_count) {
        Number *slots = ARENA_ARRAY(&pending->arena, Number, count);
        memcpy(slots, pending->slots, pending->slot_count * sizeof *slots);
        symbols_evaluate(symbols, slots);
        pending->slots = slots;
        pending->slot_count = count;
    }
}

static bool has_symbolic_size(const Layout *layout) {
    for (int dim = 0; dim < layout->rank; dim++) {
        if (size_is_symbolic(layout->sizes[dim])) {
            return true;
        }
    }
    return false;
}

/* Strides like the cotangent's that hold for any sizes: dense in the same order, and broadcast
 * along the same dimensions, as the cotangent of a sum is. */
static Layout generalize(const Layout *output, const Layout *cotangent) {
    Layout general = *output;
    for (int dim = 0; dim < general.rank; dim++) {
        general.sizes[dim] = cotangent->strides[dim] == 0 ? 1 : output->sizes[dim];
    }
    int order[MAX_RANK];
    layout_order(&cotangent, 1, order);
    layout_make_dense(&general, order);
    for (int dim = 0; dim < general.rank; dim++) {
        general.sizes[dim] = output->sizes[dim];
        general.strides[dim] = cotangent->strides[dim] == 0 ? 0 : general.strides[dim];
    }
    return general;
}

/* Chooses the strides to compile for, and copies the cotangent if it does not have them. */
static const Layout *fit_cotangent(Pending *pending, Builder *eager, const Layout *output,
                                   Tensor **cotangent) {
    Layout layout = (*cotangent)->layout;
    layout.offset = 0;
    if (has_symbolic_size(output)) {
        Layout concrete;
        layout = generalize(output, &(*cotangent)->layout);
        update_slots(pending);
        layout_evaluate(&layout, pending->slots, &concrete);
        if (!layout_same_strides(&concrete, &(*cotangent)->layout)) {
            *cotangent = copy_contiguous(eager, *cotangent);
            layout_make_dense(&layout, NULL);
        }
    }
    return graph_store_layout(pending->program->trace.store, layout);
}

static Routine *compile_backward(const Pending *pending, const Layout *const *cotangents,
                                 const bool *wanted, Error *error) {
    Context *context = pending->program->context;
    const Part *part = pending->part;
    const char *outer_id = log_set_compile_id(context->log, pending->program->options.id);
    log_set_dump_place(context->log, pending->program->options.where);
    TIMED_PHASE(phase, context->timers, "compile_backward");

    const Graph *backward = part->differentiable->backward.graph;
    const Layout **layouts = NEW_ARRAY(const Layout *, backward->inputs.count);
    for (size_t i = 0; i < backward->inputs.count; i++) {
        layouts[i] =
            i < part->outputs.count ? cotangents[i] : part->routine->plan->outputs.items[i].layout;
    }
    Passage passage = {context, ROUTE_BACKWARD, layouts, .wanted = wanted,
                       .backward = &part->differentiable->backward};
    Routine *routine = passage_run(&passage, error) ? routine_new(passage.plan) : NULL;
    free(layouts);
    if (routine) {
        cuda_graphs_adopt(pending->program, routine, "backward");
        report_backward(pending->program, part, routine);
    }
    phase_end(&phase);
    log_set_compile_id(context->log, outer_id);
    return routine;
}

/* May replace cotangents by copies in the builder's pool. */
static Routine *find_routine(Pending *pending, const BackwardCall *call, Tensor **cotangents,
                             Error *error) {
    const Part *part = pending->part;
    Text key = {0};
    for (size_t i = 0; i < part->outputs.count; i++) {
        const Layout *layout = NULL;
        if (cotangents[i]) {
            layout = fit_cotangent(pending, call->builder, part->outputs.items[i].layout,
                                   &cotangents[i]);
        }
        text_append_bytes(&key, &layout, sizeof layout);
    }
    text_append_bytes(&key, call->wanted, part->inputs.count);
    MapEntry *entry = map_entry(&part->differentiable->routines, key.bytes, key.length);
    text_free(&key);
    if (!builder_take_error(call->builder, error)) {
        return NULL;
    }
    if (!entry->value) {
        entry->value = compile_backward(pending, entry->key, call->wanted, error);
    }
    return entry->value;
}

static void free_as_eager_would(Pending *pending, const bool *running) {
    const EagerSaves *saves = &pending->part->differentiable->backward.eager_saves;
    bool all_freed = true;
    for (size_t i = 0; i < saves->reads.count; i++) {
        pending->freed[i] |= running[saves->reads.items[i].node];
        all_freed = all_freed && pending->freed[i];
    }
    if (all_freed) {
        release_saved(pending);
    }
}

static bool run_routine(Pending *pending, Routine *routine, const BackwardCall *call,
                        Tensor *const *cotangents, Error *error) {
    size_t output_count = pending->part->outputs.count;
    for (size_t i = 0; i < output_count; i++) {
        routine->buffers[i] = cotangents[i] ? tensor_memory(cotangents[i]) : (Memory){0};
    }
    for (size_t i = 0; i < pending->saved_count; i++) {
        Saved saved = pending->saved[i];
        /* A pass that is allowed after the release reads none of them. */
        Storage *storage = saved.snapshot ? snapshot_storage(saved.snapshot) : NULL;
        routine->buffers[output_count + i] = (Memory){storage, saved.offset};
    }
    update_slots(pending);
    if (!routine_run(routine, call->builder->context, pending->slots, error)) {
        return false;
    }
    for (size_t i = 0; i < pending->part->inputs.count; i++) {
        call->input_gradients[i] = routine_output(routine, i, pending->slots);
    }
    routine_finish(routine);
    return true;
}

static bool run_backward(void *state, const BackwardCall *call, Error *error) {
    Pending *pending = state;
    bool *running = eager_saves_find_running(&pending->part->differentiable->backward.eager_saves,
                                             call->output_gradients, call->wanted);
    if (!check_as_eager_would(pending, running, error)) {
        free(running);
        return false;
    }
    size_t mark = builder_mark(call->builder);
    size_t count = pending->part->outputs.count;
    Tensor **cotangents = NEW_ARRAY(Tensor *, count);
    memcpy(cotangents, call->output_gradients, count * sizeof *cotangents);
    Routine *routine = find_routine(pending, call, cotangents, error);
    bool ok = routine && run_routine(pending, routine, call, cotangents, error);
    if (ok && !call->retain) {
        free_as_eager_would(pending, running);
    }
    free(running);
    free(cotangents);
    builder_release(call->builder, mark);
    return ok;
}

static void save(Pending *pending, const Number *slots) {
    const Part *part = pending->part;
    pending->saved_count = part->routine->plan->outputs.count - part->outputs.count;
    pending->saved = ARENA_ARRAY(&pending->arena, Saved, pending->saved_count);
    for (size_t i = 0; i < pending->saved_count; i++) {
        Memory memory = routine_output_memory(part->routine, part->outputs.count + i, slots);
        pending->saved[i] = (Saved){snapshot_take(memory.storage), memory.offset};
    }
}

void watch_eager_saves(const Program *program, const Part *part) {
    const Pending *pending = part->recording->state;
    const EagerSaves *saves = &part->differentiable->backward.eager_saves;
    for (size_t i = 0; i < saves->visible.count; i++) {
        const EagerSave *eager_save = &saves->visible.items[i];
        if (eager_save->kind == SAVED_OVERWRITTEN) {
            continue;
        }
        size_t value = eager_save->kind == SAVED_INPUT
                           ? part->inputs.items[eager_save->index]
                           : part->outputs.items[eager_save->index].value;
        Storage *storage = program->values[value]->storage;
        pending->watched[i] = (Watched){storage_retain(storage), storage->version};
    }
}

void record_backward(Program *program, Part *part, const Number *slots) {
    static const TapeRule rule = {run_backward, free_pending};
    Arena arena = {0};
    Pending *pending = ARENA_NEW(&arena, Pending);
    *pending = (Pending){.program = program_retain(program), .part = part, .arena = arena};
    pending->slot_count = symbols_slot_count(program->trace.symbols);
    pending->slots = arena_copy(&pending->arena, slots, pending->slot_count * sizeof *slots);
    const EagerSaves *saves = &part->differentiable->backward.eager_saves;
    pending->watched = ARENA_ARRAY(&pending->arena, Watched, saves->visible.count);
    pending->freed = ARENA_ARRAY(&pending->arena, bool, saves->reads.count);
    save(pending, slots);

    for (size_t i = 0; i < part->inputs.count; i++) {
        program->operands[i] = program->values[part->inputs.items[i]];
    }
    TapeNode *node = tape_node_new(program->context, &rule, pending, program->operands,
                                   (int)part->inputs.count, (int)part->outputs.count);
    for (size_t i = 0; i < part->outputs.count; i++) {
        const PartOutput *output = &part->outputs.items[i];
        if (output->requires_grad && !output->overwrites_input) {
            program->values[output->value]->requires_grad = true;
            tape_attach(program->values[output->value], node, (int)i);
        }
    }
    part->recording = node;
}

void differentiable_free(Differentiable *differentiable) {
    if (!differentiable) {
        return;
    }
    FOR_EACH(entry, &differentiable->routines.entries) {
        routine_free(entry->value);
    }
    map_free(&differentiable->routines);
    graph_free(differentiable->backward.graph);
    ARRAY_FREE(&differentiable->backward.operations);
    eager_saves_free(&differentiable->backward.eager_saves);
    free(differentiable);
}
