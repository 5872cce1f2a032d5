#include "compiler/capture/entry.h"

#include "base/memory.h"

Entry *entry_new(void) {
    Entry *entry = NEW(Entry);
    entry->guards.symbols = symbols_new();
    return entry;
}

void entry_free(Entry *entry) {
    if (!entry) {
        return;
    }
    FOR_EACH(string, &entry->strings) {
        value_release(*string);
    }
    if (entry->program) {
        program_release(entry->program);
    }
    ARRAY_FREE(&entry->strings);
    ARRAY_FREE(&entry->outputs);
    journal_free(&entry->journal);
    guards_free(&entry->guards);
    free(entry);
}

Value entry_keep(Entry *entry, Value constant) {
    if (constant.kind == VALUE_STRING) {
        ARRAY_PUSH(&entry->strings, value_retain(constant));
    }
    return constant;
}

bool entry_run_graph(Entry *entry, Interpreter *interpreter, Error *error) {
    return !entry->program || program_run(entry->program, &interpreter->eager, entry->guards.inputs.items,
        entry->guards.slots.items, entry->outputs.items, error);
}

bool entry_finish(Entry *entry, Interpreter *interpreter, Frame *frame, Error *error) {
    bool replayed =
        journal_replay(&entry->journal, interpreter, frame, &entry->guards, entry->outputs.items, error);
    FOR_EACH(output, &entry->outputs) {
        tensor_release(*output);
    }
    frame->returned = replayed && entry->ending == ENDING_RETURN;
    return replayed;
}
