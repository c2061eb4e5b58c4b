// y = 2 x. Each work-item scales ITEMS elements, BLOCK apart, so that neighbours read together.
__kernel void scale(__global float* y, __global const float* x, int n) {
  for (int item = 0; item < ITEMS; ++item) {
    const int i = (get_group_id(0) * ITEMS + item) * BLOCK + get_local_id(0);
    if (i < n) y[i] = 2.0f * x[i];
  }
}
