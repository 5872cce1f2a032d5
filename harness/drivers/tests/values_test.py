"""Tensor files, results, cotangents, names, paths and timing."""

import dataclasses
import functools
import operator
import unittest

import torch

from fusecheck_drivers.core import names, tensor_file
from fusecheck_drivers.core.backward import cotangent
from fusecheck_drivers.core.nudge import nudged
from fusecheck_drivers.core.reach import reach
from fusecheck_drivers.core.request import Nudge
from fusecheck_drivers.core.result_file import ResultFile
from fusecheck_drivers.core.results import flatten
from fusecheck_drivers.core.timing import best_time
from support import FolderTest, read_results


class ResultFileTest(FolderTest):
    def stored(self, values):
        with open(self.folder / "results", "wb") as stream:
            file = ResultFile(stream)
            for name, value in values.items():
                file.add(name, value, has_layout=True)
            file.finish()
        return read_results(self.folder / "results")

    def test_every_layout_and_dtype_comes_back(self):
        grid = torch.arange(6).reshape(2, 3)
        rows = {
            "transposed": grid.float().t(),
            "expanded": grid[:1].double().expand(4, 3),
            "scalar": torch.tensor(7, dtype=torch.int32),
            "empty": torch.ones(0, 3).half(),
            "conjugate": (grid * 1j).conj(),
            "sparse": grid.float().to_sparse(),
            **{str(dtype): (grid + 1).to(dtype) for dtype in tensor_file.DTYPE_CODES},
        }
        found = self.stored(rows)
        for why, tensor in rows.items():
            with self.subTest(why):
                self.assertEqual(found[why].dtype, tensor.dtype)
                self.assertEqual(found[why].tolist(), tensor.to_dense().tolist())

    def test_equal_values_are_stored_once(self):
        self.stored({"a": torch.ones(3), "b": torch.ones(3), "c": torch.ones(1, 3)})
        self.assertEqual(len(tensor_file.read_tensors(self.folder / "results")), 2)


class NudgeTest(unittest.TestCase):
    def test_opposite_nudges_keep_ties_and_round_numbers(self):
        for dtype in (torch.bfloat16, torch.float32, torch.float64):
            values = torch.tensor([0.3, 0.3, -0.3, 0, 6, 0.5, torch.inf], dtype=dtype)
            above, below = (nudged(values, (Nudge(2**-15, 256, 1, sign),)) for sign in (1, -1))
            self.assertNotEqual(above[0], values[0])
            self.assertEqual(above[:3].tolist(), [above[0], above[0], -above[0]])
            self.assertTrue(torch.equal(above[3:], values[3:]))
            self.assertEqual(above[0] - values[0], values[0] - below[0])


class ResultTest(unittest.TestCase):
    def test_structure(self):
        tensor = torch.ones(2)
        record = dataclasses.make_dataclass("Record", ["loss"])
        rows = [
            (tensor, "T", 1),
            ((tensor,), "(T,)", 1),
            ([1, 2.5, True, None, "a"], "[N, N, N, None, 'a']", 3),
            ({"a": (tensor, [])}, "{'a': (T, [])}", 1),
            (tensor.sort(), "(T, T)", 2),
            (record(tensor), "Record(loss=T)", 1),
            (object(), "<object>", 0),
        ]
        for value, structure, count in rows:
            with self.subTest(structure):
                found, outputs = flatten(value)
                self.assertEqual((found, len(outputs)), (structure, count))

    def test_cotangents_follow_the_protocol(self):
        def element(seed, call, output, index):
            z = (seed + 1000003 * call + 10007 * output + index + 1) * 0x9E3779B97F4A7C15 % 2**64
            z = (z ^ (z >> 31)) * 0xBF58476D1CE4E5B9 % 2**64
            return (2 * (z >> 57) - 127) / 128.0

        for seed in (0, 12345, 2**63 - 5, 2**64 - 5):
            found = cotangent(torch.ones(5, 20, dtype=torch.bfloat16).t(), seed, 2, 3)
            self.assertEqual(found.flatten().tolist(), [element(seed, 2, 3, i) for i in range(100)])


class NameTest(unittest.TestCase):
    def test_spellings(self):
        rows = {
            "add_": "add",
            operator.iadd.__name__: "add",
            operator.itruediv.__name__: "div",
            operator.and_.__name__: "bitwise_and",
            "__rmul__": "mul",
            "rsqrt": "rsqrt",
            "isnan": "isnan",
        }
        self.assertEqual({spelling: names.operation_name(spelling) for spelling in rows}, rows)

    def test_a_source_spells_its_operations_and_no_others(self):
        source = "y = torch.softmax(x @ w, 0).relu_()\ny /= nn.LayerNorm(4)(y.sofmax)"
        expected = {"softmax", "matmul", "relu", "div", "layer_norm"}
        self.assertEqual(names.operations_in([source, "not python"]), expected)


class ReachTest(unittest.TestCase):
    def test_paths(self):
        layer = torch.nn.Linear(1, 1, bias=False)
        rows = [
            ("a global", layer, "m.weight"),
            ("a compiled module", torch.compile(layer), "m.weight"),
            ("a compiled child", torch.nn.Sequential(torch.compile(layer)), "m.0.weight"),
            ("a compiled method", torch.compile(layer.forward), "m.weight"),
            ("containers", {"a": [layer]}, "m.a.0.weight"),
            ("a closure", lambda x: layer(x), "m.layer.weight"),
            ("a compiled closure", torch.compile(lambda x: layer(x)), "m.layer.weight"),
            ("a partial", functools.partial(print, model=layer), "m.model.weight"),
            ("any depth", [[[[[[layer]]]]]], "m.0.0.0.0.0.0.weight"),
            ("a key that is an address", {id(layer): layer}, "m[#0].weight"),
            ("a bare parameter", layer.weight, "m"),
            ("a tensor's method", layer.weight.backward, "m"),
            ("a shared one counts once", [layer, layer.weight], "m.0.weight"),
        ]
        for why, value, name in rows:
            with self.subTest(why):
                self.assertEqual(list(reach([("m", value)], {})), [name])


class TimingTest(unittest.TestCase):
    def test_the_best_batch_decides(self):
        costs = iter([0.5, 0.25, 0.125, 0.5, 0.0625])
        spent = []
        best = best_time(lambda: spent.append(next(costs)), 1.0, clock=lambda: sum(spent))
        self.assertEqual((best, len(spent)), (0.125, 4))
