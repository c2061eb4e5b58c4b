namespace detail {

// ceil(m / rows) * factor, or with no rows the factor alone.
struct Count {
  unsigned long long At(long long m) const {
    return rows == 0 ? factor : (static_cast<unsigned long long>(m) + rows - 1) / rows * factor;
  }
  unsigned long long factor, rows;
};

// Device memory of a program's own. What is not kept from run to run is shared with other programs.
struct Workspace {
  Count bytes;
  bool kept;
  // Written once, before the set-up. -1: nothing.
  int first_byte;
};

constexpr int kMaxWorkspaces = 8;

struct Call {
  const Buffers& buffers;
  void* const* workspaces;
  unsigned m;
  Stream stream;
};

// One way to run a shape.
struct Program {
  bool (*accepts)(const Buffers&);
  bool (*set_up)(const Call&);
  bool (*run)(const Call&);
  // Its set-up makes a copy of the weights.
  bool packs;
  int workspace_count;
  Workspace workspaces[kMaxWorkspaces];
};

// For a convolution, M is 1.
struct Range {
  long long first_m, last_m;
  int program;
};

// The first of its ranges that holds an M has the program for it.
template <typename Shape>
struct Entry {
  Shape shape;
  const Range* ranges;
  int range_count;
};

template <int kCount>
struct Bytes {
  alignas(kCount % 8 == 0 ? 8 : kCount % 4 == 0 ? 4 : 1) unsigned char bytes[kCount];
};

template <typename... Pointers>
bool Usable(Pointers... pointers) {
  return ((pointers != nullptr && reinterpret_cast<size_t>(pointers) % 16 == 0) && ...);
}

template <typename... Parameters, typename... Arguments>
bool Launch(void (*kernel)(Parameters...), unsigned long long grid_x, unsigned grid_y,
            unsigned grid_z, dim3 block, unsigned shared_bytes, bool overlaps, Stream stream,
            Arguments... arguments) {
  static_assert(((sizeof(Parameters) == sizeof(Arguments)) && ...));
  void* addresses[] = {&arguments...};
  // No runtime takes the largest, so it refuses a grid that would wrap.
  const dim3 grid(grid_x > 0xffffffff ? 0xffffffff : static_cast<unsigned>(grid_x), grid_y, grid_z);
  return Queue(kernel, grid, block, shared_bytes, overlaps, stream, addresses);
}

inline bool Same(const Matrix& x, const Matrix& y, long long rows, long long columns,
                 long long batch) {
  const auto leading = [&](const Matrix& matrix) {
    return matrix.leading != 0 ? matrix.leading : matrix.column_major ? rows : columns;
  };
  const auto stride = [&](const Matrix& matrix) {
    return matrix.batch_stride >= 0 ? matrix.batch_stride
                                    : leading(matrix) * (matrix.column_major ? columns : rows);
  };
  return x.column_major == y.column_major && leading(x) == leading(y) &&
         (batch == 1 || stride(x) == stride(y));
}

// Whether kernels for `have` do what `want` asks, if a range of theirs holds its M.
inline bool Serves(const Gemm& have, const Gemm& want) {
  return have.type == want.type && have.output_type == want.output_type && have.n == want.n &&
         have.k == want.k && have.batch == want.batch && have.alpha == want.alpha &&
         have.beta == want.beta && have.bias == want.bias && have.activation == want.activation &&
         (want.constant_b || !have.constant_b) && (want.tf32 || !have.tf32) &&
         Same(have.a, want.a, have.m, have.k, have.batch) &&
         Same(have.b, want.b, have.k, have.n, have.batch) &&
         Same(have.d, want.d, have.m, have.n, have.batch);
}

inline bool Serves(const Convolution& have, const Convolution& want) {
  const auto either = [](long long pad, long long usual) { return pad < 0 ? usual : pad; };
  return have.type == want.type && have.layout == want.layout && have.batch == want.batch &&
         have.in_channels == want.in_channels && have.height == want.height &&
         have.width == want.width && have.out_channels == want.out_channels &&
         have.filter_height == want.filter_height && have.filter_width == want.filter_width &&
         have.pad_height == want.pad_height && have.pad_width == want.pad_width &&
         have.stride_height == want.stride_height && have.stride_width == want.stride_width &&
         have.dilation_height == want.dilation_height &&
         have.dilation_width == want.dilation_width && have.groups == want.groups &&
         either(have.pad_bottom, have.pad_height) == either(want.pad_bottom, want.pad_height) &&
         either(have.pad_right, have.pad_width) == either(want.pad_right, want.pad_width) &&
         have.bias == want.bias && have.residual == want.residual &&
         have.activation == want.activation && have.normalized == want.normalized;
}

}  // namespace detail
