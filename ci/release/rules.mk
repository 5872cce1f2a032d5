# Installation and packages. fusecheck finds fusec beside itself and the drivers in ../share, so an
# installed tree may be moved as a whole.

PREFIX ?= /usr/local
SHARE := $(BUILD)/share
RELEASE_FILES := $(SHARE)/man/man1/fusecheck.1 $(SHARE)/man/man1/fusec.1 \
                 $(SHARE)/bash-completion/completions/fusecheck

.PHONY: install uninstall dist wheel installed-wheel check-dist check-example

install: all $(RELEASE_FILES) ## install under PREFIX (/usr/local), inside DESTDIR if that is set
	@ci/release/install.sh install '$(BUILD)' "$(DESTDIR)$(PREFIX)"

uninstall: ## remove what install put under PREFIX
	@ci/release/install.sh uninstall '$(BUILD)' "$(DESTDIR)$(PREFIX)"

dist: all $(RELEASE_FILES) ## make a source tarball and a Debian package in build/dist
	@ci/release/dist.sh '$(BUILD)' $(VERSION)

WHEEL_TOOLS = $(abspath $(PYTHON_ENVIRONMENTS))/wheel/bin

wheel: all $(RELEASE_FILES) ## make a wheel that carries its libraries, in build/dist
	@harness/drivers/environment.sh wheel $(PYTHON_ENVIRONMENTS)/wheel
	@rm -rf $(BUILD)/setuptools $(BUILD)/dist/*.whl
	@BUILD='$(BUILD)' $(WHEEL_TOOLS)/python -m pip wheel --quiet --no-deps --no-build-isolation \
	    --wheel-dir $(BUILD)/setuptools/bare .
	@PATH="$(WHEEL_TOOLS):$$PATH" auditwheel repair --wheel-dir $(BUILD)/dist \
	    $(BUILD)/setuptools/bare/*.whl

# The backend is tested as users have it.
INSTALLED_WHEEL := $(abspath $(BUILD))/installed-wheel

installed-wheel: wheel
	@rm -rf '$(INSTALLED_WHEEL)'
	@$(WHEEL_TOOLS)/python -m pip install --quiet --no-index --target '$(INSTALLED_WHEEL)' \
	    $(BUILD)/dist/*.whl

check-dist: dist wheel ## start a suite from the tarball, the package and the wheel, with no checkout in reach
	@ci/release/check.sh '$(BUILD)' $(VERSION)

# The example of libfusec is built as a user builds it, against an installation.
INSTALLED := $(abspath $(BUILD))/installed
EXAMPLE := $(BUILD)/examples/softmax

$(EXAMPLE): examples/library/softmax.c $(PROGRAMS) $(LIBRARY_FILES) $(RELEASE_FILES)
	@mkdir -p $(@D)
	@echo "  cc    $<"
	@ci/release/install.sh install '$(BUILD)' '$(INSTALLED)' >/dev/null
	@PKG_CONFIG_PATH='$(INSTALLED)/lib/pkgconfig' pkg-config --cflags --libs fusec | \
	    xargs $(LINK) -std=c11 -pedantic $(WARNINGS) $< -lm -Wl,-rpath,'$(INSTALLED)/lib' -o $@

unit: check-example
check-example: $(EXAMPLE)
	@$<

$(SHARE)/man/man1/fusecheck.1: $(FUSECHECK)
	@mkdir -p $(@D)
	@$< manual >$@

$(SHARE)/man/man1/fusec.1: $(FUSEC) ci/release/help_to_manual.awk
	@mkdir -p $(@D)
	@$< --help | awk -v version=$(VERSION) -f ci/release/help_to_manual.awk >$@

$(SHARE)/bash-completion/completions/fusecheck: $(FUSECHECK)
	@mkdir -p $(@D)
	@$< completion bash >$@
