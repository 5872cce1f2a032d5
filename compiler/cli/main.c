/* The fusec program. All else is a table, which never exits. */
#include <stdlib.h>

#include "base/memory.h"
#include "base/process.h"
#include "compiler/cli/command.h"

static void run_out_of_memory(size_t bytes) {
    fflush(stdout);
    fprintf(stderr, "MemoryError: the system refused %zu more bytes\n", bytes);
    process_stop_all();
    _Exit(EXIT_PROGRAM_FAILED);
}

int main(int argc, char **argv) {
    memory_on_exhaustion(run_out_of_memory);
    return command_run(argc, argv, stdout, stderr);
}
