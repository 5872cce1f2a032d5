# The Python drivers. Building only copies them; `lint` and `check-torch` alone need Python.

DRIVER_SOURCES := $(shell find harness/drivers/fusecheck_drivers -name '*.py')
DRIVER_FILES := $(patsubst harness/drivers/%,$(BUILD)/share/fusecheck/%,$(DRIVER_SOURCES))

# Not under $(BUILD), so that every build of this tree shares them.
PYTHON_ENVIRONMENTS ?= build/python
LINT_TOOLS := $(PYTHON_ENVIRONMENTS)/lint/bin
# The newest has the longer tests, so it starts first.
TORCH_AGES := $(if $(FUSECHECK_PYTHON),given,newest oldest)
PYTHON_SETTINGS := pyproject.toml
PYTHON_LINTED := setup.py cases/whole_models compiler/torch harness/drivers harness/python examples tools/gpu

.PHONY: check-torch lint-python torch-environments $(addprefix check-torch-,$(TORCH_AGES))

all: $(DRIVER_FILES)
$(FUSECHECK): | $(DRIVER_FILES)

$(BUILD)/share/fusecheck/%.py: harness/drivers/%.py
	@mkdir -p $(@D)
	@cp $< $@

torch-environments:
	@$(if $(FUSECHECK_PYTHON),:,ci/setup.sh install torch && for age in $(TORCH_AGES); do \
	    harness/drivers/environment.sh $$age $(PYTHON_ENVIRONMENTS)/$$age || exit; done)

check-torch: $(addprefix check-torch-,$(TORCH_AGES)) ## test the PyTorch drivers and the backend (FUSECHECK_PYTHON, else the oldest and newest)

# Inductor caches its probe of the machine. In its shared cache, an answer left by a run with other
# libraries preloaded would make every kernel fail to load. Threads that spin while they wait would
# slow the other version's tests.
$(addprefix check-torch-,$(TORCH_AGES)): check-torch-%: all torch-environments installed-wheel
	export FUSECHECK_PYTHON='$(or $(FUSECHECK_PYTHON),$(abspath $(PYTHON_ENVIRONMENTS))/$*/bin/python)' && \
	export TORCH_AGE=$* && GOMP_SPINCOUNT=1000 KMP_BLOCKTIME=0 PYTHONPATH=$(INSTALLED_WHEEL) \
	    "$$FUSECHECK_PYTHON" -m unittest discover -s compiler/torch/tests -p '*_test.py' -v && \
	FUSECHECK=$(abspath $(FUSECHECK)) TORCHINDUCTOR_CACHE_DIR=$(abspath $(BUILD))/inductor-cache/$* \
	    OMP_WAIT_POLICY=passive PYTHONPATH=$(abspath harness/drivers):$(INSTALLED_WHEEL) \
	    "$$FUSECHECK_PYTHON" -m unittest discover -s harness/drivers/tests -p '*_test.py' -v

lint: lint-python
lint-python:
	@harness/drivers/environment.sh lint $(PYTHON_ENVIRONMENTS)/lint
	$(LINT_TOOLS)/ruff check --config $(PYTHON_SETTINGS) $(PYTHON_LINTED)
	$(LINT_TOOLS)/ruff format --config $(PYTHON_SETTINGS) --check $(PYTHON_LINTED)
	$(LINT_TOOLS)/mypy --config-file $(PYTHON_SETTINGS) harness/drivers/fusecheck_drivers \
	    compiler/torch/fusec harness/python/fusecheck setup.py examples/driver/driver.py
	shellcheck harness/drivers/environment.sh
