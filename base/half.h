/* The two floating types of 16 bits, which C lacks. */
#pragma once

#include <stdint.h>

/* Narrowing rounds to nearest, ties to even. */
float float_from_half(uint16_t bits);
uint16_t half_from_float(float value);
float float_from_bfloat(uint16_t bits);
uint16_t bfloat_from_float(float value);
