"""A language model, as it is used: to generate with its cache, and to be fine-tuned."""

import torch
from transformers import AutoModelForCausalLM, GPT2Config

PRETRAINED = "distilbert/distilgpt2"  # None for a small one with random weights.

if PRETRAINED:
    model = AutoModelForCausalLM.from_pretrained(PRETRAINED)
else:
    model = AutoModelForCausalLM.from_config(GPT2Config(n_layer=2, n_embd=64, n_head=4))

model.forward = torch.compile(model.forward)
optimizer = torch.optim.AdamW(model.parameters(), lr=5e-5)


def generate(prompt):
    model.eval()
    return model.generate(
        prompt,
        attention_mask=torch.ones_like(prompt),
        max_new_tokens=8,
        do_sample=False,
        cache_implementation="static",
        pad_token_id=model.config.eos_token_id,
    )


def train(tokens):
    model.train()
    logits = model(tokens, use_cache=False).logits
    loss = torch.nn.functional.cross_entropy(logits[:, :-1].flatten(0, 1), tokens[:, 1:].flatten())
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    return loss
