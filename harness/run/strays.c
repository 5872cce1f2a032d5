#include "harness/run/strays.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MAX_GENERATIONS = 1000,
};

void strays_adopt(void) {
    siginfo_t information;
    bool is_childless =
        waitid(P_ALL, 0, &information, WEXITED | WNOHANG | WNOWAIT) != 0 && errno == ECHILD;
    prctl(PR_SET_CHILD_SUBREAPER, is_childless ? 1L : 0L);
}

/* Returns whether there were any. The kernel gives orphans to the first thread. */
static bool stop_one_generation(void) {
    char path[64];
    char numbers[4096] = "";
    snprintf(path, sizeof path, "/proc/self/task/%ld/children", (long)getpid());
    int listing = open(path, O_RDONLY | O_CLOEXEC);
    if (listing < 0) {
        return false;
    }
    bool has_any = read(listing, numbers, sizeof numbers - 1) > 0;
    close(listing);
    bool has_stopped_any = false;
    for (char *at = numbers; has_any && *at; at++) {
        pid_t pid = (pid_t)strtol(at, &at, 10);
        if (*at != ' ') {
            break; /* the number is cut short, and will come again */
        }
        if (pid > 0 && kill(pid, SIGKILL) == 0) {
            waitpid(pid, NULL, 0);
            has_stopped_any = true;
        }
    }
    return has_stopped_any;
}

void strays_stop(void) {
    int has_adopted = 0;
    prctl(PR_GET_CHILD_SUBREAPER, &has_adopted);
    for (int i = 0; has_adopted && i < MAX_GENERATIONS && stop_one_generation(); i++) {
    }
}
