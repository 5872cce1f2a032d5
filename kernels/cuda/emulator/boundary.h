/* What the emulator and a compiled module know of each other. This text is also the start of every
 * module, so it includes nothing. */
#ifndef EMULATOR_BOUNDARY
#define EMULATOR_BOUNDARY

typedef struct {
    unsigned x;
    unsigned y;
    unsigned z;
} Triple;

typedef struct Processor Processor;

/* The calls return only if all is well. A `site` tells one call in the source from another. */
struct Processor {
    Triple thread;
    Triple block;
    Triple block_size;
    Triple grid_size;
    void *(*reach)(Processor *processor, const void *address, unsigned bytes, const char *verb);
    void (*barrier)(Processor *processor, int site);
    unsigned long long (*shuffle)(Processor *processor, int site, unsigned mask,
                                  unsigned long long value, unsigned flipped_bits);
    void (*overrun)(Processor *processor);
    void (*fail)(Processor *processor, const char *assertion);
    float (*from_half)(unsigned short bits);
    unsigned short (*to_half)(float value);
};

/* A module exports one for each kernel, under the kernel's name. */
typedef struct {
    const char *name;
    void (*run)(Processor *processor, const void *arguments);
    unsigned argument_bytes;
    unsigned most_threads;
    char *shared_start;
    char *shared_end;
} Entry;

#endif
