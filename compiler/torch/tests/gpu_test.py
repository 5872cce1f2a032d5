"""The backend on a GPU. With no card, CPU tensors stand in, and the kernels run in the emulator."""

import copy
import inspect
import subprocess
import sys
import unittest
from contextlib import ExitStack
from unittest import mock

import torch
import torch.nn.functional as F
from torch import nn
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.utils._pytree import tree_map_only

from fusec import backend, device, emulation, library, nodes
from fusec.program import Program
from fusec.schedule import Schedule
from oracle import IS_OLDEST, BackendTest, assert_near, planned

HAS_CARD = torch.cuda.is_available()
DEVICE = "cuda" if HAS_CARD else "cpu"
PRODUCTS = ("mm", "convolution", "attention")

aten = torch.ops.aten


def fused_nothing_of(externals):
    return [name for name in externals if not any(product in name for product in PRODUCTS)]


class GpuTest(BackendTest):
    backend = staticmethod(backend.compile_graph if HAS_CARD else emulation.compile_graph)

    def setUp(self):
        super().setUp()
        stack = self.stack = ExitStack()
        self.addCleanup(stack.close)
        stack.enter_context(torch.backends.cudnn.flags(enabled=True, allow_tf32=False))

    def check(self, function, *arguments):
        function = function.to(DEVICE) if isinstance(function, nn.Module) else function
        moved = tree_map_only(
            torch.Tensor, lambda t: t.detach().to(DEVICE).requires_grad_(t.requires_grad), arguments
        )
        return super().check(function, *moved)

    def compiled(self, function):
        return torch.compile(function, backend=self.backend, fullgraph=True)


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.embedding = nn.Embedding(20, 32, padding_idx=0)
        self.norm = nn.LayerNorm(32)
        self.projection = nn.Linear(32, 96)
        self.head = nn.Linear(32, 20)

    def forward(self, tokens):
        x = self.embedding(tokens)
        heads = self.projection(self.norm(x)).unflatten(-1, (3, 2, 16)).permute(2, 0, 3, 1, 4)
        mixed = F.scaled_dot_product_attention(*heads.unbind(), is_causal=True)
        logits = self.head(F.gelu(x + mixed.transpose(1, 2).flatten(2)))
        return F.cross_entropy(logits.flatten(0, 1), tokens.roll(1, 1).flatten())


class KernelTest(GpuTest):
    def test_only_products_and_attention_are_left_to_pytorch(self):
        externals = self.check(Block(), torch.randint(20, (3, 9)))
        self.assertIn("aten.addmm.default", externals)
        self.assertEqual(fused_nothing_of(externals), [])

    def test_pools_and_batch_norm_train_and_infer(self):
        layers = nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU(), nn.MaxPool2d(3, 2, 1)
        model = nn.Sequential(*layers, nn.AvgPool2d(2, 1), nn.AdaptiveAvgPool2d(2))
        for is_training in True, False:
            externals = self.check(model.train(is_training), torch.randn(2, 3, 13, 12))
            self.assertEqual(fused_nothing_of(externals), [])

    def test_lookups_scatters_and_scans(self):
        def moves(x, index):
            picked = F.pad(x[index[0]], (1, 2), value=0.5), x.gather(1, index).cumsum(1)
            ways = "sum", "prod", "amax", "amin", "mean"
            met = [x.detach().scatter_reduce(1, index, x.detach(), way) for way in ways]
            return *picked, *met, x.index_copy(0, index[1, :1], x[:1])

        for dtype in torch.float32, torch.bfloat16:
            x = torch.randint(-2, 3, (5, 7)).to(dtype).requires_grad_()
            self.assertEqual(self.check(moves, x, torch.randint(5, (5, 6))), [])

    def test_narrow_integers_wrap(self):
        def wraps(x, index):
            return x * x + 3, x.sum(0), x.cumsum(1), x.scatter_add(1, index, x)

        for dtype in torch.uint8, torch.int8, torch.int16:
            x = torch.randint(-300, 300, (4, 40)).to(dtype)
            self.assertEqual(self.check(wraps, x, torch.randint(3, (4, 40))), [])

    def test_sizes_and_alignment_may_change(self):
        def step(x):
            return x.mul_(2).softmax(-1)

        compiled = torch.compile(step, backend=self.backend, dynamic=True)
        for width, start in (64, 0), (37, 0), (64, 1):
            x = torch.randn(6 * width + 1, device=DEVICE)[start:][: 6 * width].view(6, width)
            self.assert_alike(compiled, step, x)

    def test_a_bad_index_fails_an_assertion_on_the_gpu(self):
        program = f"""if True:
            import torch, {self.backend.__module__} as fusec
            look_up = torch.compile(lambda x, i: x[i] + 1, backend=fusec.compile_graph)
            print(look_up(torch.ones(3, device="{DEVICE}"), torch.tensor([3], device="{DEVICE}")))
        """
        run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
        self.assertNotEqual(run.returncode, 0)
        self.assertRegex(run.stderr, r"(?is)assertion.*index out of range")


