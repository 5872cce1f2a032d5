/* Descendants that outlive their parent outside its process group, as under `setsid` or `timeout`.
 *
 * No signal to a group reaches them, so this process adopts them, and ends them when it is done. */
#pragma once

/* Call it before any child starts. A process that was handed children, as by a shell's `exec`,
 * adopts none: it could not tell theirs from its own. */
void strays_adopt(void);

/* Ends every child that is left, so call it when none is in use. It allocates nothing. */
void strays_stop(void);
