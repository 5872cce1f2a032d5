"""fusec as a backend of `torch.compile`.

    model = torch.compile(model, backend="fusec")

Dynamo and AOTAutograd turn the model into graphs of ATen operators. This package translates those
for libfusec, and binds its programs to PyTorch's tensors.
"""

from fusec.backend import compile_graph
from fusec.device import empty_cache
from fusec.profiling import profile
from fusec.settings import settings

__all__ = ["compile_graph", "empty_cache", "profile", "settings"]
