"""Tensor files, results, cotangents, names, parameters and timing."""

import dataclasses
import functools
import operator
import unittest

import torch

from fusecheck_drivers.core import names, tensor_file
from fusecheck_drivers.core.backward import cotangent
from fusecheck_drivers.core.parameters import module_tensors
from fusecheck_drivers.core.results import flatten
from fusecheck_drivers.core.timing import best_time
from support import FolderTest


class TensorFileTest(FolderTest):
    def test_every_layout_and_dtype_comes_back(self):
        grid = torch.arange(6).reshape(2, 3)
        rows = {
            "transposed": (grid.float().t(), torch.float32),
            "expanded": (grid[:1].double().expand(4, 3), torch.float64),
            "bfloat16": (grid.bfloat16(), torch.bfloat16),
            "bool": (grid > 2, torch.bool),
            "scalar": (torch.tensor(7, dtype=torch.int32), torch.int32),
            "empty": (torch.ones(0, 3).half(), torch.float16),
            "a narrow integer is widened": (grid.to(torch.uint8), torch.int64),
            "sparse is made dense": (grid.float().to_sparse(), torch.float32),
        }
        path = self.folder / "tensors"
        tensor_file.write_tensors(path, {why: tensor_file.snapshot(rows[why][0]) for why in rows})
        found = tensor_file.read_tensors(path)
        for why, (tensor, dtype) in rows.items():
            with self.subTest(why):
                torch.testing.assert_close(found[why], tensor.to_dense().to(dtype), rtol=0, atol=0)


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


class ParameterTest(unittest.TestCase):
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
            ("a bare parameter", layer.weight, "m"),
            ("a shared one counts once", [layer, layer.weight], "m.0.weight"),
        ]
        for why, value, name in rows:
            with self.subTest(why):
                self.assertEqual(list(module_tensors({"m": value})), [name])


class TimingTest(unittest.TestCase):
    def test_the_best_batch_decides(self):
        costs = iter([0.5, 0.25, 0.125, 0.5, 0.0625])
        spent = []
        best = best_time(lambda: spent.append(next(costs)), 1.0, clock=lambda: sum(spent))
        self.assertEqual((best, len(spent)), (0.125, 4))
