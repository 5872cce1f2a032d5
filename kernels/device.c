#include "kernels/device.h"

const char *device_kind_name(DeviceKind kind) {
    return kind == DEVICE_CUDA ? "cuda" : "cpu";
}

bool device_fault(Fault fault, Error *error) {
    switch (fault) {
    case FAULT_ZERO_DIVISION:
        return error_raise(error, "RuntimeError", "ZeroDivisionError");
    case FAULT_INDEX:
        return error_raise(error, "IndexError", "index is out of bounds");
    case FAULT_NONE:
        break;
    }
    UNREACHABLE();
}
