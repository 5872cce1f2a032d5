#include "compiler/passes/eager_saves.h"

#include "base/memory.h"
#include "compiler/ops/view.h"

typedef struct SaveFacts {
    size_t input;  /* one more than its place among the inputs, or 0 */
    size_t output; /* likewise */
    size_t save;   /* likewise, among the visible saves */
    bool once_only;
    const Node *owner; /* the node whose memory it would lie in eagerly */
} SaveFacts;

SaveRecorder save_recorder_start(const Graph *graph, EagerSaves *saves) {
    SaveFacts *facts = NEW_ARRAY(SaveFacts, graph->nodes.count);
    saves->node_count = graph->nodes.count;
    FOR_EACH(item, &graph->nodes) {
        const Node *node = *item;
        bool shares = node->op->kind == OP_VIEW || node->op == &op_keep_gradient;
        facts[node->id].owner = shares ? facts[node->inputs[0]->id].owner : node;
    }
    for (size_t i = 0; i < graph->inputs.count; i++) {
        facts[graph->inputs.items[i]->id].input = i + 1;
    }
    for (size_t i = 0; i < graph->outputs.count; i++) {
        int id = graph->outputs.items[i]->id;
        facts[id].output = i + 1;
        ARRAY_PUSH(&saves->output_ids, id);
    }
    return (SaveRecorder){saves, facts};
}

static bool was_overwritten(const Node *user, const Node *read) {
    uint32_t bits = read == user ? STALE_RESULT : 0;
    for (int i = 0; user->stale && i < user->input_count; i++) {
        bits |= user->inputs[i] == read ? 1U << i : 0;
    }
    return user->stale & bits;
}

/* Returns one more than the save's index, or 0 if the program cannot reach the memory. */
static size_t find_save(SaveRecorder *recorder, const Node *user, const Node *read) {
    EagerSaves *saves = recorder->saves;
    EagerSave save = {SAVED_OVERWRITTEN, 0, user->op->name, read->layout};
    if (was_overwritten(user, read)) {
        ARRAY_PUSH(&saves->visible, save);
        return saves->visible.count;
    }
    SaveFacts *facts = &recorder->facts[read->base->id];
    if (!facts->output) {
        facts = &recorder->facts[facts->owner->id];
    }
    if (!facts->save && (facts->input || facts->output)) {
        save.kind = facts->input ? SAVED_INPUT : SAVED_OUTPUT;
        save.index = (facts->input ? facts->input : facts->output) - 1;
        ARRAY_PUSH(&saves->visible, save);
        facts->save = saves->visible.count;
    }
    return facts->save;
}

void save_recorder_note_read(SaveRecorder *recorder, const Node *user, const Node *read) {
    recorder->facts[user->id].once_only = true;
    size_t save = find_save(recorder, user, read);
    if (save) {
        ARRAY_PUSH(&recorder->saves->reads, (BackwardEdge){user->id, (int)save - 1});
    }
}

void save_recorder_note_flow(SaveRecorder *recorder, const Node *user, const Node *operand) {
    ARRAY_PUSH(&recorder->saves->flows, (BackwardEdge){user->id, operand->id});
}

void save_recorder_finish(SaveRecorder *recorder) {
    EagerSaves *saves = recorder->saves;
    for (size_t i = saves->flows.count; i-- > 0;) {
        BackwardEdge flow = saves->flows.items[i];
        recorder->facts[flow.from].once_only |= recorder->facts[flow.to].once_only;
    }
    saves->once_only = NEW_ARRAY(bool, saves->output_ids.count);
    for (size_t i = 0; i < saves->output_ids.count; i++) {
        saves->once_only[i] = recorder->facts[saves->output_ids.items[i]].once_only;
    }
    free(recorder->facts);
}

bool *eager_saves_needed(const EagerSaves *saves, Tensor *const *gradients) {
    bool *reached = NEW_ARRAY(bool, saves->node_count);
    for (size_t i = 0; i < saves->output_ids.count; i++) {
        reached[saves->output_ids.items[i]] |= gradients[i] != NULL;
    }
    FOR_EACH(flow, &saves->flows) {
        reached[flow->to] |= reached[flow->from];
    }
    bool *needed = NEW_ARRAY(bool, saves->visible.count);
    FOR_EACH(read, &saves->reads) {
        needed[read->to] |= reached[read->from];
    }
    free(reached);
    return needed;
}

void eager_saves_free(EagerSaves *saves) {
    ARRAY_FREE(&saves->visible);
    ARRAY_FREE(&saves->output_ids);
    ARRAY_FREE(&saves->flows);
    ARRAY_FREE(&saves->reads);
    free(saves->once_only);
}
