// Runs the layers' kernels and references, and holds them against fp64 within the task's tolerance.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <string>
#include <vector>

#include "common/data/elements.h"
#include "common/data/names.h"
#include "server/layers/layer.h"
#include "tests/server/harness/operator_harness.h"
#include "tests/server/layers/builder.h"
#include "tests/server/layers/oracle.h"

namespace tuner {
namespace {

class Layers : public OperatorTest, public ::testing::WithParamInterface<v1::Backend> {
 protected:
  void SetUp() override {
    rng_.seed(GetParam());
    Open(GetParam());
  }

  // Compiling takes most of these tests' time, and PoCL is by far the slowest at it.
  int Rounds(int on_pocl) const {
    return on_pocl * (GetParam() == v1::BACKEND_CUDA ? 8 : GetParam() == v1::BACKEND_HIP ? 4 : 1);
  }
  int64_t Between(int64_t low, int64_t high) { return low + RandomIndex(rng_, high - low + 1); }
  v1::DataType AnyReal() { return Pick<v1::DataType>(rng_, {kF32, kF16}); }

  // Dense half of the time. Otherwise its axes are shuffled, spaced or reversed.
  L::View AnyView(v1::DataType type, const Numbers& sizes) {
    if (Between(0, 1) == 0) return ViewOf(type, Dense(sizes));
    Numbers order(sizes.size()), strides(sizes.size());
    std::iota(order.rbegin(), order.rend(), 0);
    std::swap(order[RandomIndex(rng_, order.size())], order[RandomIndex(rng_, order.size())]);
    int64_t stride = Pick(rng_, {1, 1, 1, 2}), offset = Pick(rng_, {0, 0, 1, 2, 8});
    for (const int64_t axis : order) {
      const bool reversed = Between(0, 7) == 0;
      strides[axis] = sizes[axis] == 1 ? 0 : reversed ? -stride : stride;
      if (reversed) offset += stride * (sizes[axis] - 1);
      stride = stride * sizes[axis] + Pick(rng_, {0, 0, 0, 1, 4});
    }
    return ViewOf(type, strides, offset);
  }

  Inputs Draw(const v1::Problem& problem) {
    Inputs inputs;
    for (const v1::Buffer& buffer : problem.buffers()) {
      if (buffer.role() != v1::Buffer::ROLE_INPUT) continue;
      const double low = buffer.fill().random().low(), high = buffer.fill().random().high();
      std::string& bytes = inputs[buffer.name()];
      while (bytes.size() < SizeOf(buffer)) {
        bytes += IsReal(buffer.type())
                     ? EncodeElement(buffer.type(), std::lerp(low, high, Between(0, 99999) / 1e5))
                     : EncodeElement(buffer.type(), Between(std::lround(low), std::lround(high)));
      }
    }
    return inputs;
  }

  static void Compare(const v1::Buffer& buffer, const std::string& bytes,
                      const std::map<int64_t, double>& expected) {
    ASSERT_EQ(buffer.allow().unwritten(), expected.size() < buffer.count());
    const size_t size = SizeOf(buffer.type());
    for (size_t i = 0; i < buffer.count(); ++i) {
      const auto found = expected.find(i);
      if (found == expected.end()) {
        ASSERT_EQ(bytes.substr(i * size, size), std::string(size, '\xff')) << "it wrote to " << i;
        continue;
      }
      const double got = DecodeElement(buffer.type(), bytes, i), want = found->second;
      if (got == want || (std::isnan(got) && std::isnan(want))) continue;
      ASSERT_NEAR(got, want,
                  buffer.tolerance().absolute() + buffer.tolerance().relative() * std::abs(want))
          << buffer.name() << "[" << i << "]";
    }
  }

  enum Which { kDefault = 1, kSample = 2, kReference = 4 };

