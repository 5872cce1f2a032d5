#include "harness/run/observation.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

void observation_free(Observation *observation) {
    FOR_EACH(event, &observation->events) {
        json_decref(event->json);
    }
    ARRAY_FREE(&observation->events);
    run_values_free(&observation->values);
    text_free(&observation->output);
    text_free(&observation->errors);
    arena_release(&observation->arena);
    *observation = (Observation){0};
}

bool observation_fail(Observation *observation, Ending ending, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    observation->ending = ending;
    error_vraise(&observation->problem, NULL, format, arguments);
    va_end(arguments);
    return false;
}

bool observation_is_complete(const Observation *observation) {
    return observation->events.count && ARRAY_LAST(&observation->events).kind == EVENT_DONE;
}

/* Events are in the order of their calls. */
static size_t count_before_call(const Observation *observation, int call) {
    size_t low = 0;
    size_t high = observation->events.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (observation->events.items[middle].call < call) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

Events observation_events(const Observation *observation, int call) {
    if (call == CALL_ANY || !observation->events.count) {
        return (Events){observation->events.items, observation->events.count};
    }
    size_t first = count_before_call(observation, call);
    return (Events){observation->events.items + first,
                    count_before_call(observation, call + 1) - first};
}

const char *event_text(const Event *event, const char *field) {
    const char *text = json_string_value(json_object_get(event->json, field));
    return text ? text : "";
}

int64_t event_integer(const Event *event, const char *field, int64_t otherwise) {
    json_t *value = json_object_get(event->json, field);
    return json_is_integer(value) ? json_integer_value(value) : otherwise;
}

json_t *observation_fact(const Observation *observation, const char *field) {
    return json_object_get(ARRAY_LAST(&observation->events).json, field);
}

const Event *observation_error(const Observation *observation) {
    FOR_EACH(event, &observation->events) {
        if (event->kind == EVENT_ERROR) {
            return event;
        }
    }
    return NULL;
}

bool observation_covers(const Observation *observation, const char *subject) {
    json_t *more = observation_fact(observation, "also_observes");
    for (size_t i = 0; i < json_array_size(more); i++) {
        const char *name = json_string_value(json_array_get(more, i));
        if (name && string_equal(name, subject)) {
            return true;
        }
    }
    return strings_contain(&observation->hello->observes, subject);
}

int64_t observation_count(const Observation *observation, EventKind kind, int call) {
    int64_t count = 0;
    Events events = observation_events(observation, call);
    FOR_EACH(event, &events) {
        count += event->kind == kind;
    }
    return count;
}

int64_t observation_kernels(const Observation *observation, bool backward, int call) {
    int64_t count = 0;
    Events events = observation_events(observation, call);
    FOR_EACH(event, &events) {
        if (event->kind == EVENT_PLAN && event->is_backward == backward) {
            FOR_EACH(step, &event->steps) {
                count += step->is_kernel;
            }
        }
    }
    return count;
}

int64_t observation_graph_breaks(const Observation *observation, int call) {
    Map lines = {0};
    Text key = {0};
    Events events = observation_events(observation, call);
    FOR_EACH(event, &events) {
        if (event->kind == EVENT_GRAPH_BREAK) {
            text_truncate(&key, 0);
            text_format(&key, "%s:%d", event->file, event->line);
            map_entry(&lines, key.bytes, key.length);
        }
    }
    int64_t count = (int64_t)lines.entries.count;
    text_free(&key);
    map_free(&lines);
    return count;
}

const StoredTensor *observation_output(const Observation *observation, int call, int64_t index) {
    char name[48];
    snprintf(name, sizeof name, "call%d.out%" PRId64, call, index);
    const RunValue *value = run_values_find(&observation->values, name);
    return value ? value->tensor : NULL;
}

bool observation_read_results(Observation *observation, const char *path, Error *error) {
    if (!run_values_read(path, &observation->values, error)) {
        return error_set(error, "the driver's results are not usable: %s", error->message);
    }
    FOR_EACH(event, &observation->events) {
        int64_t outputs = event->kind == EVENT_RESULT ? event_integer(event, "outputs", 0) : 0;
        for (int64_t index = 0; index < outputs; index++) {
            if (!observation_output(observation, event->call, index)) {
                return error_set(error, "the driver's results lack an output that it counted");
            }
        }
    }
    return true;
}

size_t operations_count(const Operations *operations, const char *name) {
    size_t count = 0;
    FOR_EACH(operation, operations) {
        count += string_equal(operation->name, name);
    }
    return count;
}

void operations_describe(const Operations *operations, Text *out) {
    Arena arena = {0};
    Map counts = {0};
    FOR_EACH(operation, operations) {
        MapEntry *entry = map_entry(&counts, operation->name, strlen(operation->name));
        entry->value = entry->value ? entry->value : ARENA_NEW(&arena, size_t);
        ++*(size_t *)entry->value;
    }
    FOR_EACH(entry, &counts.entries) {
        size_t count = *(const size_t *)entry->value;
        text_format(out, "%s%s", entry == counts.entries.items ? "" : ", ",
                    (const char *)entry->key);
        if (count > 1) {
            text_format(out, " x%zu", count);
        }
    }
    text_append(out, operations->count ? "" : "(none)");
    map_free(&counts);
    arena_release(&arena);
}
