#include "harness/measure/census.h"

#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/instructions.h"
#include "harness/case/path.h"

enum {
    MAX_VALGRIND_WORDS = 12,
    MAX_DUMP_BYTES = 1 << 30,
    VALGRIND_SLOWNESS = 20,
};

CensusMethod census_method(void) {
    if (instruction_counter_exists()) {
        return CENSUS_BY_HARDWARE;
    }
    return program_exists("valgrind") ? CENSUS_BY_VALGRIND : CENSUS_IMPOSSIBLE;
}

static const char *output_option(Census *census) {
    Text option = {0};
    text_append(&option, "--callgrind-out-file=");
    for (const char *at = census->dump_folder; *at; at++) {
        text_append_bytes(&option, *at == '%' ? "%%" : at, *at == '%' ? 2 : 1);
    }
    text_append(&option, "/%p");
    return arena_take(&census->arena, &option);
}

static void wrap_in_valgrind(Census *census) {
    Strings *words = &census->wrapper;
    LIST_RESERVE(words, &census->arena, MAX_VALGRIND_WORDS);
    *LIST_ADD(words) = "valgrind";
    *LIST_ADD(words) = "--tool=callgrind";
    *LIST_ADD(words) = "--quiet";
    *LIST_ADD(words) = "--vgdb=no";
    *LIST_ADD(words) = "--read-inline-info=no"; /* which takes half of Valgrind's start-up */
    *LIST_ADD(words) = "--dump-line=no";
    *LIST_ADD(words) = output_option(census);
    if (census->phase) {
        *LIST_ADD(words) = "--instr-atstart=no";
    } else {
        *LIST_ADD(words) = "--trace-children=yes";
        /* Or each forked child would count its parent's past again. */
        *LIST_ADD(words) = "--dump-before=fork";
    }
}

bool census_begin(const Lab *lab, const char *phase, Census *census, Error *error) {
    *census = (Census){.phase = phase, .counter = -1};
    LIST_RESERVE(&census->environment, &census->arena, 1);
    *LIST_ADD(&census->environment) =
        arena_format(&census->arena, "%s=%s", COUNT_PHASE_VARIABLE, phase ? phase : "");
    if (instruction_counter_exists()) {
        census->counter = phase ? -1 : instruction_counter_open(COUNT_CHILDREN);
        return true;
    }
    const char *folder = path_resolve(&census->arena, lab->folder);
    census->dump_folder = path_join(&census->arena, folder ? folder : lab->folder, "instructions");
    wrap_in_valgrind(census);
    if (!folder_create(census->dump_folder, 0700, error)) {
        arena_release(&census->arena);
        return false;
    }
    return true;
}

/* Returns -1 unless the dump is whole, and is of the phase if there is one. */
static double read_dump(const char *path, const char *phase) {
    static const char total_label[] = "\ntotals: ";
    Text dump = {0};
    Text trigger = {0};
    Error ignored;
    text_format(&trigger, "\ndesc: Trigger: Client Request: %s\n", phase ? phase : "");
    file_read(path, MAX_DUMP_BYTES, &dump, &ignored);
    const char *total = strstr(text_string(&dump), total_label);
    bool counts = total && (!phase || strstr(text_string(&dump), text_string(&trigger)));
    double instructions = counts ? strtod(total + strlen(total_label), NULL) : -1;
    text_free(&trigger);
    text_free(&dump);
    return instructions;
}

static double add_dumps(Census *census) {
    Paths names = {0};
    Error ignored;
    double sum = -1;
    folder_list(census->dump_folder, false, &census->arena, &names, &ignored);
    FOR_EACH(name, &names) {
        const char *path = path_join(&census->arena, census->dump_folder, *name);
        double instructions = read_dump(path, census->phase);
        if (instructions >= 0) {
            sum = sum < 0 ? instructions : sum + instructions;
        }
    }
    ARRAY_FREE(&names);
    folder_remove(census->dump_folder);
    return sum;
}

double census_end(Census *census) {
    double instructions = census->phase ? 0 : -1;
    if (census->dump_folder) {
        instructions = add_dumps(census);
    } else if (census->counter >= 0) {
        instructions = (double)instruction_counter_read(census->counter);
        close(census->counter);
    }
    arena_release(&census->arena);
    return instructions;
}

bool census_of_command(const Lab *lab, const Specimen *specimen, double *instructions,
                       Error *error) {
    Census census;
    if (!census_begin(lab, NULL, &census, error)) {
        return false;
    }
    Specimen counted = specimen_wrapped(specimen, &census.wrapper, &census.arena);
    counted.timeout *= census.dump_folder ? VALGRIND_SLOWNESS : 1;
    const char *counter = census.dump_folder ? "valgrind" : "the processor";
    bool ok = lab_run_as(lab, census.dump_folder ? counter : counted.command.argv[0], &counted,
                         NULL, error);
    *instructions = census_end(&census);
    return ok && (*instructions > 0 || error_set(error, "%s counted no instructions", counter));
}
