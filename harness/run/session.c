#include "harness/run/session.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "harness/case/encoding.h"
#include "harness/case/limits.h"

/* In the order of the child's descriptors, from 1. */
typedef enum {
    PIPE_OUTPUT,
    PIPE_ERRORS,
    PIPE_REQUESTS,
    PIPE_EVENTS,
    PIPE_COUNT,
} Pipe;

enum {
    LOOK_AGAIN_MILLISECONDS = 100,
    DYING_SECONDS = 2,
};

struct Session {
    pid_t pid; /* 0 once it has been waited for */
    int pipes[PIPE_COUNT];
    Text received[PIPE_COUNT]; /* what has come and is not yet handed on */
    size_t consumed;           /* of the received events */
    size_t searched;           /* how far they are known to hold no newline */
    size_t event_bytes;        /* since the request */
    const char *unsent;
    size_t unsent_size;
    double deadline;
    const Interrupt *interrupt;
    json_t *hello;
    bool is_paused;
};

static void close_pipe(Session *session, Pipe pipe) {
    if (session->pipes[pipe] >= 0) {
        close(session->pipes[pipe]);
        session->pipes[pipe] = -1;
    }
}

/* Returns whether anything came. */
static bool receive(Session *session, Pipe pipe) {
    char chunk[65536];
    ssize_t got = session->pipes[pipe] < 0 ? 0 : read(session->pipes[pipe], chunk, sizeof chunk);
    if (got > 0) {
        text_append_bytes(&session->received[pipe], chunk, (size_t)got);
        session->event_bytes += pipe == PIPE_EVENTS ? (size_t)got : 0;
    } else if (got == 0 || (errno != EAGAIN && errno != EINTR)) {
        close_pipe(session, pipe);
    }
    return got > 0;
}

static void send_more(Session *session) {
    ssize_t sent = write(session->pipes[PIPE_REQUESTS], session->unsent, session->unsent_size);
    if (sent > 0) {
        session->unsent += sent;
        session->unsent_size -= (size_t)sent;
    } else if (errno != EAGAIN && errno != EINTR) {
        session->unsent_size = 0; /* the driver has gone, which its other pipes will tell */
    }
}

/* Waits until any pipe is ready, and serves those that are. Returns whether any was. */
static bool pump(Session *session, int milliseconds) {
    struct pollfd waits[PIPE_COUNT + 1];
    for (Pipe pipe = 0; pipe < PIPE_COUNT; pipe++) {
        waits[pipe] = (struct pollfd){.fd = session->pipes[pipe], .events = POLLIN};
    }
    waits[PIPE_REQUESTS].events = POLLOUT;
    waits[PIPE_REQUESTS].fd = session->unsent_size ? session->pipes[PIPE_REQUESTS] : -1;
    waits[PIPE_COUNT] = (struct pollfd){
        .fd = session->interrupt ? session->interrupt->descriptor : -1, .events = POLLIN};
    int ready = poll(waits, COUNT(waits), milliseconds);
    for (Pipe pipe = 0; ready > 0 && pipe < PIPE_COUNT; pipe++) {
        if (waits[pipe].revents && pipe == PIPE_REQUESTS) {
            send_more(session);
        } else if (waits[pipe].revents) {
            receive(session, pipe);
        }
    }
    return ready > 0;
}

static bool is_flooded(const Session *session) {
    return session->received[PIPE_OUTPUT].length + session->received[PIPE_ERRORS].length >
           MAX_OUTPUT_BYTES;
}

void session_pause(Session *session) {
    session->is_paused = session->pid && kill(-session->pid, SIGSTOP) == 0;
}

static void resume(Session *session) {
    if (session->is_paused) {
        kill(-session->pid, SIGCONT);
        session->is_paused = false;
    }
}

