// What a caller describes. Sizes and strides count elements.

enum class Type { f16, bf16, f32 };
enum class Bias { none, rows, columns };
enum class Activation { none, relu, gelu, gelu_tanh, silu, relu6 };
enum class Layout { nhwc, nchw };

struct Matrix {
  bool column_major = false;
  // From one row to the next, or one column if column-major. 0: no gap.
  long long leading = 0;
  // From one matrix of a batch to the next. -1: no gap. 0: all share one.
  long long batch_stride = -1;
};

// D = activation(alpha A B + beta C + bias). A is m x k and B is k x n. C and D are row-major.
struct Gemm {
  Type type = Type::f16;
  long long m = 0, n = 0, k = 0;
  Matrix a = {}, b = {}, d = {};
  // Of C, D and the bias.
  Type output_type = type;
  long long batch = 1;
  float alpha = 1, beta = 0;
  Bias bias = Bias::none;
  Activation activation = Activation::none;
  // A promise that B is ready before Prepare and never changes. Kernels that were tuned from a log
  // or a model need it.
  bool constant_b = false;
  // fp32 may be multiplied as TF32.
  bool tf32 = false;
};

// output = activation(input * weights + bias + residual). The weights are KYXC or KCYX, as the
// layout is. They must be ready before Prepare and never change.
struct Convolution {
  Type type = Type::f32;
  Layout layout = Layout::nhwc;
  long long batch = 1, in_channels = 0, height = 0, width = 0;
  long long out_channels = 0, filter_height = 1, filter_width = 1;
  long long pad_height = 0, pad_width = 0;
  long long stride_height = 1, stride_width = 1;
  long long dilation_height = 1, dilation_width = 1;
  long long groups = 1;
  // -1: as at the top and on the left.
  long long pad_bottom = -1, pad_right = -1;
  bool bias = false, residual = false;
  Activation activation = Activation::none;
  // Also write normalized = relu(scale * output + shift).
  bool normalized = false;
};

// Device memory, aligned to 16 bytes. Those that a shape does not use may be null.
struct Buffers {
  const void *a = nullptr, *b = nullptr, *c = nullptr;
  void* d = nullptr;
  const void* bias = nullptr;
  const void *input = nullptr, *weights = nullptr, *residual = nullptr;
  void* output = nullptr;
  const void *scale = nullptr, *shift = nullptr;
  void* normalized = nullptr;
};

enum class Status { ok, unknown_shape, bad_buffer, runtime_error };

inline const char* Describe(Status status) {
  switch (status) {
    case Status::ok:
      return "ok";
    case Status::unknown_shape:
      return "this header has no kernel for the shape, or the plan was prepared for a smaller M";
    case Status::bad_buffer:
      return "a buffer is null or not aligned to 16 bytes, or the weights are not Prepare's";
    default:
      return "the GPU's runtime failed; its last error says why";
  }
}
