#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"

enum {
    POLL_MILLISECONDS = 20,
};

static void close_if_open(int *descriptor) {
    if (*descriptor >= 0) {
        close(*descriptor);
        *descriptor = -1;
    }
}

static bool is_overridden(const char *variable, const char *const *changes) {
    size_t length = strcspn(variable, "=");
    for (; *changes; changes++) {
        if (strcspn(*changes, "=") == length && memcmp(*changes, variable, length) == 0) {
            return true;
        }
    }
    return false;
}

/* The last change to a name wins. The caller frees the array, whose strings are borrowed. */
static char **changed_environment(const char *const *changes) {
    ARRAY(char *) variables = {0};
    for (char **variable = environ; *variable; variable++) {
        if (!is_overridden(*variable, changes)) {
            ARRAY_PUSH(&variables, *variable);
        }
    }
    for (; *changes; changes++) {
        if (strchr(*changes, '=') && !is_overridden(*changes, changes + 1)) {
            ARRAY_PUSH(&variables, (char *)*changes);
        }
    }
    ARRAY_PUSH(&variables, NULL);
    return variables.items;
}

/* Goes by way of spare numbers, so that placing one descriptor cannot overwrite another. */
static int place_descriptors(posix_spawn_file_actions_t *actions, const int *descriptors,
                             int count) {
    int spare = PROCESS_MAX_DESCRIPTORS;
    for (int i = 0; i < count; i++) {
        spare = descriptors[i] >= spare ? descriptors[i] + 1 : spare;
    }
    int failure = 0;
    for (int i = 0; i < count && !failure; i++) {
        failure = descriptors[i] < 0
                      ? posix_spawn_file_actions_addopen(actions, spare + i, "/dev/null", O_RDWR, 0)
                      : posix_spawn_file_actions_adddup2(actions, descriptors[i], spare + i);
    }
    for (int i = 0; i < count && !failure; i++) {
        failure = posix_spawn_file_actions_adddup2(actions, spare + i, i);
    }
    return failure ? failure
                   : posix_spawn_file_actions_addclosefrom_np(actions, count > 3 ? count : 3);
}

/* What the parent blocks or ignores is no business of the child's. */
static void init_attributes(posix_spawnattr_t *attributes, bool own_group) {
    sigset_t signals;
    posix_spawnattr_init(attributes);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(attributes, &signals);
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGXFSZ);
    posix_spawnattr_setsigdefault(attributes, &signals);
    posix_spawnattr_setflags(attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                             (own_group ? POSIX_SPAWN_SETPGROUP : 0));
}

bool process_start(const Command *command, const int *descriptors, int descriptor_count, pid_t *pid,
                   Error *error) {
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_t actions;
    init_attributes(&attributes, command->own_group);
    posix_spawn_file_actions_init(&actions);
    char **variables = command->environment ? changed_environment(command->environment) : NULL;

    int failure = place_descriptors(&actions, descriptors, descriptor_count);
    if (!failure && command->folder) {
        failure = posix_spawn_file_actions_addchdir_np(&actions, command->folder);
    }
    if (!failure) {
        failure = posix_spawnp(pid, command->argv[0], &actions, &attributes,
                               (char *const *)command->argv, variables ? variables : environ);
    }

    free(variables);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    errno = failure;
    return !failure || error_system(error, "cannot run %s", command->argv[0]);
}

static double seconds_of(struct timeval time) {
    return (double)time.tv_sec + (double)time.tv_usec * 1e-6;
}

ProcessEnd process_wait(pid_t pid) {
    int status = 0;
    struct rusage usage = {0};
    while (wait4(pid, &status, 0, &usage) < 0) {
        if (errno != EINTR) {
            return (ProcessEnd){.exit_status = -1};
        }
    }
    return (ProcessEnd){
        .exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : 0,
        .signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0,
        .cpu_seconds = seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime),
        .peak_bytes = (size_t)usage.ru_maxrss * 1024,
    };
}

ProcessEnd process_kill(pid_t pid) {
    /* Until the child is reaped its number is not reused, so a group of that number is its own. */
    kill(-pid, SIGKILL);
    kill(pid, SIGKILL);
    return process_wait(pid);
}

void process_describe_end(ProcessEnd end, Text *out) {
    if (end.signal) {
        const char *name = sigdescr_np(end.signal);
        text_format(out, "was killed by signal %d (%s)", end.signal, name ? name : "unknown");
    } else {
        text_format(out, "exited with status %d", end.exit_status);
    }
}

bool process_has_ended(pid_t pid) {
    siginfo_t information = {0};
    int result = waitid(P_PID, (id_t)pid, &information, WEXITED | WNOHANG | WNOWAIT);
    return result == 0 ? information.si_pid != 0 : errno != EINTR;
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
        if (timed_out || waits[2].revents) {
            break;
        }
    }
    close_if_open(&exit_notice);
    ProcessEnd end = process_kill(pid);
    end.timed_out = timed_out;
    capture_drain(&captures[0], &room, &run->truncated);
    capture_drain(&captures[1], &room, &run->truncated);
    return end;
}

/* A file in memory, unlike a pipe, cannot block the parent or raise SIGPIPE in it. */
static bool input_open(const ProcessRun *run, int *descriptor) {
    if (!run->input) {
        return true;
    }
    *descriptor = memfd_create("input", MFD_CLOEXEC);
    return *descriptor >= 0 && file_write_all(*descriptor, run->input, run->input_size) &&
           lseek(*descriptor, 0, SEEK_SET) == 0;
}

bool process_run(const Command *command, ProcessRun *run, Error *error) {
    bool is_joined = run->errors == run->output;
    Capture captures[2] = {
        {.reader = -1, .writer = -1, .text = run->output},
        {.reader = -1, .writer = -1, .text = is_joined ? NULL : run->errors},
    };
    int input = -1;
    pid_t pid = 0;
    run->truncated = false;

    bool ok =
        (input_open(run, &input) && capture_open(&captures[0]) && capture_open(&captures[1])) ||
        error_system(error, "cannot run %s", command->argv[0]);
    int descriptors[] = {input, captures[0].writer, captures[is_joined ? 0 : 1].writer};
    ok = ok && process_start(command, descriptors, COUNT(descriptors), &pid, error);
    close_if_open(&input);
    close_if_open(&captures[0].writer);
    close_if_open(&captures[1].writer);
    if (ok) {
        run->end = watch(pid, run, captures);
    }
    close_if_open(&captures[0].reader);
    close_if_open(&captures[1].reader);
    return ok;
}

int process_usable_cores(void) {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}
