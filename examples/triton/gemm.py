"""A GEMM in Triton. It saves its product, and prints its time."""

import argparse

import numpy as np
import torch
import triton
import triton.language as tl


@triton.jit  # type: ignore[misc]
def gemm(
    a: tl.tensor,
    b: tl.tensor,
    d: tl.tensor,
    M: tl.constexpr,
    N: tl.constexpr,
    K: tl.constexpr,
    TILE_M: tl.constexpr,
    TILE_N: tl.constexpr,
    TILE_K: tl.constexpr,
) -> None:
    """D = A B', with A of M x K and B of N x K, as a linear layer has them."""
    rows = tl.program_id(0) * TILE_M + tl.arange(0, TILE_M)[:, None]
    columns = tl.program_id(1) * TILE_N + tl.arange(0, TILE_N)[None, :]
    terms = tl.arange(0, TILE_K)
    sums = tl.zeros((TILE_M, TILE_N), tl.float32)
    for first in range(0, K, TILE_K):
        k = first + terms
        left = tl.load(a + rows * K + k[None, :], (rows < M) & (k[None, :] < K), 0.0)
        right = tl.load(b + columns * K + k[:, None], (columns < N) & (k[:, None] < K), 0.0)
        sums = tl.dot(left, right, sums)
    tl.store(d + rows * N + columns, sums.to(tl.float16), (rows < M) & (columns < N))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shape", type=int, nargs=3, required=True, metavar=("M", "N", "K"))
    parser.add_argument("--tile", type=int, nargs=3, required=True, metavar=("M", "N", "K"))
    parser.add_argument("--warps", type=int, default=4)
    parser.add_argument("--stages", type=int, default=2)
    options = parser.parse_args()
    m, n, k = options.shape

    # Every configuration must meet the same inputs, and none may pass by writing nothing.
    torch.manual_seed(0)
    a = torch.randn(m, k, dtype=torch.float16, device="cuda")
    b = torch.randn(n, k, dtype=torch.float16, device="cuda")
    d = torch.full((m, n), torch.nan, dtype=torch.float16, device="cuda")
    grid = (triton.cdiv(m, options.tile[0]), triton.cdiv(n, options.tile[1]))

    def launch() -> None:
        gemm[grid](
            a, b, d, m, n, k, *options.tile, num_warps=options.warps, num_stages=options.stages
        )

    milliseconds = triton.testing.do_bench(launch, return_mode="median")
    np.save("d.npy", d.cpu().numpy())
    print(f"time: {milliseconds} ms")


if __name__ == "__main__":
    main()
