// Slow and plainly right. It shares no code with the tuned kernel, so it shares no bug either.
__kernel void reference(__global float* sums, __global const float* matrix, int columns) {
  float sum = 0;
  for (int column = 0; column < columns; ++column) {
    sum += matrix[get_group_id(0) * columns + column];
  }
  sums[get_group_id(0)] = sum;
}