  // `given` replaces the task's own inputs, on which the results must be finite.
  void Check(const L& layer, int which = kSample, const Inputs& given = {}) {
    // A GPU's forms are the harder ones, so a CPU mostly runs those.
    v1::DeviceProfile profile = device_->info().profile();
    if ((which & kDefault) == 0) profile.set_is_cpu(false);
    // PoCL's vectorizer can take minutes over a GPU's form in a large block.
    if (GetParam() == v1::BACKEND_OPENCL && !profile.is_cpu())
      profile.set_max_threads_per_block(16);
    Task task = MakeLayerTask(layer, profile);
    if (GetParam() == v1::BACKEND_CUDA) which = kDefault | kSample | kReference;
    std::vector<v1::Program> programs;
    if ((which & kDefault) != 0) programs.push_back(Build(task, task.baseline));
    if ((which & kSample) != 0) programs.push_back(Build(task, task.family.space->Sample(rng_)));
    if ((which & kReference) != 0) programs.push_back(task.problem.reference());
    Inputs inputs = given;
    inputs.merge(Draw(task.problem));

    auto& buffers = *task.problem.mutable_buffers();
    for (int output = layer.outputs_size() - 1; output >= 0; --output) {
      // RunTwice returns the last.
      buffers.SwapElements(layer.inputs_size() + output, buffers.size() - 1);
      const std::map<int64_t, double> expected = Expected(layer, inputs, output);
      if (given.empty()) {
        EXPECT_TRUE(std::ranges::all_of(expected, [](auto e) { return std::isfinite(e.second); }));
      }
      for (const v1::Program& program : programs) {
        SCOPED_TRACE(Trace(task, program));
        Compare(*buffers.rbegin(), RunTwice(task, program, inputs), expected);
      }
    }
  }
};

template <typename T>
std::string Bytes(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

TEST_P(Layers, ThoseOfModelsAreRightUntuned) {
  for (int round = 0; round < (GetParam() == v1::BACKEND_CUDA ? 2 : 1); ++round) {
    const v1::DataType type = (round + GetParam()) % 2 == 0 ? kF32 : kF16;
    for (const L& layer :
         {ToChannelsLast(type, 2, 9), MaxPoolNormRelu(type, 1, 11, 16), GlobalMean(type, 2, 49, 72),
          EmbeddingNorm(type, 7, 384), EncoderAttention(type, 1, 2, 37, 32)}) {
      Check(layer, GetParam() == v1::BACKEND_OPENCL ? kDefault | kReference : kDefault);
    }
  }
}

TEST_P(Layers, EveryOperationOnReals) {
  Builder b({3, 20});
  const uint32_t x = b.Load(AnyView(kF32, {3, 20})), y = b.Load(AnyView(kF16, {3, 20}));
  std::vector<uint32_t> terms = {b.Cast(x, kF16), b.Op(L::OP_POW, {x, b.Real(3)})};
  for (const L::Op op : {L::OP_NEG, L::OP_ABS, L::OP_EXP, L::OP_ERF, L::OP_TANH, L::OP_SIGMOID,
                         L::OP_FLOOR, L::OP_CEIL, L::OP_SIN, L::OP_COS}) {
    terms.push_back(b.Op(op, {x}));
  }
  for (const L::Op op : {L::OP_LOG, L::OP_SQRT}) terms.push_back(b.Op(op, {y}));
  for (const L::Op op : {L::OP_SUB, L::OP_DIV, L::OP_MIN, L::OP_MAX, L::OP_LESS})
    terms.push_back(b.Op(op, {x, y}));
  terms.push_back(b.Op(L::OP_POW, {y, x}));
  uint32_t sum = b.Real(0);
  // Each has its own weight, so that two which are swapped do not cancel.
  for (const uint32_t term : terms) {
    sum = b.Op(L::OP_ADD, {sum, b.Op(L::OP_MUL, {term, b.Real(1 + term / 16.F)})});
  }
  Check(b.Store(sum, AnyView(kF32, {3, 20})));
}

TEST_P(Layers, EveryOperationOnIntegersAndTruths) {
  const Numbers sizes = {5, 24};
  Builder b(sizes);
  const uint32_t x = b.Load(AnyView(kI64, sizes)), y = b.Load(AnyView(kI8, sizes));
  const uint32_t p = b.Load(ViewOf(kBool, Dense(sizes))), small = b.Load(AnyView(kU8, sizes));
  const uint32_t scaled = b.Op(L::OP_MUL, {b.Load(AnyView(kI32, sizes)), b.Real(0.75)});
  std::vector<uint32_t> terms = {b.Op(L::OP_SELECT, {p, x, y}),
                                 b.Op(L::OP_POW, {x, small}),
                                 b.Cast(x, kU8),
                                 b.Cast(y, kBool),
                                 b.Cast(scaled, kI32),
                                 b.Integer(1, L::OP_COORDINATE),
                                 b.Integer(-5'000'000'000)};
  for (const L::Op op : {L::OP_NEG, L::OP_ABS, L::OP_NOT}) terms.push_back(b.Op(op, {y}));
  for (const L::Op op : {L::OP_SUB, L::OP_DIV, L::OP_MIN, L::OP_MAX, L::OP_EQUAL, L::OP_LESS,
                         L::OP_LESS_EQUAL, L::OP_AND, L::OP_OR}) {
    terms.push_back(b.Op(op, {x, y}));
  }
  uint32_t sum = b.Integer(0);
  for (const uint32_t term : terms) {
    sum = b.Op(L::OP_ADD, {sum, b.Op(L::OP_MUL, {term, b.Integer(term)})});
  }
  b.Store(sum, AnyView(kI64, sizes));
  Check(b.Store(b.Op(L::OP_LESS, {x, y}), ViewOf(kBool, Dense(sizes))));
}

TEST_P(Layers, MapsFollowAnyViews) {
  for (int round = 0; round < Rounds(1); ++round) {
    Numbers sizes(Between(1, 4));
    for (int64_t& size : sizes) size = Pick(rng_, {1, 2, 3, 4, 7, 8, 16});
    Numbers fewer = sizes;
    fewer[RandomIndex(rng_, sizes.size())] = 1;
    Builder b(sizes);
    const uint32_t x = b.Load(AnyView(AnyReal(), sizes));
    const uint32_t y = b.Load(Weights(AnyView(AnyReal(), fewer)));
    Check(b.Store(b.Op(L::OP_DIV, {x, y}), AnyView(AnyReal(), sizes)));
  }
}

TEST_P(Layers, BoundsConcatenateAndPad) {
  for (int round = 0; round < Rounds(1); ++round) {
    const int64_t left = Pick(rng_, {2, 3, 8}), right = Pick(rng_, {4, 8, 10});
    Builder b({6, left + right});
    const uint32_t x = b.Load(Bounded(ViewOf(kF16, {left, 1}), 1, 0, left));
    const L::View padded =
        Bounded(Bounded(ViewOf(kF32, {right, 1}), 1, left, left + right), 0, 1, 4);
    Check(b.Store(b.Op(L::OP_ADD, {x, b.Load(padded, {}, 7)}), ViewOf(kF32, {left + right, 1})));
  }
}

TEST_P(Layers, IndicesOutOfRangeAreClampedAndNanSurvivesAClip) {
  Builder b({2, 8});
  const uint32_t index = b.Load(ViewOf(kI64, {0, 1}));
  const uint32_t x = b.Load(Gathering(ViewOf(kF32, {3, 0}), 3, 1), {index});
  const uint32_t clipped = b.Op(L::OP_MIN, {b.Op(L::OP_MAX, {x, b.Real(0)}), b.Real(HUGE_VALF)});
  Check(b.Store(clipped, ViewOf(kF32, {8, 1})), kSample,
        {{"in0", Bytes<int64_t>({-1, -3, -4, 3, 1, INT64_MIN, INT64_MAX, int64_t{1} << 32})},
         {"in1", Bytes<float>({1, NAN, 3, -4, 5, 6})}});
}

TEST_P(Layers, RowsLieOnAnyAxes) {
  const std::vector<L::Op> ops = {L::OP_SOFTMAX, L::OP_ROW_SUM,  L::OP_NORMALIZE,  L::OP_ROW_MAX,
                                  L::OP_ROW_MIN, L::OP_ROW_MEAN, L::OP_LOG_SOFTMAX};
  for (int round = 0; round < Rounds(2); ++round) {
    const L::Op op = ops[(round + 3 * GetParam()) % ops.size()];
    const Numbers sizes = {Pick(rng_, {2, 3, 5}), Pick(rng_, {6, 17, 40}),
                           Pick(rng_, {7, 24, 136})};
    const Numbers axes = Pick<Numbers>(rng_, {{2}, {1}, {1, 2}, {2, 0}, {0, 1, 2}});
    const bool whole = op == L::OP_ROW_MIN;
    Builder b(sizes, axes);
    const uint32_t x = b.Op(L::OP_SUB, {b.Load(AnyView(whole ? kI32 : AnyReal(), sizes)),
                                        b.Load(Weights(ViewOf(whole ? kI64 : kF32, {0, 0, 1})))});
    Numbers kept = sizes;
    if (op <= L::OP_ROW_MIN) {
      for (const int64_t axis : axes) kept[axis] = 1;
    }
    Check(b.Store(b.Op(op, {x}, 1e-5F), AnyView(whole ? kI32 : AnyReal(), kept)));
  }
}

TEST_P(Layers, ALongRowIsReadAgainForEachPassAndMayAlsoGiveItsMean) {
  Builder b({2, 9001}, {1});
  const uint32_t x = b.Load(ViewOf(kF32, {9001, 1}));
  b.Store(b.Op(L::OP_ROW_MEAN, {x}), ViewOf(kF32, {1, 0}));
  Check(b.Store(b.Op(L::OP_SOFTMAX, {x}), ViewOf(kF32, {9001, 1})), kDefault);
}

TEST_P(Layers, PoolsTakePadsDilationsAndCeilMode) {
  const std::vector<L::Op> ops = {L::OP_POOL_MAX, L::OP_POOL_MEAN, L::OP_POOL_PADDED_MEAN,
                                  L::OP_POOL_ARGMAX};
  for (int round = 0; round < Rounds(1); ++round) {
    const L::Op op = ops[(round + GetParam()) % ops.size()];
    Numbers extents = {2, Between(7, 12), Between(7, 12), Pick(rng_, {3, 8, 12})}, sizes = extents;
    Builder b({});
    for (const uint32_t axis : {1, 2}) {
      const int64_t size = Between(2, 5), stride = Between(1, 3),
                    dilation = size < 4 ? Between(1, 2) : 1;
      const int64_t begin = Between(0, size / 2), end = Between(0, size / 2);
      const int64_t room = extents[axis] + begin + end - (size - 1) * dilation - 1;
      // Ceil mode, in which the last window must still start inside.
      sizes[axis] =
          std::min((room + stride - 1) / stride, (extents[axis] + begin - 1) / stride) + 1;
      b.Window(axis, extents[axis], size, stride, begin, end, dilation);
    }
    b.layer.mutable_sizes()->Add(sizes.begin(), sizes.end());
    const uint32_t bias = b.Load(Weights(ViewOf(kF32, {0, 0, 0, 1})));
    std::vector<uint32_t> operands = {b.Load(AnyView(AnyReal(), extents))};
    if (op == L::OP_POOL_ARGMAX) {
      operands.push_back(b.Integer(Between(1, 2), L::OP_COORDINATE));
    } else {
      operands[0] = b.Op(L::OP_ADD, {operands[0], bias});
    }
    Check(b.Store(b.Op(L::OP_MUL, {b.Op(op, operands), bias}), AnyView(AnyReal(), sizes)));
  }
}

TEST_P(Layers, AttentionTakesAnyShapeAndAMaskOfMinusInfinity) {
  for (int round = 0; round < Rounds(1); ++round) {
    const v1::DataType type = AnyReal();
    const int64_t queries = Between(1, 40), keys = Between(2, 90);
    const int64_t depth = Pick(rng_, {5, 16, 22}), channels = Pick(rng_, {3, 8, 36});
    Builder b({2, 2, queries, channels});
    // Early queries see only the last keys, so whole tiles are hidden. The first sees none.
    const uint32_t reach =
        b.Op(L::OP_ADD, {b.Integer(2, L::OP_COORDINATE), b.Integer(3, L::OP_COORDINATE)});
    const uint32_t mask =
        b.Op(L::OP_SELECT, {b.Op(L::OP_LESS, {reach, b.Integer(keys)}), b.Real(-HUGE_VALF),
                            b.Load(AnyView(type, {2, 1, queries, keys}))});
    const uint32_t x =
        b.Attend({AnyView(type, {2, 2, queries, depth}), AnyView(type, {2, 1, keys, depth}),
                  AnyView(type, {2, 2, keys, channels})},
                 keys, depth, {mask});
    Check(b.Store(b.Op(L::OP_ADD, {x, b.Load(ViewOf(kF32, {0, channels, 0, 1}))}),
                  AnyView(type, {2, 2, queries, channels})));
  }
}

TEST_P(Layers, AttentionOnMatrixInstructions) {
  if (GetParam() != v1::BACKEND_CUDA) GTEST_SKIP() << "only NVIDIA has this form";
  for (const int64_t depth : {32, 64, 64, 96, 128})
    Check(EncoderAttention(kF16, 2, 1, Between(20, 75), depth));
}

INSTANTIATE_TEST_SUITE_P(, Layers,
                         ::testing::Values(v1::BACKEND_OPENCL, v1::BACKEND_HIP, v1::BACKEND_CUDA),
                         [](const auto& info) { return Name(info.param); });

}  // namespace
}  // namespace tuner
