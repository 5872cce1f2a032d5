description: two softmaxes and their divergence share each row
program: |
  import torch

  @torch.compile
  def f(student, teacher):
      soft = (teacher / 2).softmax(-1)
      return (soft * (soft.log() - (student / 2).log_softmax(-1))).sum(-1)
inputs:
  student: {shape: [5, 13], grad: true}
  teacher: {shape: [5, 13]}
calls:
  - f(student, teacher)
expect:
  kernels: {forward: 1, backward: 1}
