#include "compiler/lang/tests/running.h"

#include <glob.h>
#include <string.h>

#include "base/file.h"

#include "base/tests/testing.h"

char *transcript_of(const ProgramText *program, const TestCompiler *compiler) {
    char *transcript = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&transcript, &size);
    Log *log = log_new(stream, NULL, NULL);
    Context *context = context_new();
    context_reset(context, log, NULL);
    context->verify_graphs = true;
    FunctionTable *table = function_table_new();
    Interpreter *interpreter = interpreter_new(context, table, stream);
    Capture *capture = compiler ? compiler->attach(interpreter) : NULL;

    Error error;
    assert_true(log_configure(log, compiler ? compiler->logs : NULL, &error));
    const Code *code = interpreter_load(interpreter, program, &error);
    Value nothing;
    if (!code || !interpreter_run(interpreter, code, &nothing, &error)) {
        Text traceback = {0};
        interpreter_describe_error(interpreter, &error, &traceback);
        fputs(text_string(&traceback), stream);
        text_free(&traceback);
    }

    if (compiler) {
        compiler->detach(capture);
    }
    interpreter_free(interpreter);
    const Device *cpu = context->devices[DEVICE_CPU];
    size_t leaked = cpu ? cpu->live_bytes : 0;
    function_table_free(table);
    context_free(context);
    log_free(log);
    fclose(stream);
    if (leaked) {
        fail_msg("%zu bytes of tensors outlive the program:\n%s", leaked, program->bytes);
    }
    return transcript;
}

char *transcript_of_source(const char *source, const TestCompiler *compiler) {
    return transcript_of(&(ProgramText){"t.py", source, .size = strlen(source)}, compiler);
}

void expect_in_transcript(const char *why, const char *source, const TestCompiler *compiler,
                          const char *wanted) {
    char *transcript = transcript_of_source(source, compiler);
    if (!strstr(transcript, wanted)) {
        fail_msg("%s: wanted\n%s\nin\n%.2000s", why, wanted, transcript);
    }
    free(transcript);
}

static void expect_script_matches(const char *path, const TestCompiler *compiler) {
    Text source = {0};
    Text expected = {0};
    Text expected_path = {0};
    text_format(&expected_path, "%.*sexpected", (int)strlen(path) - 2, path);
    Error error;
    assert_true(file_read(path, SCRIPT_MAX_BYTES, &source, &error));
    assert_true(file_read(expected_path.bytes, SCRIPT_MAX_BYTES, &expected, &error));

    char *transcript = transcript_of_source(source.bytes, compiler);
    size_t line_start = 0;
    for (size_t i = 0; transcript[i] && transcript[i] == expected.bytes[i]; i++) {
        line_start = transcript[i] == '\n' ? i + 1 : line_start;
    }
    if (!string_equal(transcript, expected.bytes)) {
        fail_msg("%s: wanted\n%.300s\nbut got\n%.300s", path, expected.bytes + line_start,
                 transcript + line_start);
    }
    free(transcript);
    text_free(&source);
    text_free(&expected);
    text_free(&expected_path);
}

void expect_scripts_match(const char *folder, const TestCompiler *compiler) {
    Text pattern = {0};
    text_format(&pattern, "%s/*.py", folder);
    glob_t found;
    assert_int_equal(glob(pattern.bytes, 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        expect_script_matches(found.gl_pathv[i], compiler);
    }
    globfree(&found);
    text_free(&pattern);
}
