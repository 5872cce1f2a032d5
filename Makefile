# The only build system. `make help` lists the targets; folders add their own in rules.mk.

VERSION := 0.1.0
BUILD ?= build
CFLAGS ?= -O2 -g
CASES ?=
TEST_SECONDS ?= 900

# WERROR=1 makes warnings errors. SANITIZE=address,undefined needs a BUILD folder of its own.
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla \
            -Werror=switch -Werror=override-init $(if $(WERROR),-Werror)
SANITIZER := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all \
                              -fno-omit-frame-pointer)
SOURCE_FLAGS := -std=c11 -D_GNU_SOURCE -I. -I$(BUILD)/generated \
                -DPROJECT_VERSION='"$(VERSION)"' $(CPPFLAGS)
# One set of objects serves the programs and libfusec, which keeps only what fusec.h leads to.
SHAREABLE := -fPIC -fvisibility=hidden -ffunction-sections -fdata-sections
COMPILE = $(CC) $(SOURCE_FLAGS) $(WARNINGS) -ffp-contract=off -pthread $(SANITIZER) $(CFLAGS)
LINK = $(CC) -pthread $(SANITIZER) $(CFLAGS) $(LDFLAGS) -Wl,--as-needed
LIBRARIES := -lyaml -ljansson -lpcre2-8 -lxxhash -ldl -lm $(LDLIBS)

FOLDERS := $(wildcard base diagnostics kernels compiler harness)
C_FILES := $(sort $(shell find $(FOLDERS) -name '*.[ch]'))
SOURCES := $(filter %.c,$(C_FILES))
TOOL_SOURCES := $(sort $(shell find ci tools examples -name '*.c'))
TEST_SOURCES := $(filter %_test.c,$(SOURCES))
TEST_SUPPORT := $(filter-out %_test.c,$(foreach f,$(SOURCES),$(if $(findstring /tests/,$f),$f)))
MODULES := $(filter-out %/main.c $(TEST_SOURCES) $(TEST_SUPPORT),$(SOURCES))

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$1)
archives = $(patsubst %,$(BUILD)/lib/lib%.a,$1)

FUSEC := $(BUILD)/bin/fusec
FUSECHECK := $(BUILD)/bin/fusecheck
PROGRAMS := $(FUSEC) $(FUSECHECK)
TESTS := $(patsubst %.c,$(BUILD)/test/%,$(TEST_SOURCES))

.PHONY: all help setup packages demo check unit update lint format clean
.DELETE_ON_ERROR:
.SECONDARY:

all: $(PROGRAMS) ## build both programs, and libfusec

-include $(shell find $(FOLDERS) ci tools -name rules.mk)

help: ## list the targets
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/\1|\2/p' $(filter Makefile %.mk,$(MAKEFILE_LIST)) | \
	    awk -F'|' '{ printf "make %-12s %s\n", $$1, $$2 }'

setup: ## install the Debian packages that are missing
	@ci/setup.sh install

# Waiting for `setup` when it is a goal keeps `make -j setup check` in order.
packages: $(filter setup,$(MAKECMDGOALS))
	@CC='$(CC)' ci/setup.sh check

demo: all ## run a case, show its golden, and catch a regression
	@ci/demo.sh $(FUSECHECK)

check: all $(if $(CASES),,unit) ## run the unit tests and every case (CASES=path narrows it)
	$(FUSECHECK) run $(CASES)

unit: $(addsuffix .run,$(TESTS)) ## run the unit tests alone

update: all ## rewrite the goldens that differ (CASES=path narrows it)
	$(FUSECHECK) update $(CASES)

lint: $(patsubst %,$(BUILD)/lint/%.ok,$(SOURCES) $(TOOL_SOURCES)) ## run the formatters and linters
	@echo "  clang-format"
	@clang-format --dry-run --Werror $(C_FILES) $(TOOL_SOURCES)
	shellcheck .ci/run $(shell find ci tools -name '*.sh')
	ci/layers.sh

format: ## format the C sources in place
	@clang-format -i $(C_FILES) $(TOOL_SOURCES)

clean: ## remove what was built
	rm -rf $(BUILD)

$(BUILD)/obj/%.o: %.c Makefile | packages $(GENERATED)
	@mkdir -p $(@D)
	@echo "  cc    $<"
	@$(COMPILE) $(SHAREABLE) $(TARGET_FLAGS) -MMD -MP -c $< -o $@

$(foreach folder,$(FOLDERS), \
    $(eval $(call archives,$(folder)): $(call objects,$(filter $(folder)/%,$(MODULES)))))
$(call archives,testing): $(call objects,$(TEST_SUPPORT))

$(BUILD)/lib/%.a:
	@mkdir -p $(@D)
	@rm -f $@
	@$(AR) qcs $@ $^

$(FUSEC): $(call objects,compiler/cli/main.c) $(call archives,compiler kernels diagnostics base)
$(FUSECHECK): $(call objects,harness/cli/main.c) $(call archives,harness base)
$(PROGRAMS):
	@mkdir -p $(@D)
	@echo "  link  $@"
	@$(LINK) $^ $(LIBRARIES) -o $@

# A test links only the folders that its own may use.
define test_rule
$(BUILD)/test/$(firstword $1)/%: $(BUILD)/obj/$(firstword $1)/%.o $(call archives,testing $1)
	@mkdir -p $$(@D)
	@$$(LINK) $$^ -lcmocka $$(LIBRARIES) -o $$@
endef
$(eval $(call test_rule,base))
$(eval $(call test_rule,diagnostics base))
$(eval $(call test_rule,kernels diagnostics base))
$(eval $(call test_rule,compiler kernels diagnostics base))
$(eval $(call test_rule,harness base))

# Tests run from the root of the tree, and find the programs through BUILD_DIR. One that hangs fails.
.PHONY: $(addsuffix .run,$(TESTS))
$(addsuffix .run,$(TESTS)): %.run: %
	@BUILD_DIR=$(abspath $(BUILD)) timeout --foreground --verbose $(TEST_SECONDS) $<

# The object stands for the source and every header that it includes.
$(BUILD)/lint/%.c.ok: $(BUILD)/obj/%.o .clang-tidy
	@mkdir -p $(@D)
	@echo "  tidy  $*.c"
	@clang-tidy --quiet $*.c -- $(SOURCE_FLAGS) 2>$@.log || { cat $@.log; exit 1; }
	@touch $@

-include $(patsubst %.o,%.d,$(call objects,$(SOURCES) $(TOOL_SOURCES)))
