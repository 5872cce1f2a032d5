description: an input with gaps recompiles when the order of its symbolic strides changes
program: |
  import torch

  double = torch.compile(lambda x: x * 2, dynamic=True)
  grid = torch.zeros(14, 15)
  for x in [grid[::3, ::2], grid[::4, ::3], grid[::3, ::2].t()]:
      print(double(x).stride())
      assert double(x).stride() == (x * 2).stride()
expect:
  graphs: 2
