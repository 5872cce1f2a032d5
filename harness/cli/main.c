/* The fusecheck program. */
#include <jansson.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/process.h"
#include "harness/case/encoding.h"
#include "harness/case/path.h"
#include "harness/cli/commands.h"
#include "harness/cli/help.h"
#include "harness/run/scratch.h"
#include "harness/run/strays.h"

static void exit_for_memory(size_t bytes) {
    fprintf(stderr, "fusecheck: out of memory (%zu more bytes were needed)\n", bytes);
    process_stop_all();
    strays_stop();
    scratch_remove_all();
    _exit(STATUS_MISUSE);
}

static Status dispatch(const Invocation *invocation, Error *error) {
    if (option_given(invocation, "--version")) {
        puts("fusecheck " PROJECT_VERSION);
        return STATUS_OK;
    }
    bool wants_help = option_given(invocation, "--help");
    if (invocation->command && !wants_help) {
        return invocation->command->run(invocation, error);
    }
    Text help = {0};
    help_write(invocation->command, &help);
    fputs(help.bytes, wants_help ? stdout : stderr);
    text_free(&help);
    return wants_help ? STATUS_OK : STATUS_MISUSE;
}

/* A reader that has seen enough, as `head` has, is no fault. */
static bool flush_output(void) {
    struct pollfd output = {.fd = STDOUT_FILENO};
    bool is_written = fflush(stdout) == 0 && !ferror(stdout);
    return is_written || (poll(&output, 1, 0) > 0 && (output.revents & (POLLERR | POLLHUP)));
}

static void print_error(const Error *error) {
    Text described = {0};
    Text printable = {0};
    error_describe(error, &described);
    text_append_printable(&printable, described.bytes, described.length);
    fprintf(stderr, "fusecheck: %s\n", printable.bytes);
    text_free(&described);
    text_free(&printable);
}

int main(int argc, char **argv) {
    memory_on_exhaustion(exit_for_memory);
    json_object_seed(0);
    /* A driver that has died, or a file that cannot grow, is an error and not the end. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    strays_adopt();

    Error error = {0};
    Invocation invocation = {0};
    const char *self = path_resolve(&invocation.arena, "/proc/self/exe");
    invocation.bin_folder = self ? path_folder(&invocation.arena, self) : ".";
    Status status = invocation_parse(subcommands, argc, argv, &invocation, &error)
                        ? dispatch(&invocation, &error)
                        : STATUS_MISUSE;
    if (!flush_output() && status == STATUS_OK) {
        error_set(&error, "cannot write the standard output");
        status = STATUS_MISUSE;
    }
    if (status != STATUS_OK && error.message[0]) {
        print_error(&error);
    }
    arena_release(&invocation.arena);
    return (int)status;
}
