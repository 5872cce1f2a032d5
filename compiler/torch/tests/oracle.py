"""Eager PyTorch as the judge of the installed backend."""

import copy
import os
import unittest
from contextlib import contextmanager
from unittest import mock

import torch
from torch.utils._pytree import tree_leaves

import fusec

IS_OLDEST = os.environ.get("TORCH_AGE") == "oldest"


class Plans:
    """An observer that keeps the steps of every plan."""

    def __init__(self):
        self.steps = []
        self.recompiles = []

    def graph(self, compile_id): ...
    def log(self, record): ...
    def phases(self, events): ...

    def plan(self, plan):
        self.steps += [step.fields for step in plan.steps]

    def recompile(self, compile_id, reason):
        self.recompiles.append(reason)

    def externals(self):
        return [step["external"] for step in self.steps if "external" in step]


@contextmanager
def planned():
    with mock.patch.object(fusec.settings, "observer", Plans()) as plans:
        yield plans


def tensors_in(tree):
    return [leaf for leaf in tree_leaves(tree) if isinstance(leaf, torch.Tensor)]


def observe(function, arguments, keywords):
    """What a call on copies returns, and then the gradients and what is left in the arguments."""
    arguments, keywords = copy.deepcopy((arguments, keywords))
    given = tensors_in((arguments, keywords))
    results = tensors_in(function(*arguments, **keywords))
    roots = [result for result in results if result.requires_grad]
    leaves = [tensor for tensor in given if tensor.requires_grad]
    if isinstance(function, torch.nn.Module):
        leaves += function.parameters()
    waves = [torch.arange(root.numel()).cos().view(root.shape).to(root) for root in roots]
    gradients = torch.autograd.grad(roots, leaves, waves, materialize_grads=True) if roots else ()
    return results, [*gradients, *given]


def telling_strides(tensor):
    pairs = zip(tensor.shape, tensor.stride(), strict=True)
    return [stride for size, stride in pairs if size > 1 and tensor.numel()]


def assert_near(found, wanted):
    """Within rounding of the tensor's own scale, or of 0.1 for a sum that cancels."""
    if wanted.is_floating_point() and wanted.numel():
        share = max(1e-4, 4 * torch.finfo(wanted.dtype).eps)
        scale = max(0.1, wanted.detach().nan_to_num(0, 0, 0).abs().max().item())
        torch.testing.assert_close(found, wanted, rtol=0, atol=share * scale, equal_nan=True)
    else:
        torch.testing.assert_close(found, wanted, equal_nan=True)


class BackendTest(unittest.TestCase):
    backend = "fusec"

    def setUp(self):
        torch._dynamo.reset()
        torch.manual_seed(0)

    def assert_alike(self, compiled, eager, *arguments, **keywords):
        wanted, wanted_rest = observe(eager, arguments, keywords)
        found, found_rest = observe(compiled, arguments, keywords)
        for ours, theirs in zip(found + found_rest, wanted + wanted_rest, strict=True):
            assert_near(ours, theirs)
        self.assertEqual([*map(telling_strides, found)], [*map(telling_strides, wanted)])

    def check(self, function, *arguments, **keywords):
        """Returns the operators that PyTorch had to compute."""
        eager = copy.deepcopy(function) if isinstance(function, torch.nn.Module) else function
        with planned() as plans:
            compiled = torch.compile(function, backend=self.backend, fullgraph=True)
            self.assert_alike(compiled, eager, *arguments, **keywords)
        return plans.externals()
