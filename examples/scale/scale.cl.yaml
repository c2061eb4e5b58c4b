# The smallest useful job. It runs on OpenCL, which includes a CPU through PoCL.
kernel: {file: scale.cl, name: scale}
sizes: {n: 1000003}
parameters:                         # each reaches the kernel as a macro
  BLOCK: [32, 64, 128, 256]
  ITEMS: "[2**i for i in range(4)]"
constraints: ["BLOCK * ITEMS <= 512"]
default: {BLOCK: 64, ITEMS: 1}      # the baseline, and here the reference too
launch: {block: [BLOCK], grid: ["ceil(n / (BLOCK * ITEMS))"]}  # the grid counts work-groups
arguments:                          # in the kernel's order
  - {name: y, type: f32, size: n, access: write}
  - {name: x, type: f32, size: n, fill: random}
  - {name: n, type: i32, value: n}
flops: n
