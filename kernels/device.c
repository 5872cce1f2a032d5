#include "kernels/device.h"

#include "kernels/cpu/device.h"
#include "kernels/cuda/device.h"

Device *device_open(DeviceKind kind, Error *error) {
    if (kind == DEVICE_CUDA) {
        return cuda_device_open(error);
    }
    return cpu_device_open();
}

const char *device_kind_name(DeviceKind kind) {
    return kind == DEVICE_CUDA ? "cuda" : "cpu";
}

bool device_fault(Fault fault, Error *error) {
    if (fault == FAULT_ZERO_DIVISION) {
        return error_raise(error, "RuntimeError", "ZeroDivisionError");
    }
    return error_raise(error, "IndexError", "index is out of bounds");
}
