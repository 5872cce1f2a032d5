description: item() as a size, or a look at its text, breaks the graph without offending fullgraph
program: |
  import torch

  @torch.compile(fullgraph=True)
  def mask(lengths):
      return torch.arange(lengths.max().item()) < lengths[:, None]

  @torch.compile(fullgraph=True)
  def heads(x, lengths):
      sums = []
      for n in lengths:
          sums.append(x[:n.item()].sum())
      return sums

  @torch.compile(fullgraph=True)
  def digits(x):
      return len(f"{x.sum()}")

  for n in range(1, 13):
      lengths = torch.tensor([n, 2])
      print(mask(lengths).shape, torch.stack(heads(torch.arange(20), lengths)).tolist(), digits(lengths))
logs: graph_breaks
expect: {graph_breaks: 3, skipped_frames: [heads]}
