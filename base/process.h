/* Child processes. No shell is ever involved, and argv[0] is looked up on PATH. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/text.h"

enum {
    PROCESS_MAX_DESCRIPTORS = 5,
};

typedef struct {
    const char *const *argv;        /* ends in NULL */
    const char *const *environment; /* "NAME=value" sets, "NAME" unsets; ends in NULL; optional */
    const char *folder;             /* where the child starts; optional */
    bool own_group;                 /* lead a process group, so that a kill reaches descendants */
} Command;

/* Starts the child with `descriptors[i]` as its descriptor i; -1 stands for /dev/null.
 * A program that cannot be started is an error that names it. */
bool process_start(const Command *command, const int *descriptors, int descriptor_count, pid_t *pid,
                   Error *error);

typedef struct {
    int exit_status; /* meaningful when `signal` is 0 */
    int signal;
    bool timed_out;
    double cpu_seconds;
    size_t peak_bytes;
} ProcessEnd;

/* Waits for the child to end. */
ProcessEnd process_wait(pid_t pid);

/* Ends the child, and its group if it leads one, and waits for it. They get SIGTERM, so that they
 * can remove their temporary files, and SIGKILL half a second later. */
ProcessEnd process_stop(pid_t pid);

/* Stops every child, for a program that must exit at once. It allocates nothing. Afterwards any
 * thread that starts or waits for a child blocks for good. */
void process_stop_all(void);

/* Looks without waiting, and leaves the child to be waited for. */
bool process_has_ended(pid_t pid);

/* Whether it exited by itself, in time, with this status. */
bool process_succeeded(ProcessEnd end, int exit_status);

/* Appends "exited with status 3", "ran out of time" or "was killed by signal 9 (Killed)". */
void process_describe_end(ProcessEnd end, Text *out);

typedef struct {
    const char *input; /* fed to standard input; optional */
    size_t input_size;
    const char *attachment; /* what the child finds in /dev/fd/3; optional */
    size_t attachment_size;
    double timeout_seconds; /* 0 for none */
    size_t output_limit;    /* what exceeds it is dropped, and `truncated` is set; 0 for none */
    bool stops_at_limit;    /* or else the child runs on */
    Text *output;           /* NULL discards */
    Text *errors;           /* NULL discards; may equal `output`, which keeps their order */
    const int *cancel;      /* a descriptor; the child is stopped once it is readable; optional */
    bool truncated;
    ProcessEnd end;
} ProcessRun;

/* Runs the child to its end, after which nothing is left of a group that it led. Returns false only
 * if it could not be started. */
bool process_run(const Command *command, ProcessRun *run, Error *error);

/* How many cores this process may run on. */
int process_usable_cores(void);
