/* Orderly Ctrl-C. While an Interrupt is open, SIGINT, SIGTERM and SIGHUP are held back and make
 * `descriptor` readable, so that every wait can end and every child and file be cleaned away.
 *
 * Open it before any thread starts. Closing it ends any child that is left, and then lets a held
 * signal through, which ends the process.
 */
#pragma once

#include <signal.h>
#include <stdbool.h>

typedef struct {
    int descriptor;
    sigset_t old_mask;
} Interrupt;

void interrupt_open(Interrupt *interrupt);
void interrupt_close(Interrupt *interrupt);

/* False for NULL. */
bool interrupt_is_pending(const Interrupt *interrupt);
