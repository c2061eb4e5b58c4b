# A list as AMD's tune_gemm takes it. The types are fp16 unless flags say otherwise:
#   tunectl tune examples/gemms.yaml -dtype_a bf16 -dtype_b bf16 -dtype_c bf16 --time 20s
- {'M': 1, 'N': 1000, 'K': 512, 'rowMajorA': 'T', 'rowMajorB': 'N'}
- {'M': 97, 'N': 211, 'K': 331, 'rowMajorA': 'N', 'rowMajorB': 'T'}
# These use keys that tune_gemm does not have: a layer with its bias and activation, and the scores
# of twelve heads of attention.
- {M: 24, N: 1536, K: 384, rowMajorA: T, rowMajorB: N, dtype: fp32, bias: columns, activation: gelu}
- {M: 128, N: 128, K: 64, rowMajorA: T, rowMajorB: N, batch: 12, alpha: 0.125}
