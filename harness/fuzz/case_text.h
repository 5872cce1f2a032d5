/* A program as an ordinary case file. What is tried and what is saved are this same text. */
#pragma once

#include "harness/fuzz/source.h"

void case_text_write(const Program *program, Shake shake, Text *out);
