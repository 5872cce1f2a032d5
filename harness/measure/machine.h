/* The machine on which figures were taken. */
#pragma once

#include <jansson.h>
#include <stddef.h>

/* Its processor, cores, memory and system. Nothing in it names the host or its user. */
json_t *machine_describe(void);

/* Bytes read plus bytes written in a second by the best of many copies, on every core that this
 * process may use, that each move `traffic` bytes. The size matters because caches do.
 * Returns 0 if the memory cannot be had. */
double machine_copy_bandwidth(size_t traffic);

/* float32 operations a second, in the best of many rounds of multiply-adds on those cores. */
double machine_peak_flops(void);
