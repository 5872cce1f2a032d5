#include "compiler/cli/request.h"

#include <string.h>

#include "base/memory.h"
#include "base/unicode.h"
#include "compiler/cli/calls.h"
#include "compiler/cli/session.h"

typedef struct {
    const Server *server;
    json_t *message;
    Session session;
    Calls calls;
    Arena arena;
    int current_call; /* or -1 */
    json_t *sent;     /* how many events of each kind */
} Request;

static json_int_t sent_count(const Request *request, const char *kind) {
    return json_integer_value(json_object_get(request->sent, kind));
}

static void forward_event(void *listener, json_t *event) {
    Request *request = listener;
    const char *name = json_string_value(json_object_get(event, "event"));
    json_object_set_new(request->sent, name, json_integer(sent_count(request, name) + 1));
    request->server->send(request->server->channel, event);
}

static void send_event(const Request *request, json_t *event) {
    log_event(request->session.log, event);
}

static const char *text_field(const json_t *object, const char *key, const char *otherwise) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : otherwise;
}

static Nudges read_nudges(Request *request) {
    const json_t *list = json_object_get(request->message, "nudges");
    Nudge *nudges = ARENA_ARRAY(&request->arena, Nudge, json_array_size(list));
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *given = json_array_get(list, i);
        nudges[i] =
            (Nudge){.size = json_number_value(json_object_get(given, "size")),
                    .most_steps = json_integer_value(json_object_get(given, "most_steps")),
                    .salt = (int)json_integer_value(json_object_get(given, "salt")),
                    .sign = json_integer_value(json_object_get(given, "sign")) < 0 ? -1 : 1};
    }
    return (Nudges){nudges, json_array_size(list)};
}

static bool run_program(Request *request, Error *error) {
    json_t *message = request->message;
    const json_t *source = json_object_get(message, "program");
    if (!string_equal(text_field(message, "request", ""), "run") || !json_is_string(source)) {
        return error_raise(error, "SettingError",
                           "the driver expects a `run` request with a program");
    }
    json_t *given = json_object_get(message, "params");
    Parameter *parameters = ARENA_ARRAY(&request->arena, Parameter, json_object_size(given));
    ProgramText program = {.name = text_field(message, "file", "<program>"),
                           .bytes = json_string_value(source),
                           .size = json_string_length(source),
                           .parameters = parameters};
    for (void *next = json_object_iter(given); next; next = json_object_iter_next(given, next)) {
        const char *name = json_object_iter_key(next);
        parameters[program.parameter_count++] = (Parameter){name, text_field(given, name, "")};
    }
    /* What is under `if __name__ == "__main__":` is for when the program runs as a script. */
    if (json_array_size(json_object_get(message, "calls"))) {
        interpreter_set_global(request->session.interpreter, "__name__",
                               value_string("__program__"));
    }
    return session_run(&request->session, &program, error);
}

static bool bind_inputs(Request *request, Error *error) {
    const json_t *inputs = json_object_get(request->message, "inputs");
    const char *path = text_field(request->message, "input_file", NULL);
    Arena arena = {0};
    StoredTensors tensors = {0};
    bool bound = !path || tensor_file_read(path, &arena, &tensors, error);
    for (size_t i = 0; bound && i < json_array_size(inputs); i++) {
        const json_t *input = json_array_get(inputs, i);
        const char *name = text_field(input, "name", "");
        const StoredTensor *stored = stored_tensor_find(&tensors, name);
        bool on_gpu = string_equal(text_field(input, "device", "cpu"), "cuda");
        bound = stored ? calls_add_input(&request->calls, name, stored,
                                         on_gpu ? DEVICE_CUDA : DEVICE_CPU,
                                         json_is_true(json_object_get(input, "grad")), error)
                       : error_raise(error, "SettingError", "the input file lacks '%s'", name);
    }
    ARRAY_FREE(&tensors);
    arena_release(&arena);
    return bound;
}

