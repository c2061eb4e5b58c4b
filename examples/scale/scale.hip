// y = 2 x. Each thread scales ITEMS elements, BLOCK apart, so that neighbours read together.
extern "C" __global__ __launch_bounds__(BLOCK) void scale(float* y, const float* x, int n) {
  for (int item = 0; item < ITEMS; ++item) {
    const int i = (blockIdx.x * ITEMS + item) * BLOCK + threadIdx.x;
    if (i < n) y[i] = 2.0f * x[i];
  }
}
