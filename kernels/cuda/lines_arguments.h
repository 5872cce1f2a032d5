/* The argument of every library kernel. This text is also part of their source, so it includes
 * nothing. */
#ifndef LINES_ARGUMENTS
#define LINES_ARGUMENTS

#define LINE_THREADS 256
#define LINE_AXES 8

typedef struct {
    void *data;
    long long step;               /* along a line; negative to go backwards */
    long long strides[LINE_AXES]; /* from line to line */
} LineOperand;

typedef struct {
    long long sizes[LINE_AXES]; /* of the axes that number the lines, innermost first */
    long long line_count;
    long long inner; /* lines that lie between two neighbours of one line */
    long long length;
    long long limit;
    long long run;
    long long descending;
    long long reduction;
    LineOperand values;
    LineOperand index;
    LineOperand order;
    LineOperand out;
    void *from; /* scratch memory */
    void *to;
    void *fault;
} LineArguments;

#endif
