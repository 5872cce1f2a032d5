/* Which of torch.compile's stages is the first to get a program wrong. */
#pragma once

#include "harness/fuzz/reduction.h"

/* "Dynamo", "AOTAutograd" or "the backend"; NULL under a driver that has no such stages. */
const char *stage_first_wrong(const Examiner *examiner, const Culprit *culprit);

/* Whether the backend comes from outside PyTorch, and PyTorch fails in the same way without it. Its
 * author can do nothing about that, so it must not turn their CI red. */
bool stage_excuses_backend(const Examiner *examiner, const Culprit *culprit);
