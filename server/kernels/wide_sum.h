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
