#include <cmath>

#include "common/library/abilities.h"
#include "server/operators/program_parts.h"
#include "tests/common/library/library_harness.h"

namespace tuner {
namespace {

using v1::Convolution;

Convolution Square(v1::DataType type, Convolution::Layout layout) {
  Convolution c;
  c.set_type(type);
  c.set_layout(layout);
  c.set_batch(2);
  c.set_in_channels(16);
  c.set_out_channels(16);
  c.set_groups(1);
  c.set_height(9);
  c.set_width(8);
  c.set_filter_height(3);
  c.set_filter_width(3);
  c.set_pad_height(1);
  c.set_pad_width(1);
  c.set_stride_height(1);
  c.set_stride_width(1);
  c.set_dilation_height(1);
  c.set_dilation_width(1);
  return c;
}

v1::LibraryCall Call(const Convolution& convolution) {
  v1::LibraryCall call;
  *call.mutable_convolution() = convolution;
  return call;
}

struct Shape {
  int64_t count() const { return n * c * h * w; }
  int64_t Place(int64_t image, int64_t channel, int64_t y, int64_t x) const {
    return layout == Convolution::LAYOUT_NHWC ? ((image * h + y) * w + x) * c + channel
                                              : ((image * c + channel) * h + y) * w + x;
  }

  Convolution::Layout layout;
  int64_t n, c, h, w;
};

class ConvolutionLibraryTest : public LibraryTest {
 protected:
  // Loads random inputs, and returns the right output.
  std::vector<double> Prepare(const Convolution& c) {
    const Shape in{c.layout(), c.batch(), c.in_channels(), c.height(), c.width()};
    const Shape filter{c.layout(), c.out_channels(), in.c / c.groups(), c.filter_height(),
                       c.filter_width()};
    const int64_t height =
        in.h + c.pad_height() + (c.has_pad_bottom() ? c.pad_bottom() : c.pad_height());
    const int64_t width = in.w + 2 * c.pad_width();
    const Shape out{c.layout(), in.n, filter.n,
                    (height - (filter.h - 1) * c.dilation_height() - 1) / c.stride_height() + 1,
                    (width - (filter.w - 1) * c.dilation_width() - 1) / c.stride_width() + 1};
    v1::Problem problem;
    *problem.add_buffers() = RandomInput("input", in.count(), c.type());
    *problem.add_buffers() = RandomInput("weights", filter.count(), c.type());
    *problem.add_buffers() = RandomInput("bias", out.c, c.type());
    *problem.add_buffers() = RandomInput("residual", out.count(), c.type());
    v1::Buffer& output = *problem.add_buffers() =
        MakeBuffer("output", v1::Buffer::ROLE_OUTPUT, out.count(), c.type());
    const double step = c.type() == v1::DATA_TYPE_F32   ? 1e-5
                        : c.type() == v1::DATA_TYPE_F16 ? 0x1p-10
                                                        : 0x1p-7;
    // A library may round the sum before it adds to it.
    const double adds = c.bias() || c.residual() ? 1 : 0;
    output.mutable_tolerance()->set_relative(step * (1 + adds));
    output.mutable_tolerance()->set_absolute(2.5e-4 + 2 * step * adds);
    Load(problem);

    const std::vector<double>& input = Input("input");
    const std::vector<double>& weights = Input("weights");
    std::vector<double> expected(out.count());
    for (int64_t i = 0; i < out.count(); ++i) {
      const int64_t image = i / out.w / out.h / out.c;
      const int64_t k = i / out.w / out.h % out.c;
      const int64_t place = out.Place(image, k, i / out.w % out.h, i % out.w);
      double sum =
          (c.bias() ? Input("bias")[k] : 0) + (c.residual() ? Input("residual")[place] : 0);
      for (int64_t term = 0; term < filter.c * filter.h * filter.w; ++term) {
        const int64_t channel = term / filter.w / filter.h;
        const int64_t r = term / filter.w % filter.h;
        const int64_t s = term % filter.w;
        const int64_t y =
            i / out.w % out.h * c.stride_height() + r * c.dilation_height() - c.pad_height();
        const int64_t x = i % out.w * c.stride_width() + s * c.dilation_width() - c.pad_width();
        if (y < 0 || y >= in.h || x < 0 || x >= in.w) continue;
        sum += input[in.Place(image, k / (out.c / c.groups()) * filter.c + channel, y, x)] *
               weights[filter.Place(k, channel, r, s)];
      }
      expected[place] = Activated(sum, c.activation());
    }
    return expected;
  }

