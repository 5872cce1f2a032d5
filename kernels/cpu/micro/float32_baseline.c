#define WORD_BITS 32
#define PRODUCTS float32_baseline
#define ROWS rows_baseline

#include "kernels/cpu/micro/products.h"
#include "kernels/cpu/micro/rows.h"
