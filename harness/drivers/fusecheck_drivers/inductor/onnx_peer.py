"""ONNX Runtime as a backend of `torch.compile`, so that `bench --peers` can time it.

It gets the weights as constants, which it may fold and pack as it does in a deployed model.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import torch


def _is_weight(example: Any) -> bool:
    return isinstance(example, torch.nn.Parameter) or hasattr(example, "_dynamo_static_input_type")


class _WithWeights(torch.nn.Module):
    def __init__(self, graph: torch.nn.Module, examples: Sequence[Any], varying: list[int]) -> None:
        super().__init__()
        self.graph, self.varying = graph, varying
        self.weights = torch.nn.ParameterList(
            None if place in varying else torch.nn.Parameter(example.detach(), requires_grad=False)
            for place, example in enumerate(examples)
        )

    def forward(self, *inputs: Any) -> Any:
        given = dict(zip(self.varying, inputs, strict=True))
        return self.graph(*(given.get(i, weight) for i, weight in enumerate(self.weights)))


def _start_session(graph: torch.nn.Module, examples: Sequence[Any], varying: list[int]) -> Any:
    import onnxruntime

    inputs = tuple(examples[place] for place in varying)
    exported = torch.onnx.export(
        _WithWeights(graph, examples, varying), inputs, dynamo=True, verbose=False
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    return onnxruntime.InferenceSession(
        exported.model_proto.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )


def compile_graph(graph: torch.nn.Module, examples: Sequence[Any]) -> Callable[..., Any]:
    needs_gradients = torch.is_grad_enabled() and any(
        getattr(example, "requires_grad", False) for example in examples
    )
    varying = [place for place, example in enumerate(examples) if not _is_weight(example)]
    session: Any = None

    def run(*inputs: Any) -> list[torch.Tensor]:
        nonlocal session
        if needs_gradients:
            raise NotImplementedError("it has no backward pass")
        # The exporter cannot trace while Dynamo does.
        session = session or _start_session(graph, inputs, varying)
        ports = zip(session.get_inputs(), varying, strict=True)
        feed = {port.name: inputs[place].detach().numpy() for port, place in ports}
        return [torch.from_numpy(result) for result in session.run(None, feed)]

    return run
