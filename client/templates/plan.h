// One shape made ready to run on the current device. It owns its workspaces, so its runs must
// follow one another, as on one stream. Make a plan for each stream and each set of weights.
class Plan {
 public:
  Plan() = default;
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;
  ~Plan() { Release(); }

  // Picks the kernels, allocates, packs the weights if they need it, and waits for the stream. Of
  // the buffers it reads only the weights. For a GEMM, `m` is the largest that will be run.
  [[nodiscard]] Status Prepare(const Gemm& gemm, const Buffers& buffers, Stream stream = nullptr) {
    return Prepare(detail::kGemms, gemm, gemm.m, buffers, stream);
  }
  [[nodiscard]] Status Prepare(const Convolution& convolution, const Buffers& buffers,
                               Stream stream = nullptr) {
    return Prepare(detail::kConvolutions, convolution, 1, buffers, stream);
  }

  // Queues the work. It neither allocates nor waits, so a graph can capture it.
  [[nodiscard]] Status Run(const Buffers& buffers, Stream stream = nullptr) const {
    return Run(m_, buffers, stream);
  }
  // The same for a GEMM of `m` rows.
  [[nodiscard]] Status Run(long long m, const Buffers& buffers, Stream stream = nullptr) const {
    const detail::Range* range = m <= m_ ? Find(ranges_, range_count_, m) : nullptr;
    if (range == nullptr) return Status::unknown_shape;
    const detail::Program& program = detail::kPrograms[range->program];
    if (!program.accepts(buffers) || (program.packs && WeightsOf(buffers) != weights_)) {
      return Status::bad_buffer;
    }
    return program.run(
               {buffers, slots_[range->program].workspaces, static_cast<unsigned>(m), stream})
               ? Status::ok
               : Status::runtime_error;
  }

  size_t workspace_bytes() const { return bytes_; }

 private:
  // What the plan holds for one program.
  struct Slot {
    // 0 if it is not used.
    long long largest_m;
    size_t offsets[detail::kMaxWorkspaces];
    void* workspaces[detail::kMaxWorkspaces];
  };

  static const void* WeightsOf(const Buffers& buffers) {
    return buffers.b != nullptr ? buffers.b : buffers.weights;
  }

  static const detail::Range* Find(const detail::Range* ranges, int count, long long m) {
    for (int i = 0; i < count; ++i) {
      if (ranges[i].first_m <= m && m <= ranges[i].last_m) return &ranges[i];
    }
    return nullptr;
  }

  template <typename Shape>
  Status Prepare(const detail::Entry<Shape>* entry, const Shape& shape, long long m,
                 const Buffers& buffers, Stream stream) {
    Release();
    while (entry->ranges != nullptr &&
           !(Find(entry->ranges, entry->range_count, m) && detail::Serves(entry->shape, shape))) {
      ++entry;
    }
    if (entry->ranges == nullptr) return Status::unknown_shape;
    ranges_ = entry->ranges;
    range_count_ = entry->range_count;
    m_ = m;
    weights_ = WeightsOf(buffers);
    LayOut();
    const Status status = SetUp(buffers, stream);
    if (status != Status::ok) Release();
    return status;
  }

  // Kept workspaces come one after another. Past them, each program's others start anew.
  void LayOut() {
    slots_ = new Slot[detail::kProgramCount]();
    for (const detail::Range* range = ranges_; range != ranges_ + range_count_; ++range) {
      long long& largest = slots_[range->program].largest_m;
      const long long last = range->last_m < m_ ? range->last_m : m_;
      if (range->first_m <= last && last > largest) largest = last;
    }
    size_t kept_bytes = 0;
    for (int pass = 0; pass < 2; ++pass) {
      const bool kept = pass == 0;
      for (int p = 0; p < detail::kProgramCount; ++p) {
        const detail::Program& program = detail::kPrograms[p];
        size_t end = kept_bytes;
        for (int w = 0; slots_[p].largest_m > 0 && w < program.workspace_count; ++w) {
          if (program.workspaces[w].kept != kept) continue;
          slots_[p].offsets[w] = end;
          end += (program.workspaces[w].bytes.At(slots_[p].largest_m) + 255) / 256 * 256;
        }
        if (kept) kept_bytes = end;
        if (end > bytes_) bytes_ = end;
      }
    }
  }

  Status SetUp(const Buffers& buffers, Stream stream) {
    if (bytes_ > 0 && !detail::Allocate(&memory_, bytes_)) return Status::runtime_error;
    for (int p = 0; p < detail::kProgramCount; ++p) {
      const detail::Program& program = detail::kPrograms[p];
      Slot& slot = slots_[p];
      if (slot.largest_m == 0) continue;
      if (program.packs && !detail::Usable(weights_)) return Status::bad_buffer;
      for (int w = 0; w < program.workspace_count; ++w) {
        const detail::Workspace& workspace = program.workspaces[w];
        slot.workspaces[w] = static_cast<char*>(memory_) + slot.offsets[w];
        if (workspace.first_byte >= 0 &&
            !detail::Fill(slot.workspaces[w], workspace.first_byte,
                          workspace.bytes.At(slot.largest_m), stream)) {
          return Status::runtime_error;
        }
      }
      if (!program.set_up({buffers, slot.workspaces, 0, stream})) return Status::runtime_error;
    }
    // A kernel may read the weights before the work ahead of it on the stream has ended.
    return detail::Wait(stream) ? Status::ok : Status::runtime_error;
  }

  void Release() {
    if (memory_ != nullptr) detail::Free(memory_);
    delete[] slots_;
    memory_ = nullptr;
    slots_ = nullptr;
    bytes_ = 0;
    range_count_ = 0;
  }

  const detail::Range* ranges_ = nullptr;
  int range_count_ = 0;
  long long m_ = 0;
  const void* weights_ = nullptr;
  Slot* slots_ = nullptr;
  void* memory_ = nullptr;
  size_t bytes_ = 0;
};
