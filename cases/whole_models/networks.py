"""Whole networks with random weights, at the widths that real ones have."""

import torch
import torch.nn.functional as F
from torch import nn

NETWORK = "decoder"
LAYERS = 1
TRAIN = False


class Attention(nn.Module):
    def __init__(self, width, heads, key_heads):
        super().__init__()
        self.features = width // heads
        self.query, self.out = nn.Linear(width, width), nn.Linear(width, width)
        self.key = nn.Linear(width, key_heads * self.features, bias=False)
        self.value = nn.Linear(width, key_heads * self.features)

    def forward(self, x, memory, causal=False):
        parts = self.query(x), self.key(memory), self.value(memory)
        heads = [part.unflatten(2, (-1, self.features)).transpose(1, 2) for part in parts]
        mixed = F.scaled_dot_product_attention(*heads, is_causal=causal, enable_gqa=True)
        return self.out(mixed.transpose(1, 2).flatten(2))


class Layer(nn.Module):
    def __init__(self, width, heads, key_heads, causal=False, crosses=False):
        super().__init__()
        self.causal = causal
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(2 + crosses))
        self.own = Attention(width, heads, key_heads)
        self.cross = Attention(width, heads, key_heads) if crosses else None
        self.up, self.down = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)

    def forward(self, x, memory):
        normal = self.norms[0](x)
        x = x + self.own(normal, normal, self.causal)
        if self.cross:
            x = x + self.cross(self.norms[2](x), memory)
        return x + self.down(F.gelu(self.up(self.norms[1](x))))


class Transformer(nn.Module):
    def __init__(self, width, heads, key_heads, words=None, **kind):
        super().__init__()
        self.tokens = nn.Embedding(4096, width)
        self.positions = nn.Parameter(torch.randn(512, width))
        self.layers = nn.ModuleList(Layer(width, heads, key_heads, **kind) for _ in range(LAYERS))
        self.norm = nn.LayerNorm(width)
        self.head = nn.Linear(width, words, bias=False) if words else nn.Identity()

    def forward(self, tokens, memory=None):
        x = self.tokens(tokens) + self.positions[: tokens.size(1)]
        for layer in self.layers:
            x = layer(x, memory)
        return self.head(self.norm(x))


class Translator(nn.Module):
    def __init__(self):
        super().__init__()
        self.encoder = Transformer(320, 5, 5)
        self.decoder = Transformer(320, 5, 5, words=4001, causal=True, crosses=True)

    def forward(self, tokens):
        return self.decoder(tokens[:, ::3], self.encoder(tokens))


def convolution(given, made, size, stride=1, groups=1):
    layer = nn.Conv2d(given, made, size, stride, size // 2, groups=groups, bias=False)
    return [layer, nn.BatchNorm2d(made)]


class Residual(nn.Sequential):
    def forward(self, x):
        return F.silu(x + super().forward(x))


def plain_block(width):
    return Residual(*convolution(width, width, 3), nn.SiLU(), *convolution(width, width, 3))


def inverted_block(width):
    wide = 4 * width
    spread = [*convolution(width, wide, 1), nn.SiLU()]
    depthwise = [*convolution(wide, wide, 3, groups=wide), nn.SiLU()]
    return Residual(*spread, *depthwise, *convolution(wide, width, 1))


def classifier(block, widths):
    layers = [*convolution(3, widths[0] // 2, 5, 2), nn.SiLU()]
    for given, made in zip([widths[0] // 2, *widths], widths, strict=False):
        layers += [*convolution(given, made, 3, 2), *(block(made) for _ in range(LAYERS))]
    head = nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(widths[-1], 1000)
    return nn.Sequential(*layers, *head)


BUILDERS = {
    "decoder": lambda: Transformer(768, 12, 4, words=4096, causal=True),
    "encoder": lambda: Transformer(384, 12, 12),
    "translator": Translator,
    "residual": lambda: classifier(plain_block, [64, 128, 256]),
    "mobile": lambda: classifier(inverted_block, [24, 56, 112]),
}
network = torch.compile(BUILDERS[NETWORK]().train(TRAIN), fullgraph=True)


def step(batch):
    with torch.set_grad_enabled(TRAIN):
        return network(batch)
