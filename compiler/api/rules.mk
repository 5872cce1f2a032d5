# libfusec, laid out in BUILD as it is when installed. The folders that run scripts are not in it.

SCRIPT_FOLDERS := compiler/lang compiler/capture compiler/cli
LIBRARY_MODULES := $(filter-out $(addsuffix /%,$(SCRIPT_FOLDERS)), \
                                $(filter compiler/% kernels/% diagnostics/%,$(MODULES)))

# Until 1.0, each minor release may change the binary interface.
SONAME := libfusec.so.$(basename $(VERSION))
LIBRARY_FILES := $(addprefix $(BUILD)/,lib/libfusec.so include/fusec.h lib/pkgconfig/fusec.pc)

all: $(LIBRARY_FILES)

# With -z defs, a module that needs the interpreter fails to link. Clang leaves the symbols of a
# sanitizer to the program, so such a build does without.
$(BUILD)/lib/$(SONAME): $(call objects,$(LIBRARY_MODULES)) $(call archives,base)
	@echo "  link  $@"
	@$(LINK) -shared -Wl,-soname,$(SONAME),--gc-sections,--exclude-libs,ALL \
	    $(if $(SANITIZE),,-z defs) $^ $(LIBRARIES) -o $@

$(BUILD)/lib/libfusec.so: $(BUILD)/lib/$(SONAME)
	@ln -sf $(SONAME) $@

$(BUILD)/include/fusec.h: compiler/api/fusec.h
	@install -D -m 644 $< $@

$(BUILD)/lib/pkgconfig/fusec.pc: compiler/api/fusec.pc.in Makefile
	@mkdir -p $(@D)
	@sed 's/@VERSION@/$(VERSION)/' $< >$@

# The linter reads the examples, which include the header as an installed one.
$(BUILD)/obj/examples/%.o: SOURCE_FLAGS += -Icompiler/api
$(BUILD)/lint/examples/%.ok: SOURCE_FLAGS += -Icompiler/api

.PHONY: check-symbols
unit: check-symbols
check-symbols: $(LIBRARY_FILES)
	@compiler/api/tests/symbols.sh $(BUILD)
