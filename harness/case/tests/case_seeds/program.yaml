program: |
  @compile
  def f(a):
      b = a.sin("""x""", [1])  # c
      return b
x-shared: &shared {shape: [2, 3], range: [0, 1]}
inputs: {a: *shared, b: {<<: *shared, dtype: int32}, c: {values: [[1, .nan]]}, d: {shape: [], fill: 1}}
calls: [f(a), {call: f(b), expect: {graphs: {min: 1}}}]
params: {N: 4, S: [a, {b: 1e-5}]}
matrix: {device: [cpu, cuda], M: [1, a/b]}
expect: {autodiff: {fusible: [sin], groups: 1}, fused: [[sin]], graph_breaks: [{line: 3}]}
drivers: {torch: {skip: no, expect: {fused: null}}}
