kernel:
  file: blur.hip
  name: "blur<Sum, BLOCK, ITEMS>"
  compiler: hipcc
problems:
  - {n: 50000, weight: 100}
  - {n: 4000000, weight: 1}
winner: each   # or `shared`, for the one configuration with the least weighted time
parameters:
  Sum: [float, double]
  BLOCK: [64, 128, 256]
  ITEMS: [1, 2, 4]
default: {Sum: float, BLOCK: 256, ITEMS: 1}
launch: {block: [BLOCK], grid: ["ceil(n / (BLOCK * ITEMS))"]}
arguments:
  - name: signal
    members:
      - {name: smooth, type: f32, size: n, access: write}
      - {name: samples, type: f32, size: n}
      - {name: length, type: i32, value: n}
      - {name: gain, type: f32, value: 0.2}
