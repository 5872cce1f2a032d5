command: tool "a b" '{N}' \ c
scaling: {param: N, sizes: [1, 2, 3], metric: time}
bench: {max_slowdown: 5%}
scrub: [{pattern: 'a(b)+', replace: $1}]
env: {A: 1, B: ~}
expect: {exit: 1, log: {contains: [a]}}
