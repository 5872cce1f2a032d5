#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/array.h"
#include "base/clock.h"

enum {
    MAX_CHILDREN = 8192,
};

/* How long a child may take to clean up after SIGTERM. */
#define GRACE_SECONDS 0.5

/* Those not yet waited for; 0 is a free place. The table is fixed, since it must serve when memory
 * has run out. Threads share the lock while they change it, and process_stop_all shuts them out. */
static _Atomic pid_t children[MAX_CHILDREN];
static pthread_rwlock_t children_lock = PTHREAD_RWLOCK_INITIALIZER;

static void replace_child(pid_t old, pid_t new) {
    for (size_t i = 0; i < MAX_CHILDREN; i++) {
        pid_t expected = old;
        if (children[i] == old && atomic_compare_exchange_strong(&children[i], &expected, new)) {
            return;
        }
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
        pthread_rwlock_rdlock(&children_lock);
        failure = posix_spawnp(pid, command->argv[0], &actions, &attributes,
                               (char *const *)command->argv, variables ? variables : environ);
        replace_child(0, failure ? 0 : *pid);
        pthread_rwlock_unlock(&children_lock);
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

static ProcessEnd reap(pid_t pid) {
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

static ProcessEnd forget_and_reap(pid_t pid) {
    pthread_rwlock_rdlock(&children_lock);
    replace_child(pid, 0);
    pthread_rwlock_unlock(&children_lock);
    return reap(pid);
}

ProcessEnd process_wait(pid_t pid) {
    siginfo_t information;
    waitid(P_PID, (id_t)pid, &information, WEXITED | WNOWAIT);
    return forget_and_reap(pid);
}

/* Until the child is reaped its number is not reused, so a group of that number is its own. */
static void signal_child(pid_t pid, int number) {
    if (kill(-pid, number) != 0 || getpgid(pid) != pid) {
        kill(pid, number);
    }
}

/* A member that this process has adopted counts until it is waited for. */
static bool group_has_ended(pid_t group) {
    while (waitpid(-group, NULL, WNOHANG) > 0) {
    }
    return kill(-group, 0) != 0;
}

static bool ends_by(double deadline, bool (*has_ended)(pid_t), pid_t pid) {
    while (!has_ended(pid)) {
        if (clock_seconds() > deadline) {
            return false;
        }
        usleep(1000);
    }
    return true;
}

/* A group's number is not reused while it has members, so they can be waited for after it. */
static ProcessEnd finish_off(pid_t pid, double deadline, ProcessEnd (*collect)(pid_t)) {
    if (!ends_by(deadline, process_has_ended, pid)) {
        signal_child(pid, SIGKILL);
    }
    ProcessEnd end = collect(pid);
    if (!ends_by(deadline, group_has_ended, pid)) {
        kill(-pid, SIGKILL);
    }
    return end;
}

ProcessEnd process_stop(pid_t pid) {
    signal_child(pid, SIGTERM);
    return finish_off(pid, clock_seconds() + GRACE_SECONDS, forget_and_reap);
}

void process_stop_all(void) {
    pthread_rwlock_wrlock(&children_lock);
    for (size_t i = 0; i < MAX_CHILDREN; i++) {
        if (children[i]) {
            signal_child(children[i], SIGTERM);
        }
    }
    double deadline = clock_seconds() + GRACE_SECONDS;
    for (size_t i = 0; i < MAX_CHILDREN; i++) {
        if (children[i]) {
            finish_off(children[i], deadline, reap);
        }
    }
}

bool process_succeeded(ProcessEnd end, int exit_status) {
    return !end.timed_out && !end.signal && end.exit_status == exit_status;
}

void process_describe_end(ProcessEnd end, Text *out) {
    if (end.timed_out) {
        text_append(out, "ran out of time");
    } else if (end.signal) {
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

int process_usable_cores(void) {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}
