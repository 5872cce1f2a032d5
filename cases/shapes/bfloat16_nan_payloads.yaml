description: every NaN is still a NaN once a kernel has rounded it to bfloat16
program: |
  import torch

  def spoil(wide, narrow):
      # A maximum's NaN has every bit set, which plain rounding would carry into the sign.
      top = wide.amax(1, keepdim=True)
      return [(narrow + top).bfloat16(), (narrow * wide.clamp(min=narrow.float())).bfloat16(),
              (narrow + top).exp().bfloat16(), (narrow * top).tanh().erf().bfloat16(),
              (narrow * 0 / 0).exp().tanh().erf().sqrt()]

  wide = torch.full((80, 100), float("nan"))
  for result in torch.compile(spoil)(wide, torch.ones(80, 100, dtype=torch.bfloat16)):
      assert result.isnan().all()
golden: false
expect:
  graphs: 1
