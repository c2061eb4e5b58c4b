# A templated kernel with dynamic shared memory, nested includes and a reference of its own.
name: row_sums
kernel:
  file: row_sums.hip
  name: reduction::row_sums<float, THREADS, CHAINS>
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
  file: reference.hip
  name: reference
  launch: {block: 1, grid: rows}
flops: rows * columns