  std::string Check(const Convolution& c, const std::vector<double>& expected,
                    const std::string& solution = "") {
    const std::unique_ptr<LibraryStep> step = Bind(Call(c), solution);
    return Mismatch(Output([&] { step->Run(); }), expected);
  }
};

TEST_P(ConvolutionLibraryTest, IsRightInEveryLayout) {
  for (int i = 0; i < 18; ++i) {
    Convolution c =
        Square(static_cast<v1::DataType>(1 + i % 3), static_cast<Convolution::Layout>(i % 2));
    c.set_groups(Pick({1, 1, 2, 16}));
    if (c.groups() == 1) c.set_in_channels(Pick({3, 16}));
    c.set_filter_width(Pick({1, 2, 3}));
    c.set_pad_height(Pick({0, 1, 2}));
    c.set_stride_height(Pick({1, 2}));
    c.set_stride_width(Pick({1, 3}));
    c.set_dilation_width(Pick({1, 2}));
    SCOPED_TRACE(c.ShortDebugString());
    EXPECT_NO_THROW(EXPECT_EQ(Check(c, Prepare(c)), ""));
  }
}

TEST_P(ConvolutionLibraryTest, HasTheEpilogueOrSaysThatItDoesNot) {
  int done = 0;
  for (int i = 0; i < 42; ++i) {
    Convolution c =
        Square(static_cast<v1::DataType>(1 + i % 3), static_cast<Convolution::Layout>(i % 2));
    const int kind = i / 6;
    c.set_bias(kind != 2 && kind != 6);
    c.set_residual(kind == 3);
    if (kind >= 1 && kind <= 3) c.set_activation(v1::Gemm::ACTIVATION_RELU);
    if (kind == 4) c.set_activation(v1::Gemm::ACTIVATION_RELU6);
    if (kind == 5) c.set_activation(v1::Gemm::ACTIVATION_SILU);
    if (kind == 6) c.set_pad_bottom(2);
    SCOPED_TRACE(c.ShortDebugString());
    try {
      EXPECT_EQ(Check(c, Prepare(c)), "");
      ++done;
    } catch (const Unsupported& error) {
      // Which graphs cuDNN has an engine for depends on the GPU.
      v1::LibraryCall call = Call(c);
      call.set_library(GetParam().library);
      EXPECT_TRUE(Is("cudnn") || !KnownObstacle(call).empty()) << error.what();
      RecordProperty(fmt::format("refused_{}", i), error.what());
    }
  }
  EXPECT_GE(done, 12);
}

TEST_P(ConvolutionLibraryTest, ItsSolutionsAreFoundAgainAndCanBeRecorded) {
  Convolution c = Square(v1::DATA_TYPE_F32, Convolution::LAYOUT_NHWC);
  c.set_bias(true);
  c.set_activation(v1::Gemm::ACTIVATION_RELU);
  const std::vector<double> expected = Prepare(c);
  const std::unique_ptr<LibraryStep> step = Bind(Call(c));
  const std::vector<std::string> solutions = step->Solutions();
  ASSERT_GE(solutions.size(), 2);
  EXPECT_EQ(step->solution(), solutions[0]);
  EXPECT_EQ(solutions.back() == "fused", Is("miopen"));
  EXPECT_EQ(Bind(Call(c), "#1")->solution(), solutions[1]);
  for (const std::string& solution : solutions)
    EXPECT_EQ(Check(c, expected, solution), "") << solution;
  EXPECT_THROW(Bind(Call(c), "12345"), Unsupported);
  EXPECT_EQ(Mismatch(Output(device_->Record([&] { step->Run(); })), expected), "");
}

TEST_P(ConvolutionLibraryTest, KeepsFp32WhereTheLibraryWouldUseTf32) {
  Set("MIOPEN_TF32_OVERRIDE", "1");
  const Convolution c = Square(v1::DATA_TYPE_F32, Convolution::LAYOUT_NHWC);
  EXPECT_EQ(Check(c, Prepare(c)), "");
}

TEST_P(ConvolutionLibraryTest, AddsABiasToManyPixelsQuickly) {
  if (!Is("miopen")) GTEST_SKIP() << "the bias is a kernel of its own only in MIOpen";
  Convolution c = Square(v1::DATA_TYPE_F16, Convolution::LAYOUT_NHWC);
  c.set_in_channels(1);
  c.set_out_channels(2);
  c.set_height(182);
  c.set_width(182);
  c.set_bias(true);
  EXPECT_EQ(Check(c, Prepare(c)), "");
  const std::unique_ptr<LibraryStep> step = Bind(Call(c));
  device_->Time([&] { step->Run(); });
  // The double's convolution takes 200, and its slow way to add a bias 300.
  EXPECT_LT(device_->TakeTimes().at(0), 400);
}

INSTANTIATE_TEST_SUITE_P(, ConvolutionLibraryTest,
                         testing::Values(Host{"miopen", "gfx90a", "7"}, Host{"cudnn"}),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace tuner
