"""The `torchscript` driver: the profiling executor and its fuser."""
