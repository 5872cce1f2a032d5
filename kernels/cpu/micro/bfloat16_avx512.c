#define WORD_BITS 32
#define PAIRS
#define PRODUCTS bfloat16_avx512

#include "kernels/cpu/micro/products.h"
