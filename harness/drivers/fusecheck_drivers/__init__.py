"""The drivers that let fusecheck observe PyTorch's compilers. See docs/drivers.md.

`core` runs a program and knows no compiler. `inductor` and `torchscript` each add one, and import
only `core`. So does `xla`, a peer that serves benchmarks alone. `guest` serves pytest's fixture.
"""