/* `timed_out` says that it had to be killed. */
static ProcessEnd stop(Session *session, double patience) {
    double deadline = clock_seconds() + patience;
    resume(session);
    session->unsent_size = 0;
    close_pipe(session, PIPE_REQUESTS);
    bool has_ended = false;
    while (!(has_ended = process_has_ended(session->pid)) && clock_seconds() < deadline &&
           !is_flooded(session) && session->event_bytes <= MAX_EVENT_BYTES &&
           !interrupt_is_pending(session->interrupt)) {
        pump(session, 1);
    }
    ProcessEnd end = process_stop(session->pid);
    end.timed_out = !has_ended;
    session->pid = 0;
    return end;
}

static void drain_output(Session *session) {
    while (!is_flooded(session) &&
           (receive(session, PIPE_OUTPUT) || receive(session, PIPE_ERRORS))) {
    }
}

static void hand_over_output(Session *session, Observation *observation) {
    Text *texts[] = {[PIPE_OUTPUT] = &observation->output, [PIPE_ERRORS] = &observation->errors};
    drain_output(session);
    for (Pipe pipe = 0; pipe < COUNT(texts); pipe++) {
        Text *received = &session->received[pipe];
        text_append_printable(texts[pipe], text_string(received), received->length);
        text_free(received);
    }
}

static bool fail_by_ending(ProcessEnd end, const char *when, Observation *observation) {
    Text how = {0};
    if (end.timed_out) {
        text_append(&how, "closed its channel");
    } else {
        process_describe_end(end, &how);
    }
    observation_fail(observation, ENDING_BROKEN, "the driver %s %s", how.bytes, when);
    text_free(&how);
    return false;
}

static bool is_within_limits(const Session *session, Observation *observation) {
    if (is_flooded(session)) {
        return observation_fail(observation, ENDING_BROKEN,
                                "the driver's output passed the limit of %d bytes",
                                MAX_OUTPUT_BYTES);
    }
    return session->event_bytes <= MAX_EVENT_BYTES ||
           observation_fail(observation, ENDING_BROKEN,
                            "the driver's events passed the limit of %d bytes", MAX_EVENT_BYTES);
}

static bool wait_for_more(Session *session, Observation *observation) {
    if (session->pipes[PIPE_EVENTS] < 0) {
        return fail_by_ending(stop(session, DYING_SECONDS),
                              session->hello ? "before it was done" : "before it said hello",
                              observation);
    }
    if (!is_within_limits(session, observation)) {
        return false;
    }
    if (clock_seconds() > session->deadline) {
        return observation_fail(observation, ENDING_TIMEOUT, "the driver timed out");
    }
    /* A descendant may hold the pipes open, so silence needs a look at the process itself. */
    if (!pump(session, LOOK_AGAIN_MILLISECONDS) && process_has_ended(session->pid) &&
        !receive(session, PIPE_EVENTS)) {
        close_pipe(session, PIPE_EVENTS);
    }
    return !interrupt_is_pending(session->interrupt) ||
           observation_fail(observation, ENDING_INTERRUPTED, "interrupted");
}

static json_t *next_event(Session *session, Observation *observation) {
    Text *events = &session->received[PIPE_EVENTS];
    const char *end = NULL;
    while (!(end = memchr(text_string(events) + session->searched, '\n',
                          events->length - session->searched))) {
        session->searched = events->length;
        if (!wait_for_more(session, observation)) {
            return NULL;
        }
    }
    const char *line = events->bytes + session->consumed;
    size_t length = (size_t)(end - line);
    json_t *json = json_loadb(line, length, 0, NULL);
    if (!json) {
        Text excerpt = {0};
        text_append_printable(&excerpt, line, length < 80 ? length : 80);
        observation_fail(observation, ENDING_BROKEN,
                         "the driver sent a line that is not JSON: '%s'", text_string(&excerpt));
        text_free(&excerpt);
    }
    session->consumed += length + 1;
    if (session->consumed == events->length) {
        text_truncate(events, 0);
        session->consumed = 0;
    }
    session->searched = session->consumed;
    return json;
}

