"""Small real architectures: right in a training step, and with nothing left to PyTorch."""

import unittest

import torch
import torch.nn.functional as F
from torch import nn

from oracle import IS_OLDEST, BackendTest, assert_near


def mobile_network():
    return nn.Sequential(
        nn.Conv2d(3, 32, 5, stride=2, padding=2, bias=False),
        nn.BatchNorm2d(32),
        nn.SiLU(),
        nn.MaxPool2d(3, stride=2, padding=1),
        nn.Conv2d(32, 32, 3, padding=1),
        nn.GroupNorm(4, 32),
        nn.Conv2d(32, 32, 3, groups=32, dilation=2),
        nn.GELU(),
        nn.ConvTranspose2d(32, 8, 2, stride=2),
        nn.AdaptiveAvgPool2d(2),
        nn.Flatten(),
        nn.Linear(32, 5),
    )


class FirstResult(nn.Module):
    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, **inputs):
        return self.model(**inputs)[0]


class VisionTest(BackendTest):
    def test_a_convolutional_network_trains(self):
        model, images = mobile_network(), torch.randn(3, 3, 45, 38)
        self.assertEqual(self.check(model, images), [])
        wanted = 0.1 * model[0](images).mean((0, 2, 3))
        assert_near(model[1].running_mean, wanted.detach())

    def test_what_follows_a_convolution_runs_with_it(self):
        def block(x, spread, depthwise, scale):
            wide = F.conv2d(x, spread).tanh()
            both = F.conv2d(wide, depthwise, padding=1, groups=21) * scale + wide
            return both, F.conv2d(both, depthwise, stride=2, groups=21).flip(2)

        last = torch.channels_last
        for side in 37, 24:
            x = torch.randn(3, 6, side, 30).contiguous(memory_format=last)
            weights = torch.randn(21, 6, 1, 1), torch.randn(21, 1, 3, 3), torch.randn(21, 1, 1)
            self.assertEqual(self.check(block, x, *weights), [])

    def test_an_epilogue_reaches_every_element_whatever_the_channels(self):
        def layers(x, narrow, wide, depthwise):
            spread = F.conv2d(x, depthwise, padding=1, groups=5).relu()
            return F.conv2d(x, narrow).relu(), F.conv2d(x, wide).relu(), spread

        x = torch.randn(2, 5, 64, 58).contiguous(memory_format=torch.channels_last)
        weights = torch.randn(7, 5, 1, 1), torch.randn(64, 5, 1, 1), torch.randn(5, 1, 3, 3)
        self.assertEqual(self.check(layers, x, *weights), [])

    def test_a_convolution_is_done_before_its_input_is_written(self):
        def blur(x, weights):
            x.add_(F.conv2d(x, weights, padding=1, groups=6))

        x = torch.randn(3, 6, 37, 30).contiguous(memory_format=torch.channels_last)
        self.check(blur, x, torch.randn(6, 1, 3, 3))


@unittest.skipIf(IS_OLDEST, "only the newest environment has transformers")
class LanguageTest(BackendTest):
    def check_architecture(self, maker, kind, inputs, **sizes):
        import transformers

        config = transformers.AutoConfig.for_model(kind, vocab_size=50, use_cache=False, **sizes)
        model = getattr(transformers, maker).from_config(config).eval()
        tokens = torch.randint(3, 50, (2, 19))
        mask = (torch.arange(19) < torch.tensor([[19], [11]])).long()
        given = dict.fromkeys(inputs, tokens) | {"attention_mask": mask}
        self.assertEqual(self.check(FirstResult(model), **given), [])

    def test_llama_with_grouped_heads_and_its_loss(self):
        sizes = {"hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 1}
        heads = {"num_attention_heads": 4, "num_key_value_heads": 2}
        inputs = "input_ids", "labels"
        self.check_architecture("AutoModelForCausalLM", "llama", inputs, **sizes, **heads)

    def test_t5_with_tied_embeddings(self):
        sizes = {"d_model": 32, "d_kv": 8, "d_ff": 48, "num_layers": 1, "num_heads": 4}
        self.check_architecture("AutoModel", "t5", ("input_ids", "decoder_input_ids"), **sizes)
