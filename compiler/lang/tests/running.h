/* Runs programs in tests, and compares what they print. */
#pragma once

#include "compiler/lang/interpreter.h"

/* Makes a compiler for an interpreter, and frees it. */
typedef struct {
    Capture *(*attach)(Interpreter *interpreter);
    void (*detach)(Capture *capture);
    const char *logs;
} TestCompiler;

/* What the program prints, with its log records and its traceback, all in order. The caller frees
 * it. `compiler` may be NULL. */
char *transcript_of(const ProgramText *program, const TestCompiler *compiler);

/* The same for a source text, which is called "t.py". */
char *transcript_of_source(const char *source, const TestCompiler *compiler);

/* Fails unless the program's transcript has the text. */
void expect_in_transcript(const char *why, const char *source, const TestCompiler *compiler,
                          const char *wanted);

/* Fails unless every NAME.py in the folder prints its NAME.expected. */
void expect_scripts_match(const char *folder, const TestCompiler *compiler);