static bool run_calls(Request *request, Error *error) {
    const json_t *calls = json_object_get(request->message, "calls");
    bool ran = true;
    for (size_t i = 0; ran && i < json_array_size(calls); i++) {
        const char *expression = json_string_value(json_array_get(calls, i));
        request->current_call = (int)i;
        send_event(request, json_pack("{s:s, s:i}", "event", "call", "index", (int)i));
        Text structure = {0};
        size_t outputs;
        ran = calls_run(&request->calls, expression ? expression : "", &structure, &outputs, error);
        if (ran) {
            send_event(request,
                       json_pack("{s:s, s:i, s:o, s:I}", "event", "result", "index", (int)i,
                                 "structure", json_printable(text_string(&structure)), "outputs",
                                 (json_int_t)outputs));
        }
        text_free(&structure);
    }
    return ran;
}

static void send_kernel_time(void *listener, const char *name, double seconds) {
    const Request *request = listener;
    send_event(request, json_pack("{s:s, s:i, s:s, s:f}", "event", "kernel_time", "index",
                                  request->current_call, "name", name, "seconds", seconds));
}

/* Only after every call has run once, because a repeat may change what the next call reads. */
static bool time_calls(Request *request, const json_t *bench, Error *error) {
    double seconds = json_number_value(json_object_get(bench, "seconds"));
    for (size_t i = 0; json_is_object(bench) && i < request->calls.calls.count; i++) {
        request->current_call = (int)i;
        double best;
        if (!calls_time(&request->calls, i, seconds, &best, error) ||
            (json_is_true(json_object_get(bench, "profile")) &&
             !calls_profile(&request->calls, i, (StepWatcher){send_kernel_time, request}, error))) {
            return false;
        }
        send_event(request,
                   json_pack("{s:s, s:i, s:f, s:f}", "event", "timing", "index", (int)i, "seconds",
                             best, "first_seconds", request->calls.calls.items[i].first_seconds));
    }
    return true;
}

static void send_error(const Request *request, const Error *error) {
    Text traceback = {0};
    interpreter_describe_error(request->session.interpreter, error, &traceback);
    const char *kind = error_is(error, LOG_HELP) ? "SettingError" : error->kind;
    json_t *event = json_pack(
        "{s:s, s:s, s:o, s:o}", "event", "error", "kind", kind ? kind : "RuntimeError", "message",
        json_printable(error->message), "traceback", json_printable(text_string(&traceback)));
    text_free(&traceback);
    const char *file = error->where.file;
    if (file && string_equal(file, CALL_FILE)) {
        json_object_set_new(event, "call", json_integer(request->current_call));
    } else if (file) {
        json_object_set_new(event, "line", json_integer(error->where.line));
    }
    if (file && error->where.column) {
        json_object_set_new(event, "column", json_integer(error->where.column));
    }
    send_event(request, event);
}

/* ---- The end of a request ---- */

static void restart_peaks(const Context *context) {
    for (int kind = 0; kind < DEVICE_COUNT; kind++) {
        if (context->devices[kind]) {
            context->devices[kind]->peak_bytes = context->devices[kind]->live_bytes;
        }
    }
}

static size_t peak_bytes(const Context *context) {
    size_t bytes = 0;
    for (int kind = 0; kind < DEVICE_COUNT; kind++) {
        bytes += context->devices[kind] ? context->devices[kind]->peak_bytes : 0;
    }
    return bytes;
}

static const char *coarsest_dtype(const Interpreter *interpreter) {
    static const DType coarsest_first[] = {DTYPE_BFLOAT16, DTYPE_FLOAT16, DTYPE_FLOAT32,
                                           DTYPE_FLOAT64};
    for (size_t i = 0; i < COUNT(coarsest_first); i++) {
        if (interpreter->dtypes_made & 1U << coarsest_first[i]) {
            return dtype_name(coarsest_first[i]);
        }
    }
    return NULL;
}

