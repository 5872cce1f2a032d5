# The threaded code of both programs and of libfusec under ThreadSanitizer, in a build folder of its own.

THREADS_BUILD := $(BUILD)/threads
THREADED_TESTS := $(THREADS_BUILD)/examples/softmax $(addprefix $(THREADS_BUILD)/test/, \
    kernels/cpu/tests/pool_test kernels/cpu/tests/multiply_test compiler/api/tests/threads_test)

.PHONY: check-threads
check-threads: ## run the threaded code, generated kernels included, under ThreadSanitizer
	@$(MAKE) --no-print-directory BUILD=$(THREADS_BUILD) SANITIZE=thread CFLAGS='-O1 -g1' \
	    all $(THREADED_TESTS)
	@CC='$(CC)' tools/threads/check.sh $(THREADS_BUILD) $(THREADED_TESTS)
