"""The `xla` driver, a peer for benchmarks: it times a PyTorch program's calls under XLA."""