/* After an error such as an illegal address, every later call in this process would fail. */
static bool has_lost_cuda(const Context *context) {
    Device *gpu = context->devices[DEVICE_CUDA];
    return gpu && !gpu->methods->synchronize(gpu, &(Error){0});
}

static json_t *done_event(const Request *request, size_t peak, bool drew_random_numbers) {
    json_t *operations = json_array();
    FOR_EACH(entry, &request->server->context->used_operations.entries) {
        json_array_append_new(operations, json_string(entry->key));
    }
    return json_pack("{s:s, s:I, s:I, s:O, s:o, s:I, s:b, s:b, s:s*}", "event", "done", "graphs",
                     sent_count(request, "graph"), "plans", sent_count(request, "plan"), "sent",
                     request->sent, "operations", operations, "peak_bytes", (json_int_t)peak,
                     "random", drew_random_numbers, "spent",
                     has_lost_cuda(request->server->context), "precision",
                     coarsest_dtype(request->session.interpreter));
}

/* Answers each `sample`. The last `done`, which is the caller's, answers whatever comes next. */
static bool hold(Request *request, size_t peak, Error *error) {
    const Server *server = request->server;
    for (bool is_sample = true; is_sample;) {
        json_t *done = done_event(request, peak, false);
        fflush(server->output);
        server->send(server->channel, done);
        json_decref(done);
        json_object_clear(request->sent);

        json_t *message = server->receive(server->channel);
        is_sample = string_equal(text_field(message, "request", ""), "sample");
        bool ok = !is_sample || time_calls(request, json_object_get(message, "bench"), error);
        json_decref(message);
        if (!ok) {
            return false;
        }
    }
    return true;
}

static json_t *run(Request *request) {
    const Server *server = request->server;
    Context *context = server->context;
    json_t *message = request->message;
    const char *result_file = text_field(message, "result_file", NULL);
    const json_t *bench = json_object_get(message, "bench");
    SessionOptions options = {.logs = text_field(message, "logs", NULL),
                              .dumps = text_field(message, "dump", NULL),
                              .output = server->output,
                              .sink = forward_event,
                              .listener = request,
                              .eager = string_equal(text_field(message, "mode", ""), "eager"),
                              .verify = true};
    Error error;
    bool ran = session_open(&request->session, context, server->table, &options, &error);
    request->calls = (Calls){
        .interpreter = request->session.interpreter,
        .seed = (uint64_t)json_integer_value(json_object_get(message, "seed")),
        .recorder =
            result_file ? recorder_new(request->session.interpreter, read_nudges(request)) : NULL,
        .will_be_timed = json_is_object(bench)};
    Recorder *recorder = request->calls.recorder;
    context_seed(context, request->calls.seed);
    uint64_t first_key = context->random_key;
    restart_peaks(context);

    ran = ran && run_program(request, &error) &&
          (!recorder || recorder_end_top_level(recorder, &error)) && bind_inputs(request, &error) &&
          run_calls(request, &error) && (!recorder || recorder_end(recorder, &error));
    size_t peak = peak_bytes(context); /* before the repeats, whose number depends on a clock */
    if (!ran || !time_calls(request, bench, &error) ||
        (json_is_true(json_object_get(bench, "hold")) && !hold(request, peak, &error))) {
        send_error(request, &error);
        request->session.interpreter->traceback.count = 0;
    }
    if (recorder && !recorder_write(recorder, result_file, &error)) {
        send_error(request, &error);
    }
    return done_event(request, peak, context->random_key != first_key);
}

void request_answer(const Server *server, json_t *message) {
    Request request = {
        .server = server, .message = message, .current_call = -1, .sent = json_object()};
    Device *cpu = server->context->devices[DEVICE_CPU];
    int thread_count = cpu->thread_count;
    json_t *done = run(&request);
    cpu->thread_count = thread_count;
    recorder_free(request.calls.recorder);
    calls_free(&request.calls);
    session_close(&request.session);
    arena_release(&request.arena);
    fflush(server->output);
    server->send(server->channel, done);
    json_decref(done);
    json_decref(request.sent);
}
