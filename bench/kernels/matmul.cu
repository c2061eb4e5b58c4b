// C = A B for square row-major matrices whose side is a multiple of every tile.
extern "C" __global__ __launch_bounds__(block_size_x* block_size_y) void matmul(float* c,
                                                                                const float* a,
                                                                                const float* b,
                                                                                int n) {
  constexpr int kRows = block_size_y * tile_y;
  constexpr int kColumns = block_size_x * tile_x;
  constexpr int kThreads = block_size_x * block_size_y;
  __shared__ float a_tile[depth][kRows + 1];
  __shared__ float b_tile[depth][kColumns];
  const int thread = threadIdx.y * block_size_x + threadIdx.x;
  const int row = blockIdx.y * kRows;
  const int column = blockIdx.x * kColumns;

  float sums[tile_y][tile_x] = {};
  for (int start = 0; start < n; start += depth) {
    for (int i = thread; i < kRows * depth; i += kThreads) {
      a_tile[i % depth][i / depth] = a[(row + i / depth) * n + start + i % depth];
    }
    for (int i = thread; i < kColumns * depth; i += kThreads) {
      b_tile[i / kColumns][i % kColumns] = b[(start + i / kColumns) * n + column + i % kColumns];
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < depth; ++k) {
#pragma unroll
      for (int y = 0; y < tile_y; ++y) {
#pragma unroll
        for (int x = 0; x < tile_x; ++x) {
          sums[y][x] +=
              a_tile[k][y * block_size_y + threadIdx.y] * b_tile[k][x * block_size_x + threadIdx.x];
        }
      }
    }
    __syncthreads();
  }
#pragma unroll
  for (int y = 0; y < tile_y; ++y) {
#pragma unroll
    for (int x = 0; x < tile_x; ++x) {
      c[(row + y * block_size_y + threadIdx.y) * n + column + x * block_size_x + threadIdx.x] =
          sums[y][x];
    }
  }
}
