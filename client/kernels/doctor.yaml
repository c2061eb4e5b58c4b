# The job of `tunectl doctor`, which adds the cases that misbehave.
kernel: {file: doctor.c, name: doctor, language: portable}
sizes: {n: 4096}
parameters: {CASE: [RIGHT]}
default: {CASE: RIGHT}
launch: {block: 64, grid: n // 64}
arguments:
  - {name: y, type: f32, size: n, access: write}
  - {name: x, type: f32, size: n}
  - {name: n, type: u32, value: n}
