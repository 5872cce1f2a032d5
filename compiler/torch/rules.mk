# The PyTorch backend, laid out beside the harness's drivers so that they can import it.

BACKEND_SOURCES := $(wildcard compiler/torch/fusec/*.py)
BACKEND_FOLDER := $(BUILD)/share/fusecheck/fusec
BACKEND_FILES := $(patsubst compiler/torch/fusec/%,$(BACKEND_FOLDER)/%,$(BACKEND_SOURCES)) \
                 $(BACKEND_FOLDER)/libfusec.so

all: $(BACKEND_FILES)

$(BACKEND_FOLDER)/%.py: compiler/torch/fusec/%.py
	@mkdir -p $(@D)
	@cp $< $@

$(BACKEND_FOLDER)/libfusec.so: | $(BUILD)/lib/libfusec.so
	@mkdir -p $(@D)
	@ln -sf ../../../lib/libfusec.so $@
