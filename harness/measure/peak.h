/* A loop of nothing but float32 multiply-adds, in the widest vectors that the processor has. */
#pragma once

/* Runs it for about a millisecond, and returns how many operations that was. */
double peak_multiply_adds(void);
