// The references' sums, which are wider than fp32: in fp64, or else with Kahan's correction.

#ifdef TUNER_HAS_DOUBLE
typedef double Wide;
#else
typedef float Wide;
#endif

typedef struct {
  Wide sum;
  Wide excess;
} WideSum;

FUNCTION WideSum NoSum() {
  const WideSum none = {0, 0};
  return none;
}

FUNCTION WideSum AddProduct(WideSum total, Wide a, Wide b) {
#ifdef TUNER_HAS_DOUBLE
  total.sum = fma(a, b, total.sum);
#else
  const Wide term = fma(a, b, -total.excess);
  const Wide next = total.sum + term;
  total.excess = (next - total.sum) - term;
  total.sum = next;
#endif
  return total;
}

// `activation` is a number of v1::Gemm::Activation.
FUNCTION Wide Activate(Wide x, i64 activation) {
  const Wide one = 1, root_of_half = sqrt(one / 2), root_of_2_over_pi = one / sqrt(acos(one - 1));
  if (activation == 1) return x < 0 ? 0 : x;
  if (activation == 2) return x * (1 + erf(x * root_of_half)) / 2;
  if (activation == 3)
    return x * (1 + tanh(root_of_2_over_pi * (x + x * x * x * 44715 / 1000000))) / 2;
  if (activation == 4) return x / (1 + exp(-x));
  if (activation == 5) return x < 0 ? 0 : x > 6 ? 6 : x;
  return x;
}