class StreamTest(GpuTest):
    """With no card these only rehearse PyTorch's calls, and a replay is a new call."""

    def setUp(self):
        super().setUp()
        rehearsed = "Stream", "stream", "CUDAGraph", "graph", "synchronize", "set_sync_debug_mode"
        for name in () if HAS_CARD else (*rehearsed, "_sleep"):
            self.stack.enter_context(mock.patch.object(torch.cuda, name, autospec=True))

    def captured(self, step):
        """Returns what replays the step and gives a copy of its result."""
        with torch.cuda.stream(torch.cuda.Stream()):
            torch.cuda.synchronize()
            step()
        torch.cuda.synchronize()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            result = step()

        def replay():
            graph.replay()
            return copy.deepcopy(result) if HAS_CARD else step()

        return replay

    def test_work_follows_the_current_stream_and_nothing_waits(self):
        look_up = self.compiled(lambda x, index: x[index].softmax(-1))
        x, index = torch.zeros(8, 64, device=DEVICE), torch.arange(8, device=DEVICE)
        later = torch.randn_like(x)
        look_up(x, index)
        torch.cuda.synchronize()
        self.addCleanup(torch.cuda.set_sync_debug_mode, "default")
        with torch.cuda.stream(stream := torch.cuda.Stream()):
            torch.cuda.set_sync_debug_mode("error")
            torch.cuda._sleep(2_000_000_000)
            found = look_up(x.copy_(later), index)
            torch.cuda.set_sync_debug_mode("default")
            is_done = stream.query()
        self.assertFalse(is_done and HAS_CARD)
        torch.cuda.synchronize()
        assert_near(found, later.softmax(-1))

    def test_a_training_step_can_be_replayed_on_new_inputs(self):
        model, tokens = Block().to(DEVICE), torch.randint(20, (3, 9), device=DEVICE)
        compiled, weights = self.compiled(model), list(model.parameters())
        replay = self.captured(lambda: torch.autograd.grad(compiled(tokens), weights))
        tokens.random_(20)
        for found, wanted in zip(
            replay(), torch.autograd.grad(model(tokens), weights), strict=True
        ):
            assert_near(found, wanted)

    def test_each_replay_draws_new_numbers_and_a_seed_repeats_them(self):
        dropout, ones = self.compiled(lambda x: F.dropout(x) + 1), torch.ones(999, device=DEVICE)
        replay = self.captured(lambda: dropout(ones))
        self.assertFalse(torch.equal(replay(), replay()))
        draws = [(torch.manual_seed(3), dropout(ones))[1] for _ in range(2)]
        self.assertTrue(torch.equal(*draws))
        self.assertAlmostEqual(draws[0].mean().item(), 2, delta=0.15)


