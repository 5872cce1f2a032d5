# Source that is compiled at run time travels inside the program, as the bytes of a C string.
CUDA_EMBEDDED := $(addprefix kernels/cuda/,emit/prelude.cuh lines.cuh lines_arguments.h \
                                           emulator/boundary.h emulator/builtins.cuh)
GENERATED += $(patsubst %,$(BUILD)/generated/%.inc,$(CUDA_EMBEDDED))

$(BUILD)/generated/kernels/cuda/%.inc: kernels/cuda/%
	@mkdir -p $(@D)
	@{ od -An -v -td1 $< | sed 's/[0-9][0-9]*/&,/g'; echo 0; } >$@

# Not under $(BUILD), so that every build of this tree shares it.
CUDA_DOWNLOAD ?= build/cuda
CUDA_FOUND = $(shell ci/cuda.sh home $(CUDA_DOWNLOAD))
CUDA_DEVICE := $(or $(FUSEC_CUDA),$(shell ci/cuda.sh device $(CUDA_DOWNLOAD)))
CUDA_ALSO := 80,90

.PHONY: cuda-toolkit cuda-report gpu-bundle check-gpu-bundle check-cuda-faults

check unit update: export FUSEC_CUDA := $(CUDA_DEVICE)
check unit update: export CUDA_HOME := $(or $(CUDA_FOUND),$(CUDA_HOME))
check: export FUSEC_CUDA_ALSO_COMPILE := $(if $(CUDA_FOUND),$(CUDA_ALSO))
check: cuda-report

unit: check-cuda-faults
check-cuda-faults: all
	@tools/gpu/faults.sh $(BUILD)

cuda-report:
	@echo "CUDA code runs $(if $(filter gpu,$(CUDA_DEVICE)),on the GPU,in the emulator and not on a GPU);" \
	    "$(if $(CUDA_FOUND),NVRTC also compiles it for architectures $(CUDA_ALSO),with no toolkit the NVRTC and header checks are skipped)"

cuda-toolkit: ## fetch NVRTC, cuBLAS and their headers, unless a CUDA toolkit is installed
	@ci/cuda.sh install $(CUDA_DOWNLOAD)

gpu-bundle: all $(addprefix $(BUILD)/test/kernels/cuda/tests/,kernels_test device_test) ## make a folder that tests and times an offline GPU host
	@tools/gpu/bundle.sh $(BUILD) $(BUILD)/gpu-bundle

check-gpu-bundle: gpu-bundle torch-environments ## rehearse the bundle under the emulator
	@tools/gpu/rehearse.sh $(BUILD)/gpu-bundle '$(CUDA_FOUND)' \
	    '$(or $(FUSECHECK_PYTHON),$(abspath $(PYTHON_ENVIRONMENTS))/newest/bin/python)'