static bool spawn(Session *session, const Command *command, Error *error) {
    int descriptors[PIPE_COUNT + 1] = {-1, -1, -1, -1, -1};
    bool ok = true;
    for (Pipe pipe = 0; pipe < PIPE_COUNT; pipe++) {
        int ends[2] = {-1, -1};
        int ours = pipe == PIPE_REQUESTS;
        ok = ok && ((pipe2(ends, O_CLOEXEC) == 0 && fcntl(ends[ours], F_SETFL, O_NONBLOCK) == 0) ||
                    error_system(error, "cannot run %s", command->argv[0]));
        session->pipes[pipe] = ends[ours];
        descriptors[pipe + 1] = ends[!ours];
    }
    Command leader = *command;
    leader.own_group = true;
    ok = ok && process_start(&leader, descriptors, COUNT(descriptors), &session->pid, error);
    for (size_t i = 0; i < COUNT(descriptors); i++) {
        if (descriptors[i] >= 0) {
            close(descriptors[i]);
        }
    }
    return ok;
}

Session *session_start(const Command *command, double timeout, const Interrupt *interrupt,
                       Observation *failure) {
    Session *session = NEW(Session);
    session->interrupt = interrupt;
    session->deadline = clock_seconds() + timeout;
    if (spawn(session, command, &failure->problem)) {
        session->hello = next_event(session, failure);
    }
    if (session->hello) {
        /* What it printed while starting is no part of the first case's output. */
        Observation discarded = {0};
        hand_over_output(session, &discarded);
        observation_free(&discarded);
        return session;
    }
    if (failure->ending == ENDING_TIMEOUT) {
        error_set(&failure->problem, "the driver did not say hello within %g s", timeout);
    }
    failure->ending = failure->ending == ENDING_INTERRUPTED ? failure->ending : ENDING_BAD_SETUP;
    hand_over_output(session, failure);
    session_end(session, 0, NULL);
    return NULL;
}

json_t *session_hello(const Session *session) {
    return session->hello;
}

bool session_is_alive(const Session *session) {
    return session->pid && !process_has_ended(session->pid);
}

static bool read_events(Session *session, Observation *observation) {
    while (!observation_is_complete(observation)) {
        json_t *json = next_event(session, observation);
        if (!json) {
            return false;
        }
        if (!observation_add(observation, json, &observation->problem)) {
            observation->ending = ENDING_BROKEN;
            return false;
        }
    }
    if (session->received[PIPE_EVENTS].length) {
        return observation_fail(observation, ENDING_BROKEN, "the driver sent more after 'done'");
    }
    /* The driver wrote its output before its last event, so all of it is in the pipes by now. */
    drain_output(session);
    return is_within_limits(session, observation);
}

static int append_json(const char *bytes, size_t size, void *text) {
    text_append_bytes(text, bytes, size);
    return 0;
}

bool session_ask(Session *session, json_t *request, double timeout, Observation *observation) {
    Text line = {0};
    json_dump_callback(request, append_json, &line, JSON_COMPACT);
    text_append_char(&line, '\n');
    session->unsent = line.bytes;
    session->unsent_size = line.length;
    session->event_bytes = 0;
    session->deadline = clock_seconds() + timeout;
    resume(session);
    send_more(session);
    bool ok = read_events(session, observation);
    session->unsent_size = 0;
    text_free(&line);
    if (!ok && session->pid) {
        stop(session, 0);
    }
    hand_over_output(session, observation);
    return ok;
}

void session_end(Session *session, double patience, Observation *failure) {
    if (!session) {
        return;
    }
    ProcessEnd end = session->pid ? stop(session, patience) : (ProcessEnd){0};
    if (failure && !end.timed_out && (end.signal || end.exit_status)) {
        fail_by_ending(end, "on its way out", failure);
        hand_over_output(session, failure);
    }
    for (Pipe pipe = 0; pipe < PIPE_COUNT; pipe++) {
        close_pipe(session, pipe);
        text_free(&session->received[pipe]);
    }
    json_decref(session->hello);
    free(session);
}
