description: sort is left to the tape, between two groups
program: |
  import torch

  @torch.compile
  def f(x):
      return (x.exp() + 1).sort(-1).values.log() * 3
matrix: {device: [cpu, cuda]}
inputs:
  x: {shape: [3, 7], grad: true}
calls:
  - f(x)
logs: autodiff
expect:
  autodiff: {fusible: [exp, add, log, mul], absent: [sort], groups: 2}
  apart: [[exp, log]]
