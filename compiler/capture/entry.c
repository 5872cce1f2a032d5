#include "compiler/capture/entry.h"

#include "base/memory.h"
#include "compiler/lang/operators.h"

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
    ARRAY_FREE(&entry->assertions);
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

static void release_outputs(const Entry *entry) {
    FOR_EACH(output, &entry->outputs) {
        tensor_release(*output);
    }
}

static bool check_assertion(const Entry *entry, const Assertion *assertion,
                            Interpreter *interpreter, Error *error) {
    bool holds;
    if (!value_truth(interpreter, value_tensor(entry->outputs.items[assertion->output]), &holds,
                     error)) {
        return false;
    }
    if (!holds) {
        *error = (Error){.kind = "AssertionError", .where = assertion->stack->where};
    }
    return holds;
}

bool entry_run_graph(Entry *entry, Interpreter *interpreter, Error *error) {
    const Guards *guards = &entry->guards;
    if (entry->program && !program_run(entry->program, &interpreter->eager, guards->inputs.items,
                                       guards->slots.items, entry->outputs.items, error)) {
        return false;
    }
    FOR_EACH(assertion, &entry->assertions) {
        if (!check_assertion(entry, assertion, interpreter, error)) {
            release_outputs(entry);
            return false;
        }
    }
    return true;
}

bool entry_finish(Entry *entry, Interpreter *interpreter, Frame *frame, Error *error) {
    bool replayed = journal_replay(&entry->journal, interpreter, frame, &entry->guards,
                                   entry->outputs.items, error);
    release_outputs(entry);
    frame->returned = replayed && entry->ending == ENDING_RETURN;
    return replayed;
}
