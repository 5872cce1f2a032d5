#include "compiler/cli/driver.h"

#include <fcntl.h>

#include "base/file.h"
#include "base/instructions.h"
#include "base/memory.h"
#include "base/unicode.h"
#include "compiler/cli/request.h"
#include "kernels/cuda/device.h"

enum {
    PROTOCOL_VERSION = 1,
};

typedef struct {
    FILE *requests;
    int descriptor;
    bool broken;
} Channel;

static void send_event(void *listener, json_t *event) {
    Channel *channel = listener;
    char *line = json_dumps(event, JSON_COMPACT);
    Text text = {0};
    text_format(&text, "%s\n", line ? line : "");
    channel->broken |= !line || !file_write_all(channel->descriptor, text.bytes, text.length);
    text_free(&text);
    free(line);
}

static json_t *hello(Context *context) {
    static const char *const observed[] = {
        "graphs",     "recompiles", "graph_breaks", "autodiff",   "fusion", "backward_fusion",
        "cudagraphs", "logs",       "phase_times",  "phase_work", "timing", "samples",
    };
    Error error;
    if (!context_device(context, DEVICE_CPU, &error)) {
        return json_pack("{s:s, s:o}", "event", "unavailable", "message",
                         json_printable(error.message));
    }
    json_t *observes = json_array();
    for (size_t i = 0; i < COUNT(observed); i++) {
        json_array_append_new(observes, json_string(observed[i]));
    }
    if (instructions_countable()) {
        json_array_append_new(observes, json_string("phase_instructions"));
    }
    json_t *devices = json_object();
    json_t *unusable = json_object();
    for (DeviceKind kind = 0; kind < DEVICE_COUNT; kind++) {
        const Device *device = context_device(context, kind, &error);
        if (device) {
            json_object_set_new(devices, device_kind_name(kind),
                                json_printable(device->description));
        } else if (!cuda_is_absent(&error)) {
            json_object_set_new(unusable, device_kind_name(kind), json_printable(error.message));
        }
    }
    return json_pack("{s:s, s:i, s:s, s:s, s:o, s:o, s:o}", "event", "hello", "protocol",
                     PROTOCOL_VERSION, "driver", "fusec", "version", PROJECT_VERSION, "observes",
                     observes, "devices", devices, "unusable", unusable);
}

/* A line that is not JSON becomes null, which gets an error as any other wrong request does. */
static json_t *receive_request(void *listener) {
    Channel *channel = listener;
    char *line = NULL;
    size_t capacity = 0;
    ssize_t length = channel->broken ? -1 : getline(&line, &capacity, channel->requests);
    json_t *message = length < 0 ? NULL : json_loadb(line, (size_t)length, JSON_ALLOW_NUL, NULL);
    free(line);
    return message || length < 0 ? message : json_null();
}

static bool answer_requests(const Server *server, Channel *channel, Error *error) {
    for (json_t *message; (message = receive_request(channel));) {
        request_answer(server, message);
        json_decref(message);
        context_shed_kernels(server->context);
    }
    return channel->broken || feof(channel->requests) ||
           error_system(error, "cannot read a request");
}

bool driver_serve(int requests, int events, FILE *output, Error *error) {
    /* The C compiler, and any other child, must not hold the channel open. */
    bool usable =
        fcntl(requests, F_SETFD, FD_CLOEXEC) == 0 && fcntl(events, F_SETFD, FD_CLOEXEC) == 0;
    FILE *stream = usable ? fdopen(requests, "r") : NULL;
    if (!stream) {
        return error_system(error, "--driver needs descriptors %d and %d, as fusecheck gives them",
                            requests, events);
    }
    Channel channel = {stream, .descriptor = events};
    Server server = {context_new(), function_table_new(), output,
                     send_event,    receive_request,      &channel};
    json_t *greeting = hello(server.context);
    send_event(&channel, greeting);
    json_decref(greeting);
    bool answered =
        !server.context->devices[DEVICE_CPU] || answer_requests(&server, &channel, error);
    fclose(stream);
    function_table_free(server.table);
    context_free(server.context);
    return answered &&
           (!channel.broken || error_set(error, "cannot send events to descriptor %d", events));
}
