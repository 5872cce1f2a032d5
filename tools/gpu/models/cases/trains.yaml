description: the weights are on the input's device, in the reference runs too
source: ../model.py
matrix: {device: [cpu, cuda]}
inputs:
  x: {shape: [64, WIDTH], grad: true}
params: {WIDTH: 32}
calls: [step(x)]
golden: false
expect: {graphs: 1}
bench:
  params: {WIDTH: 512}
