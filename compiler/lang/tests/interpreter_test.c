#include "base/memory.h"
#include "compiler/lang/collector.h"
#include "compiler/lang/tests/running.h"

#include "base/tests/testing.h"

/* Each .expected file is the output of CPython 3.13. */
static void scripts_print_what_python_prints(void **state) {
    (void)state;
    expect_scripts_match("compiler/lang/tests/scripts", NULL);
}

static void expect_errors(const char *const (*rows)[2], size_t count) {
    for (size_t i = 0; i < count; i++) {
        Text source = {0};
        text_format(&source, "import math, torch\n%s", rows[i][0]);
        expect_in_transcript(rows[i][0], source.bytes, NULL, rows[i][1]);
        text_free(&source);
    }
}

static void errors_are_pythons(void **state) {
    (void)state;
    static const char *const rows[][2] = {
        {"x", "NameError: name 'x' is not defined"},
        {"def f():\n  x += 1\nf()", "UnboundLocalError: cannot access variable 'x'"},
        {"1 // 0", "ZeroDivisionError"},
        {"1.0 % 0", "ZeroDivisionError"},
        {"0 ** -1", "ZeroDivisionError"},
        {"2**62 * 2", "OverflowError"},
        {"3**40", "OverflowError"},
        {"1 << 63", "OverflowError"},
        {"-(-2**62 * 2)", "OverflowError"},
        {"(-2**62 * 2) // -1", "OverflowError"},
        {"10.0 ** 400", "OverflowError"},
        {"int(1e19)", "OverflowError"},
        {"math.exp(1000)", "OverflowError: math range error"},
        {"math.sqrt(-1)", "ValueError: math domain error"},
        {"math.log(0)", "ValueError: math domain error"},
        {"round(math.nan)", "ValueError"},
        {"1 << -1", "ValueError: negative shift count"},
        {"int('1.5')", "ValueError"},
        {"range(0, 1, 0)", "ValueError"},
        {"[1][::0]", "ValueError: slice step cannot be zero"},
        {"max([])", "ValueError"},
        {"a, b = 1, 2, 3", "ValueError: too many values to unpack (expected 2, got 3)"},
        {"a, b, *c = [1]", "ValueError: not enough values to unpack (expected at least 2, got 1)"},
        {"[1][1]", "IndexError: list index out of range"},
        {"{'a': 1}['b']", "KeyError: 'b'"},
        {"d = {'a': 1}\nfor k in d: d['b'] = 1", "RuntimeError: dictionary changed size"},
        {"assert 0, 'why ' + str(1)", "AssertionError: why 1\n"},
        {"assert []", "AssertionError\n"},
        {"1 + 'a'", "TypeError: unsupported operand type(s) for +: 'int' and 'str'"},
        {"[1] + (1,)", "TypeError: unsupported operand"},
        {"1.5 & 1", "TypeError: unsupported operand"},
        {"~1.5", "TypeError: bad operand type"},
        {"sorted([1, 'a'])", "TypeError: '<' not supported"},
        {"[1][0.0]", "TypeError: 'float' object cannot be interpreted as an integer"},
        {"(1,)[0] = 1", "TypeError: 'tuple' object does not support item assignment"},
        {"1()", "TypeError: 'int' object is not callable"},
        {"for x in 1: pass", "TypeError: 'int' object is not iterable"},
        {"len(1)", "TypeError: object of type 'int' has no len()"},
        {"len()", "TypeError: len() takes 1 positional argument but 0 were given"},
        {"print(1, file=2)", "TypeError: print() got an unexpected keyword argument 'file'"},
        {"(lambda a: 0)(1, 2)", "TypeError: <lambda>() takes 1 positional argument but 2 were"},
        {"(lambda a: 0)(1, a=2)", "got multiple values for argument 'a'"},
        {"(lambda a, *, b: 0)(1)", "missing required argument 'b'"},
        {"f'{[1]:.2f}'", "TypeError: unsupported format string"},
        {"torch.ones(2) + [1]", "TypeError: unsupported operand"},
        {"torch.ones(print)", "TypeError: ones() cannot take an argument of type"},
    };
    expect_errors(rows, COUNT(rows));
}

