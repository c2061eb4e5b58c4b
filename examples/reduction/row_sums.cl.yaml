# A kernel with dynamic local memory, nested includes and a reference of its own.
kernel:
  file: row_sums.cl
  name: row_sums
  include_dirs: [include]
sizes: {rows: 512, columns: 3001}
parameters:
  THREADS: [32, 64, 128, 256]
  CHAINS: [1, 2, 4]
default: {THREADS: 64, CHAINS: 1}
launch: {block: THREADS, grid: rows, shared_bytes: 4 * THREADS}
arguments:
  - {name: sums, type: f32, size: rows, access: write}
  - {name: matrix, type: f32, size: [rows, columns], range: [-1, 1]}
  - {name: columns, type: i32, value: columns}
reference:
  file: reference.cl
  name: reference
  launch: {block: 1, grid: rows}
flops: rows * columns
