#include "compiler/passes/gradients/eager_saves.h"

#include <string.h>

#include "base/memory.h"
#include "compiler/ops/view.h"

typedef struct SaveFacts {
    size_t input;      /* one more than its place among the inputs, or 0 */
    size_t output;     /* likewise */
    size_t save;       /* likewise, among the visible saves */
    const Node *owner; /* the node whose memory it would lie in eagerly */
} SaveFacts;

SaveRecorder save_recorder_start(const Graph *graph, EagerSaves *saves) {
    SaveFacts *facts = NEW_ARRAY(SaveFacts, graph->nodes.count);
    saves->node_count = graph->nodes.count;
    saves->input_count = graph->inputs.count;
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
    SavedRead note = {user->id, find_save(recorder, user, read)};
    ARRAY_PUSH(&recorder->saves->reads, note);
}

void save_recorder_note_flow(SaveRecorder *recorder, const Node *user, const Node *operand) {
    ARRAY_PUSH(&recorder->saves->flows, (GradientFlow){user->id, operand->id});
}

void save_recorder_finish(SaveRecorder *recorder) {
    free(recorder->facts);
}

bool *eager_saves_find_running(const EagerSaves *saves, Tensor *const *gradients,
                               const bool *wanted) {
    bool *running = NEW_ARRAY(bool, 2 * saves->node_count);
    bool *leads_to_wanted = running + saves->node_count;
    memcpy(leads_to_wanted, wanted, saves->input_count * sizeof *wanted);
    for (size_t i = saves->flows.count; i-- > 0;) {
        GradientFlow flow = saves->flows.items[i];
        leads_to_wanted[flow.from] |= leads_to_wanted[flow.to];
    }
    for (size_t i = 0; i < saves->output_ids.count; i++) {
        int id = saves->output_ids.items[i];
        running[id] |= gradients[i] && leads_to_wanted[id];
    }
    FOR_EACH(flow, &saves->flows) {
        running[flow->to] |= running[flow->from] && leads_to_wanted[flow->to];
    }
    return running;
}

void eager_saves_free(EagerSaves *saves) {
    ARRAY_FREE(&saves->visible);
    ARRAY_FREE(&saves->output_ids);
    ARRAY_FREE(&saves->flows);
    ARRAY_FREE(&saves->reads);
}
