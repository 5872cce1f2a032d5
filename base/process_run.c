/* Runs a child to its end, feeding it and capturing what it prints. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/process.h"

enum {
    POLL_MILLISECONDS = 20,
};

static void close_if_open(int *descriptor) {
    if (*descriptor >= 0) {
        close(*descriptor);
        *descriptor = -1;
    }
}

/* One of the child's outputs. */
typedef struct {
    int reader;
    int writer;
    Text *text;
} Capture;

static bool capture_open(Capture *capture) {
    int ends[2];
    if (!capture->text) {
        return true;
    }
    if (pipe2(ends, O_CLOEXEC) != 0) {
        return false;
    }
    capture->reader = ends[0];
    capture->writer = ends[1];
    return fcntl(capture->reader, F_SETFL, O_NONBLOCK) == 0;
}

/* Returns whether it read anything. `room` counts down the bytes that may still be kept. */
static bool capture_read(Capture *capture, size_t *room, bool *truncated) {
    char chunk[16384];
    ssize_t got = capture->reader < 0 ? 0 : read(capture->reader, chunk, sizeof chunk);
    if (got <= 0) {
        if (got == 0 || (errno != EAGAIN && errno != EINTR)) {
            close_if_open(&capture->reader);
        }
        return false;
    }
    size_t kept = (size_t)got < *room ? (size_t)got : *room;
    text_append_bytes(capture->text, chunk, kept);
    *room -= kept;
    *truncated |= kept < (size_t)got;
    return true;
}

/* Takes what the pipe holds now, without waiting for a descendant that keeps it open or full. */
static void capture_drain(Capture *capture, size_t *room, bool *truncated) {
    for (int turns = 0; turns < 128 && capture_read(capture, room, truncated); turns++) {
    }
}

static ProcessEnd watch(pid_t pid, ProcessRun *run, Capture captures[2]) {
    bool is_guarded = run->timeout_seconds > 0 || run->cancel;
    double deadline = clock_seconds() + run->timeout_seconds;
    size_t room = run->output_limit ? run->output_limit : (size_t)-1;
    /* It only spares a delay; without it, the loop still looks at the child now and then. */
    int exit_notice = is_guarded ? (int)syscall(SYS_pidfd_open, pid, 0) : -1;
    bool timed_out = false;
    while (!process_has_ended(pid)) {
        if (!is_guarded && captures[0].reader < 0 && captures[1].reader < 0) {
            siginfo_t information;
            waitid(P_PID, (id_t)pid, &information, WEXITED | WNOWAIT);
            continue;
        }
        struct pollfd waits[] = {
            {.fd = captures[0].reader, .events = POLLIN},
            {.fd = captures[1].reader, .events = POLLIN},
            {.fd = run->cancel ? *run->cancel : -1, .events = POLLIN},
            {.fd = exit_notice, .events = POLLIN},
        };
        bool is_blind = exit_notice < 0 && captures[0].reader < 0 && captures[1].reader < 0;
        poll(waits, COUNT(waits), is_blind ? 1 : POLL_MILLISECONDS);
        for (int i = 0; i < 2; i++) {
            if (waits[i].revents) {
                capture_read(&captures[i], &room, &run->truncated);
            }
        }
        timed_out =
            run->timeout_seconds > 0 && clock_seconds() > deadline && !process_has_ended(pid);
        if (timed_out || waits[2].revents || (run->truncated && run->stops_at_limit)) {
            break;
        }
    }
    close_if_open(&exit_notice);
    ProcessEnd end = process_stop(pid);
    end.timed_out = timed_out;
    capture_drain(&captures[0], &room, &run->truncated);
    capture_drain(&captures[1], &room, &run->truncated);
    return end;
}

/* A file in memory, unlike a pipe, cannot block the parent or raise SIGPIPE in it. */
static bool input_open(const char *bytes, size_t size, int *descriptor) {
    if (!bytes) {
        return true;
    }
    *descriptor = memfd_create("input", MFD_CLOEXEC);
    return *descriptor >= 0 && file_write_all(*descriptor, bytes, size) &&
           lseek(*descriptor, 0, SEEK_SET) == 0;
}

bool process_run(const Command *command, ProcessRun *run, Error *error) {
    bool is_joined = run->errors == run->output;
    Capture captures[2] = {
        {.reader = -1, .writer = -1, .text = run->output},
        {.reader = -1, .writer = -1, .text = is_joined ? NULL : run->errors},
    };
    int input = -1;
    int attachment = -1;
    pid_t pid = 0;
    run->truncated = false;

    bool ok = (input_open(run->input, run->input_size, &input) &&
               input_open(run->attachment, run->attachment_size, &attachment) &&
               capture_open(&captures[0]) && capture_open(&captures[1])) ||
              error_system(error, "cannot run %s", command->argv[0]);
    int descriptors[] = {input, captures[0].writer, captures[is_joined ? 0 : 1].writer, attachment};
    int count = (int)COUNT(descriptors) - !run->attachment;
    ok = ok && process_start(command, descriptors, count, &pid, error);
    close_if_open(&input);
    close_if_open(&attachment);
    close_if_open(&captures[0].writer);
    close_if_open(&captures[1].writer);
    if (ok) {
        run->end = watch(pid, run, captures);
    }
    close_if_open(&captures[0].reader);
    close_if_open(&captures[1].reader);
    return ok;
}
