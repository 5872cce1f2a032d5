"""What `torch.compile` promises, whatever the operators."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor

import torch
import torch.nn.functional as F

from oracle import BackendTest, assert_near, planned


def compiled(function, **options):
    return torch.compile(function, backend="fusec", **options)


def leaf(*sizes):
    return torch.randn(sizes, requires_grad=True)


@torch.library.custom_op("fusec_tests::twice", mutates_args=())
def twice(x: torch.Tensor) -> torch.Tensor:
    return x * 2


twice.register_fake(torch.empty_like)


class ExternalTest(BackendTest):
    def test_pytorch_computes_what_fusec_lacks(self):
        externals = self.check(lambda x: torch.lgamma(x.exp()).t() + 1, leaf(5, 7))
        self.assertEqual(externals, ["aten.lgamma.default", "aten.digamma.default"])

    def test_a_custom_operator_runs_between_kernels(self):
        externals = self.check(lambda x: twice(x.sin()).cos(), torch.randn(9))
        self.assertEqual(externals, ["fusec_tests.twice.default"])

    def test_complex_numbers_are_left_to_pytorch(self):
        self.check(lambda x: torch.fft.rfft(x * 2).abs() + 1, leaf(3, 8))

    def test_ties_are_sorted_as_in_eager(self):
        self.check(lambda x: (x * 2).sort(), torch.randint(5, (200,)))

    def test_a_size_may_depend_on_data(self):
        self.check(lambda x: (x * 2)[x > 0].exp().sum(), torch.randn(20))

    def test_an_operand_whose_size_depends_on_data_may_be_transposed(self):
        def decomposed(x):
            picked = x[x[:, 0] > 0.5].t()
            return picked.xlogy(picked.contiguous()).sum() + (2**picked).sum()

        with torch._dynamo.config.patch(capture_dynamic_output_shape_ops=True):
            self.check(decomposed, torch.rand(9, 4))

    def test_an_error_of_pytorch_reaches_the_caller(self):
        draw = compiled(lambda x: torch.multinomial(x * 2, 1) + 1)
        with self.assertRaisesRegex(RuntimeError, "probability"):
            draw(-torch.ones(3))
        self.assertEqual(draw(torch.tensor([0.0, 1, 0])).item(), 2)


class MemoryTest(BackendTest):
    def test_results_share_memory_as_in_eager(self):
        def views(x):
            y = x + 1
            return y, y[1:].t(), x[0]

        x = torch.zeros(3, 2)
        whole, part, row = compiled(views)(x)
        part.fill_(7)
        row.fill_(5)
        self.assertEqual((whole[:, 0].tolist(), x[:, 0].tolist()), ([1, 7, 7], [5, 0, 0]))

    def test_decomposed_operators_give_eagers_strides(self):
        def decomposed(x, other):
            normalized = F.batch_norm(x, None, None, training=True)
            rounded = x.detach() // other[0], x.logical_or(other[0]), x.copysign(other) + 1
            rounded = (*rounded, other[0].expand_as(x).addcdiv(x, other + 1))
            return x.xlogy(other), x.fmax(other), F.logsigmoid(x), 2**x, normalized, rounded

        x = torch.rand(5, 3, 4).transpose(0, 2).requires_grad_()
        self.check(decomposed, x, torch.rand(4, 3, 5))

    def test_an_operand_of_another_dtype_gives_eagers_strides(self):
        counts, x = torch.randint(9, (1, 3, 4)), torch.rand(4, 3, 2).transpose(0, 2)
        self.check(lambda counts, x: counts.expand_as(x).fmax(x), counts, x)

    def test_an_expanded_half_operand_gives_eagers_strides(self):
        def mixed(narrow, counts):
            expanded = narrow.expand_as(counts)
            return expanded < counts, expanded + counts.bfloat16(), expanded.hypot(counts.half())

        for rows in (3, 300):
            self.check(mixed, torch.rand(rows, 1).bfloat16(), torch.randint(9, (200, rows)).t())

    def test_rolling_and_indexing_give_eagers_strides(self):
        def moved(images, x, index):
            return images.roll(5, 2), x[:, index]

        images = torch.rand(7, 4, 3, 7).permute(0, 3, 1, 2)
        self.check(moved, images, torch.rand(17, 1, 2).permute(1, 2, 0), torch.randint(2, (7,)))

    def test_layers_give_eagers_strides(self):
        def layers(x, images, classes):
            normalized = F.batch_norm(x, x.new_zeros(16), x.new_ones(16), training=True)
            losses = F.nll_loss(images, classes, reduction="none")
            return normalized, x.baddbmm(x, x), losses, F.channel_shuffle(images, 4)

        x, classes = torch.rand(16, 16, 16).transpose(0, 2), torch.randint(9, (3, 5, 2))
        images = torch.rand(2, 5, 3, 16).permute(0, 3, 1, 2)
        self.check(layers, x, images, classes.transpose(0, 2))

    def test_the_gaps_that_eager_leaves_in_a_result_stay(self):
        def scattered(x, row):
            copied = x[:, ::2].select_scatter(row, 0, 0)
            copied.copy_(row * 2)
            return copied, x[:, ::2].select_scatter(row, 0, 0).select_scatter(row + 1, 0, 1)

        self.check(scattered, torch.rand(3, 8), torch.rand(4))

    def test_a_negative_bound_for_bytes_means_what_it_does_in_this_pytorch(self):
        self.check(lambda x: (x.clamp(-1, 1), x.clamp_min(-1)), torch.arange(4, dtype=torch.uint8))

    def test_a_transposed_tensor_may_be_filled_by_an_index(self):
        self.check(lambda x, i: x.t().index_fill(0, i, 1), torch.rand(3, 4), torch.tensor([2]))

    def test_inputs_are_written(self):
        def write(x, y):
            x[1:].mul_(y[:-1])
            return x.sum(0)

        self.check(write, torch.randn(4, 6), torch.randn(6, 4).t())

    def test_columns_of_one_matrix_may_be_written(self):
        table = torch.arange(6.0).view(3, 2)
        compiled(lambda left, right: left.add_(right))(table[:, 0], table[:, 1])
        self.assertEqual(table.tolist(), [[1, 1], [5, 3], [9, 5]])

    def test_large_gradients_and_saved_values_outlive_later_calls(self):
        def layer(x, w):
            return (x @ w).tanh().square().sum()

        fast, w = compiled(layer), leaf(256, 256)
        batches = [torch.randn(256, 256) / 16 for _ in range(3)]
        losses = [fast(x, w) for x in batches]
        gradients = [torch.autograd.grad(loss, w)[0] for loss in losses]
        for x, gradient in zip(batches, gradients, strict=True):
            assert_near(gradient, torch.autograd.grad(layer(x, w), w)[0])

    def test_a_retained_graph_runs_backward_twice(self):
        x = leaf(300, 300)
        loss = compiled(lambda x: (x @ x).sin().sum())(x)
        first = torch.autograd.grad(loss, x, retain_graph=True)[0]
        self.assertTrue(torch.equal(first, torch.autograd.grad(loss, x)[0]))

    def test_weights_mapped_from_a_file_may_start_at_any_byte(self):
        def step(weight, rows):
            weight.mul_(2)
            return weight[rows] @ weight.t()

        fast, rows, plain = compiled(step), torch.randint(600, (40,)), torch.randn(600, 300)
        mapped = torch.frombuffer(bytearray(plain.nbytes + 1), dtype=plain.dtype, offset=1)
        mapped = mapped.view_as(plain).copy_(plain)
        assert_near(fast(mapped, rows), step(plain, rows))
        assert_near(mapped, plain)

    def test_no_copy_of_a_weight_goes_stale(self):
        model, x = torch.nn.Conv2d(32, 32, 3, bias=False), torch.ones(2, 32, 12, 12)
        with torch.no_grad():
            fast = compiled(model)
            fast(x)
            model.weight.data.numpy()[:] = 1
            self.assertEqual(fast(x).unique().tolist(), [288])


class SizeTest(BackendTest):
    def test_one_program_serves_changing_sizes(self):
        def shifted(x, n):
            joined = torch.cat([x[:, 1:], F.pad(x, (2, 0))[:, :n]], 1)
            return joined.softmax(1) / x.size(0)

        fast = compiled(shifted, dynamic=True)
        with planned() as plans:
            for rows, columns, count in (3, 7, 4), (20, 33, 9), (2, 5, 3):
                self.assert_alike(fast, shifted, leaf(rows, columns), count)
        self.assertEqual((plans.externals(), plans.recompiles), ([], []))
        for rows in 1, 0:
            self.assert_alike(fast, shifted, leaf(rows, 6), 2)


class IndexTest(BackendTest):
    def test_a_bad_index_raises_and_the_next_call_works(self):
        table = torch.randn(4, 3)
        for function in (
            lambda i: F.embedding(i, table) * 2,
            lambda i: table.index_add(0, i, table[:1]),
        ):
            fast = compiled(function)
            with self.assertRaisesRegex((IndexError, RuntimeError), "out of"):
                fast(torch.tensor([4]))
            self.assert_alike(fast, function, torch.tensor([3]))

    def test_scattered_sums_do_not_depend_on_threads(self):
        fast = compiled(lambda i, x: x.new_zeros(5, 64).index_put((i,), x, accumulate=True))
        arguments = torch.randint(5, (4000,)), torch.randn(4000, 64)
        self.addCleanup(torch.set_num_threads, torch.get_num_threads())
        sums = []
        for count in 1, 3:
            torch.set_num_threads(count)
            sums.append(fast(*arguments))
        self.assertTrue(torch.equal(*sums))


class ModeTest(BackendTest):
    def test_dropout_follows_the_seed_and_backward_keeps_its_mask(self):
        fast, x = compiled(lambda x: F.dropout(x, 0.25)), torch.ones(4000, requires_grad=True)
        state = torch.get_rng_state()
        first, second = fast(x), fast(x)
        torch.set_rng_state(state)
        self.assertTrue(torch.equal(first, fast(x)))
        self.assertFalse(torch.equal(first, second))
        self.assertTrue(torch.equal(torch.autograd.grad(first.sum(), x)[0], first))
        self.assertAlmostEqual((first == 0).float().mean().item(), 0.25, delta=0.03)

    def test_a_change_of_mode_outlasts_the_call(self):
        def stop_learning(x):
            torch.set_grad_enabled(False)
            return x + 1

        with torch.enable_grad():
            compiled(stop_learning)(torch.ones(2))
            self.assertFalse(torch.is_grad_enabled())

    def test_autocast(self):
        def mixed(x, w):
            with torch.autocast("cpu"):
                return F.layer_norm(x @ w, (40,)).relu()

        self.assertEqual(self.check(mixed, torch.randn(30, 50), torch.randn(50, 40)), [])

    def test_threads_share_a_model(self):
        fast = compiled(lambda x: (x @ x).softmax(1))
        inputs = [torch.randn(64, 64) for _ in range(40)]
        wanted = [*map(fast, inputs)]
        with ThreadPoolExecutor(4) as pool:
            self.assertTrue(all(map(torch.equal, pool.map(fast, inputs), wanted)))


class InstallationTest(unittest.TestCase):
    def test_the_entry_point_serves_with_logs_and_a_trace(self):
        script = "import torch; torch.compile(lambda x: x.sin().lgamma(), backend='fusec')"
        with tempfile.TemporaryDirectory() as folder:
            settings = {"FUSEC_LOGS": "fusion", "FUSEC_TRACE": f"{folder}/trace.json"}
            done = subprocess.run(
                [sys.executable, "-c", f"{script}(torch.ones(3))"],
                cwd=folder,
                env=os.environ | settings,
                capture_output=True,
                text=True,
            )
            self.assertRegex(done.stderr, r"kernel: sin(.|\n)*aten.lgamma")
            with open(settings["FUSEC_TRACE"]) as file:
                trace = json.load(file)
        events = trace["traceEvents"] if isinstance(trace, dict) else trace
        self.assertIn("fuse", [event["name"] for event in events])