static void what_is_missing_is_named_when_reached(void **state) {
    (void)state;
    static const char *const rows[][2] = {
        {"map(1)", "NameError: fusec does not support the built-in 'map'"},
        {"[].pop()", "AttributeError: list.pop does not exist, or fusec does not support it"},
        {"torch.nn.Linear", "AttributeError: torch.nn.Linear does not exist"},
        {"torch.sigmod", "did you mean 'sigmoid'?"},
        {"torch.ones(1).softmx", "did you mean 'softmax'?"},
        {"{1: 2}", "TypeError: fusec supports only str keys"},
        {"'%d' % 1", "fusec does not support '%' formatting"},
        {"[1][:1] = []", "fusec does not support assigning to a list slice"},
        {"f'{1:x}'", "fusec does not support the format 'x'"},
        {"(-8) ** 0.5", "fusec does not support complex numbers"},
        {"with 1: pass", "fusec supports 'with' only for torch.no_grad()"},
        {"torch.no_grad()(len)", "torch.no_grad() as a decorator"},
        {"torch.compile(len, mode='max-autotune')", "torch.compile(mode='max-autotune')"},
    };
    expect_errors(rows, COUNT(rows));
}

static void limits_give_errors(void **state) {
    (void)state;
    static const char *const rows[][2] = {
        {"def f(): f()\nf()", "[Previous line repeated 996 more times]\nRecursionError"},
        {"def f(v): return sorted([v], key=f)\nf(1)", "RecursionError"},
        {"[0] * 10**12", "MemoryError"},
        {"'ab' * 10**12", "MemoryError"},
        {"list(range(10**12))", "MemoryError"},
        {"x = []\nfor i in range(200000): x = [x]\nprint(x)", "RecursionError"},
        {"x = [0]\nx[0] = x\ny = [0]\ny[0] = y\nx == y", "RecursionError"},
        {"x = []\nx.append(x)\ntorch.tensor(x)", "RecursionError"},
        {"x = [1]\nfor i in range(200000): x = zip(x)\nlist(x)", "RecursionError"},
    };
    expect_errors(rows, COUNT(rows));
}

static void a_traceback_shows_each_frame(void **state) {
    (void)state;
    char *transcript = transcript_of_source("def f(x):\n"
                                            "\treturn [1 / v for v in x]\n"
                                            "print('before')\n"
                                            "f(\n"
                                            "  [0])\n",
                                            NULL);
    assert_string_equal(transcript, "before\n"
                                    "Traceback (most recent call last):\n"
                                    "  File \"t.py\", line 4, in <module>\n"
                                    "    f(\n"
                                    "  File \"t.py\", line 2, in f\n"
                                    "    return [1 / v for v in x]\n"
                                    "  File \"t.py\", line 2, in <listcomp>\n"
                                    "    return [1 / v for v in x]\n"
                                    "              ^ t.py:2:12\n"
                                    "ZeroDivisionError: division by zero\n");
    free(transcript);
}

