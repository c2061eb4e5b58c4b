# Sixty configurations, of which twenty are bad. Each bad one costs a trial, and the job goes on:
#   tunectl tune faulty.cl.yaml --policy exhaustive --timeout 1
kernel: {file: faulty.cl, name: faulty}
sizes: {n: 100003}
parameters:
  BLOCK: [16, 32, 64, 128, 256]
  ITEMS: [1, 2, 3, 4, 5, 6, 7, 8]
  MODE:
    - 0  # 40 are right: ok
    - 1  # 5 write to a wild address: memory_fault
    - 2  # 5 take seconds, and then end by themselves: timeout
    - 3  # 5 write just past the output: wrong_result
    - 4  # 5 get one element wrong: wrong_result
constraints: ["MODE == 0 or ITEMS == 1"]
default: {BLOCK: 64, ITEMS: 1, MODE: 0}
launch: {block: BLOCK, grid: "ceil(n / (BLOCK * ITEMS))"}
arguments:
  - {name: y, type: f32, size: n, access: write}
  - {name: x, type: f32, size: n, fill: random}
  - {name: n, type: i32, value: n}
flops: n
