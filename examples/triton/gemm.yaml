# Tunes a Triton kernel. The worker needs a python3 with PyTorch and Triton on its PATH.
name: triton-gemm
sizes: {m: 2048, n: 4096, k: 4096}
parameters:
  TILE_M: [64, 128, 256]
  TILE_N: [64, 128, 256]
  TILE_K: [32, 64]
  WARPS: [4, 8]
  STAGES: [2, 3, 4]
constraints:
  # More sums than this do not fit a thread's registers.
  - TILE_M * TILE_N <= 4096 * WARPS
default: {TILE_M: 64, TILE_N: 64, TILE_K: 32, WARPS: 4, STAGES: 2}
flops: 2 * m * n * k
command:
  files: [gemm.py]
  run: [python3, gemm.py, --shape, "{m}", "{n}", "{k}", --tile, "{TILE_M}", "{TILE_N}", "{TILE_K}",
        --warps, "{WARPS}", --stages, "{STAGES}"]
  time: {after: "time:", unit: ms}
  outputs: [d.npy]
