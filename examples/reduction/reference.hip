// Slow and plainly right. It shares no code with the tuned kernel, so it shares no bug either.
extern "C" __global__ void reference(float* sums, const float* matrix, int columns) {
  double sum = 0;
  for (int column = 0; column < columns; ++column) {
    sum += matrix[(size_t)blockIdx.x * columns + column];
  }
  sums[blockIdx.x] = sum;
}
