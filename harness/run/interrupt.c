#include "harness/run/interrupt.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/memory.h"
#include "harness/run/strays.h"

void interrupt_open(Interrupt *interrupt) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT(numbers); i++) {
        /* One that is ignored, as under nohup, stays so. */
        struct sigaction action;
        if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN) {
            sigaddset(&signals, numbers[i]);
        }
    }
    interrupt->descriptor = signalfd(-1, &signals, SFD_CLOEXEC);
    pthread_sigmask(SIG_BLOCK, interrupt->descriptor < 0 ? NULL : &signals, &interrupt->old_mask);
}

void interrupt_close(Interrupt *interrupt) {
    strays_stop();
    if (interrupt->descriptor >= 0) {
        close(interrupt->descriptor);
    }
    pthread_sigmask(SIG_SETMASK, &interrupt->old_mask, NULL);
}

/* The signal is never read from the descriptor, so it stays pending for every thread to see. */
bool interrupt_is_pending(const Interrupt *interrupt) {
    return interrupt &&
           poll(&(struct pollfd){.fd = interrupt->descriptor, .events = POLLIN}, 1, 0) > 0;
}
