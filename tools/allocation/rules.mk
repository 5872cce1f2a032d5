# Each scenarios/NAME.sh is swept with failing allocations, as sweep.sh describes.
# A sanitizer brings its own allocator, so this needs a plain build.

ALLOCATOR_SOURCE := tools/allocation/failing_allocator.c
ALLOCATOR := $(BUILD)/allocation/failing_allocator.so
LIBRARY_HOST := $(BUILD)/allocation/library_host
SCENARIOS ?= $(basename $(notdir $(wildcard tools/allocation/scenarios/*.sh)))
SWEEPS := $(addprefix sweep-,$(SCENARIOS))

.PHONY: check-allocation check-allocation-quick $(SWEEPS)

check-allocation: $(SWEEPS) ## fail each allocation of each of the SCENARIOS in turn
check-allocation-quick: $(SWEEPS) ## fail a sample of them
check-allocation-quick: SAMPLES ?= 20

$(SWEEPS): sweep-%: all $(ALLOCATOR) $(LIBRARY_HOST)
	@BUILD_DIR=$(BUILD) tools/allocation/sweep.sh tools/allocation/scenarios/$*.sh $(SAMPLES)

$(ALLOCATOR): $(ALLOCATOR_SOURCE)
	@mkdir -p $(@D)
	@echo "  cc    $<"
	@$(COMPILE) -shared -fPIC $< -o $@

$(LIBRARY_HOST): $(call objects,tools/allocation/library_host.c) $(BUILD)/lib/libfusec.so
	@mkdir -p $(@D)
	@echo "  link  $@"
	@$(LINK) $^ -Wl,-rpath,$(abspath $(BUILD))/lib -o $@