static void tensors_mix_with_python(void **state) {
    (void)state;
    static const char *const rows[][2] = {
        {"x.shape, x.shape[::-1], (1,) + x.shape, x.shape == (2, 3), x.shape.numel()",
         "torch.Size([2, 3]) torch.Size([3, 2]) torch.Size([1, 2, 3]) True 6\n"},
        {"x.dtype, x.device, [x.device], x.device.type, x.dtype == torch.float",
         "torch.float32 cpu [device(type='cpu')] cpu True\n"},
        {"x == None, x != 'a', [1] * x[0, 2].long(), len(x), [row.tolist() for row in x][1]",
         "False True [1, 1] 2 [3.0, 4.0, 5.0]\n"},
        {"f'{x.sum():.2f} {x.max()}', int(x[1, 0]), 4 in x, x.max(0).indices.tolist()",
         "15.00 5.0 3 True [1, 1, 1]\n"},
        {"x.to(float).dtype, x.sum(dtype=int).dtype, torch.ones(1, dtype=bool).dtype",
         "torch.float64 torch.int64 torch.bool\n"},
        {"torch.testing.assert_close({'a': x, 'b': [1]}, {'b': [1], 'a': x + 1e-7})", "None\n"},
        {"isinstance(x, torch.Tensor), isinstance(x.shape, tuple), (2 - x)[0].tolist()",
         "True True [2.0, 1.0, 0.0]\n"},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        Text source = {0};
        text_format(&source, "import torch\nx = torch.arange(6.0).reshape(2, 3)\nprint(%s)",
                    rows[i][0]);
        char *transcript = transcript_of_source(source.bytes, NULL);
        assert_string_equal(transcript, rows[i][1]);
        free(transcript);
        text_free(&source);
    }
}

static void tensor_errors_have_pytorchs_kinds(void **state) {
    (void)state;
    static const char *const rows[][2] = {
        {"torch.testing.assert_close({'a': 1}, {'a': 2})", "AssertionError: Tensor-likes"},
        {"torch.testing.assert_close({'a': 1}, {'b': 1})", "AssertionError: The keys"},
        {"torch.testing.assert_close({}, {'b': 1})", "AssertionError: The keys"},
        {"torch.tensor({'a': 1})", "TypeError"},
        {"torch.ones(2)[{'a': 1}]", "IndexError"},
        {"torch.ones(0, 2).amax(0)", "IndexError"},
        {"torch.ones(0, 2).max()", "RuntimeError"},
        {"torch.ones(2) & 1", "NotImplementedError"},
    };
    expect_errors(rows, COUNT(rows));
}

static size_t count_objects(const ObjectHeap *heap) {
    size_t count = 0;
    for (const HeapLink *link = heap->objects.next; link != &heap->objects; link = link->next) {
        count++;
    }
    return count;
}

static void collection_frees_only_what_is_unreachable(void **state) {
    (void)state;
    ObjectHeap heap;
    heap_init(&heap);
    Value cycles[2];
    for (int i = 0; i < 2; i++) {
        cycles[i] = value_object(object_new(&heap, VALUE_LIST, 0));
        object_push(cycles[i].object, object_of(&heap, VALUE_TUPLE, &cycles[i], 1));
        object_push(cycles[i].object, value_string("held"));
    }
    value_release(cycles[0]);
    assert_int_equal(count_objects(&heap), 4);
    heap_collect(&heap);
    assert_int_equal(count_objects(&heap), 2);
    assert_ptr_equal(cycles[1].object->items[0].object->items[0].object, cycles[1].object);
    value_release(cycles[1]);
    heap_collect(&heap);
    assert_int_equal(count_objects(&heap), 0);
}

/* transcript_of fails if any tensor is left. */
static void cycles_do_not_keep_tensors(void **state) {
    (void)state;
    expect_in_transcript("a recursive closure",
                         "import torch\n"
                         "def make(x):\n"
                         "  def again(n): return x if n == 0 else again(n - 1)\n"
                         "  return again\n"
                         "kept = make(torch.ones(3))\n"
                         "for i in range(2000): make(torch.ones(3))\n"
                         "print(kept(2).tolist())",
                         NULL, "[1.0, 1.0, 1.0]\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scripts_print_what_python_prints),
        cmocka_unit_test(errors_are_pythons),
        cmocka_unit_test(what_is_missing_is_named_when_reached),
        cmocka_unit_test(limits_give_errors),
        cmocka_unit_test(a_traceback_shows_each_frame),
        cmocka_unit_test(tensors_mix_with_python),
        cmocka_unit_test(tensor_errors_have_pytorchs_kinds),
        cmocka_unit_test(collection_frees_only_what_is_unreachable),
        cmocka_unit_test(cycles_do_not_keep_tensors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