class PyTorchsMeansTest(GpuTest):
    def test_pytorch_makes_the_private_calls_as_we_do(self):
        from torch._inductor.codegen import wrapper
        from torch._inductor.codegen.cuda import device_op_overrides

        uses = {
            torch.cuda.caching_allocator_alloc: "cudaCachingAllocator_raw_alloc(size, stream)",
            torch.cuda.caching_allocator_delete: "_cuda_cudaCachingAllocator_raw_delete(mem_ptr)",
            device_op_overrides: "_cuda_getCurrentRawStream as",
            device_op_overrides.CUDADeviceOpOverrides: "torch.cuda._DeviceGuard({device_idx})",
            wrapper: "torch._C._dynamo.guards._empty_strided_cuda",
        }
        for user, call in uses.items():
            self.assertIn(call, inspect.getsource(user))

    def run_with_stand_ins(self, allocate):
        """Runs the class that a card gets, and returns what it asked of PyTorch."""
        memory, pytorch = emulation.EmulatedGpu(), mock.MagicMock()
        pytorch._cuda_getCurrentRawStream.return_value = 0
        pytorch._cuda_cudaCachingAllocator_raw_alloc = lambda size, stream: allocate(memory, size)
        pytorch._cuda_cudaCachingAllocator_raw_delete.side_effect = memory.give_back
        for name in (
            "getCurrentRawStream",
            "cudaCachingAllocator_raw_alloc",
            "cudaCachingAllocator_raw_delete",
        ):
            stand_in = getattr(pytorch, f"_cuda_{name}")
            self.stack.enter_context(
                mock.patch.object(torch._C, f"_cuda_{name}", stand_in, create=True)
            )
        gpu = device.Gpu(torch.device("cpu"), library.EMULATED_GPU)
        gpu.empty_strided, gpu.show, gpu.entered = (
            memory.empty_strided,
            memory.show,
            pytorch.entered,
        )

        x = torch.randn(4, 4)
        compiled = torch.compile(
            lambda x: x.sin() @ x, backend=lambda *graph: backend.compile_for(gpu, *graph)
        )
        with memory.entered():
            memory.show(x)
            assert_near(compiled(x), x.sin() @ x)
        return [name for name, _, _ in pytorch.mock_calls]

    def test_a_run_is_on_pytorchs_device_stream_and_memory(self):
        calls = self.run_with_stand_ins(emulation.EmulatedGpu.take)
        run = calls[-calls[::-1].index("entered().__enter__") :]
        self.assertEqual(run[0], "_cuda_getCurrentRawStream")
        self.assertEqual(run[-2:], ["_cuda_cudaCachingAllocator_raw_delete", "entered().__exit__"])

    def test_the_allocators_own_error_reaches_the_caller(self):
        with self.assertRaisesRegex(torch.OutOfMemoryError, "full"):
            self.run_with_stand_ins(mock.Mock(side_effect=torch.OutOfMemoryError("full")))


@unittest.skipIf(IS_OLDEST and not torch.version.cuda, "a build for the CPU cannot fake these")
class FakeTensorTest(GpuTest):
    """PyTorch traces other operators and dtypes for CUDA. These graphs are only compiled."""

    def externals(self, function, *shapes, dtype=torch.float16):
        gpu = emulation.EmulatedGpu()
        gpu.place = torch.device("cuda", 0)
        left = []

        def compile_pieces(facts, module, _examples):
            for piece in (each.piece for each in Schedule(module, facts).dispatchers):
                steps = Program(piece, [*map(nodes.value_of, piece.tensors)]).steps
                left.extend(str(node.target) for node in piece.host_calls)
                left.extend(step.fields["external"] for step in steps if "external" in step.fields)
            return module

        stand_ins = {
            "gpu": {gpu.place: gpu}.get,
            "_compile": compile_pieces,
            "shortcut_for": lambda *_: None,
        }
        with mock.patch.multiple(backend, **stand_ins), planned(), FakeTensorMode():
            inputs = [torch.empty(shape, dtype=dtype, device="cuda") for shape in shapes]
            torch.compile(function, backend=backend.compile_graph, fullgraph=True)(*inputs)
        return left

    def test_half_norms_fuse_forward_and_backward(self):
        def norms(x, weight):
            mean, variance = weight.float(), weight.float().exp()
            y, center, scale = aten.native_layer_norm(x, [8], weight, weight, 1e-5)
            wanted = [True] * 3
            gradients = aten.native_layer_norm_backward(
                y, x, [8], center, scale, weight, weight, wanted
            )
            y = F.batch_norm(y, mean, variance, mean, mean, training=True)
            y = F.batch_norm(y, mean, variance, mean, mean)
            y = F.dropout(F.rms_norm(F.group_norm(y, 2), [8], weight))
            return gradients, y.softmax(-1, dtype=torch.float32)

        self.assertEqual(self.externals(norms, (2, 8, 8, 8), (8,)), [])

    def test_products_and_other_devices_are_left_to_pytorch(self):
        def mixed(x, weight):
            y = F.conv2d(x.relu(), weight).relu()[0]
            y = torch.baddbmm(y, y, y).tanh()
            return (y.cpu() + 1).to(x.device).exp()

        found = {name.split(".")[1] for name in self.externals(mixed, (2, 8, 8, 8), (8, 8, 1, 1))}
        self.assertEqual(found, {"convolution", "baddbmm", "_to_copy", "add"})
