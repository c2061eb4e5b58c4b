#include "client/formats/miopen_command.h"

#include <algorithm>
#include <array>
#include <boost/algorithm/string/predicate.hpp>
#include <map>
#include <set>
#include <utility>

#include "client/formats/text.h"
#include "common/base/error.h"

namespace tuner {
namespace {

struct Flag {
  char letter;
  std::string_view name;
  std::string_view preset;
  // If set, any value but the preset asks for this, which cannot be tuned.
  std::string_view otherwise;
};

// Every flag of the driver's conv verb, from AddCmdLineArgs in MIOpen's driver/conv_driver.hpp.
constexpr auto kFlags = std::to_array<Flag>({
    {'n', "batchsize", "100"},
    {'c', "in_channels", "3"},
    {'k', "out_channels", "32"},
    {'H', "in_h", "32"},
    {'W', "in_w", "32"},
    {'y', "fil_h", "3"},
    {'x', "fil_w", "3"},
    {'p', "pad_h", "0"},
    {'q', "pad_w", "0"},
    {'u', "conv_stride_h", "1"},
    {'v', "conv_stride_w", "1"},
    {'l', "dilation_h", "1"},
    {'j', "dilation_w", "1"},
    {'g', "group_count", "1"},
    {'F', "forw", "0"},
    {'I', "in_layout", "NCHW"},
    {'f', "fil_layout", "NCHW"},
    {'O', "out_layout", "NCHW"},

    {'_', "spatial_dim", "2", "a convolution that is not 2-D"},
    {'m', "mode", "conv", "a transposed convolution"},
    {'b', "bias", "0", "a bias"},
    {'z', "pad_mode", "default", "a padding mode"},
    {'r', "pad_val", "0", "padding that is not zero"},
    {'Z', "tensor_vect", "0", "a vectorized layout"},
    {'L', "vector_length", "1", "a vectorized layout"},
    {'U', "in_cast_type", "-1", "a cast"},
    {'T', "out_cast_type", "-1", "a cast"},
    {'R', "wei_cast_type", "-1", "a cast"},

    // The driver reads these only for 3-D and transposed convolutions.
    {'!', "in_d"},
    {'@', "fil_d"},
    {'#', "conv_stride_d"},
    {'$', "pad_d"},
    {'^', "dilation_d"},
    {'%', "trans_output_pad_d"},
    {'Y', "trans_output_pad_h"},
    {'X', "trans_output_pad_w"},

    // These say how the driver runs, and not what it computes.
    {'t', "time"},
    {'i', "iter"},
    {'V', "verify"},
    {'C', "verification_cache"},
    {'w', "wall"},
    {'s', "search"},
    {'S', "solution"},
    {'P', "printconv"},
    {'o', "dump_output"},
    {'d', "in_data"},
    {'e', "weights"},
    {'a', "in_bias"},
    {'D', "dout_data"},
    {'G', "gpualloc"},
    {'N', "init_output_nan"},
    {'&', "tuning_policy"},
    {'~', "gpubuffer_check"},
    // Releases differ in its letter.
    {'Q', "use_hip_graph"},
    {'J', "use_hip_graph"},
    // It can allow TF32, but never demands it.
    {'M', "math_type"},
});

const Flag* FindFlag(std::string_view word) {
  const auto* flag = std::ranges::find_if(kFlags, [&](const Flag& known) {
    return word.starts_with("--") ? word.substr(2) == known.name
                                  : word.size() == 2 && word[0] == '-' && word[1] == known.letter;
  });
  return flag == kFlags.end() ? nullptr : flag;
}

// A command's flags. As in the driver, the last of a repeated flag counts.
class Flags {
 public:
  Flags(std::span<const std::string_view> words, bool logged) {
    for (; !words.empty() && words[0].starts_with('-'); words = words.subspan(2)) {
      const Flag* flag = FindFlag(words[0]);
      if (words.size() == 1) throw InputError("the command is cut short at \"{}\"", words[0]);
      if (flag == nullptr) throw InputError("the flag {} is unknown", words[0]);
      if (FindFlag(words[1]) != nullptr) throw InputError("{} lacks its value", words[0]);
      given_[flag->name] = words[1];
    }
    const bool reached_end = given_.contains("forw") || given_.contains("time");
    if (!words.empty() && (!reached_end || std::ranges::any_of(words, FindFlag))) {
      throw InputError("other text, \"{}\", breaks into the command", words[0]);
    }
    if (logged && !reached_end) throw InputError("the command is cut short before its -F");
  }

  std::string_view Text(std::string_view name) const {
    const auto found = given_.find(name);
    return found != given_.end() ? found->second
                                 : std::ranges::find(kFlags, name, &Flag::name)->preset;
  }

  int64_t Number(std::string_view name, int least, int most = INT32_MAX) const {
    const auto number = ParseNumber<int>(Text(name));
    if (!number || *number < least || *number > most) {
      throw InputError("--{} is \"{}\", not a whole number from {} to {}", name, Text(name), least,
                       most);
    }
    return *number;
  }

 private:
  std::map<std::string_view, std::string_view> given_;
};

v1::DataType TypeOf(std::string_view verb) {
  if (verb == "conv") return v1::DATA_TYPE_F32;
  if (verb == "convfp16") return v1::DATA_TYPE_F16;
  if (verb == "convbfp16") return v1::DATA_TYPE_BF16;
  if (std::string_view("conv").starts_with(verb)) throw InputError("the command is cut short");
  if (verb.starts_with("conv")) {
    throw InputError("{} cannot be tuned; conv, convfp16 and convbfp16 can", verb);
  }
  throw InputError("{} is not a plain convolution", verb);
}

// MIOpen logs a layout that it infers from strides. A tensor of one pixel or one channel lies alike
// in both, so it may be logged in either, as the 1 x 1 filters of an NHWC network are.
v1::Convolution::Layout LayoutOf(const Flags& flags, const v1::Convolution& c, bool one_output) {
  std::set<bool> nchw;
  for (const auto& [name, matters] :
       {std::pair("in_layout", c.in_channels() > 1 && c.height() * c.width() > 1),
        std::pair("fil_layout", c.in_channels() > std::max<int64_t>(c.groups(), 1) &&
                                    c.filter_height() * c.filter_width() > 1),
        std::pair("out_layout", c.out_channels() > 1 && !one_output)}) {
    const bool is_nchw = boost::iequals(flags.Text(name), "NCHW");
    if (!is_nchw && !boost::iequals(flags.Text(name), "NHWC")) {
      throw InputError("--{} is {}; NCHW and NHWC can be tuned", name, flags.Text(name));
    }
    if (matters) nchw.insert(is_nchw);
  }
  if (nchw.size() > 1) {
    throw InputError("its tensors mix NCHW with NHWC; --desired-layout chooses one for all");
  }
  return nchw.contains(true) ? v1::Convolution::LAYOUT_NCHW : v1::Convolution::LAYOUT_NHWC;
}

v1::Convolution ReadForward(const Flags& flags, v1::DataType type,
                            std::optional<v1::Convolution::Layout> layout) {
  for (const Flag& flag : kFlags) {
    if (!flag.otherwise.empty() && flags.Text(flag.name) != flag.preset) {
      throw InputError("{} (--{} {}) cannot be tuned", flag.otherwise, flag.name,
                       flags.Text(flag.name));
    }
  }
  v1::Convolution conv;
  conv.set_type(type);
  conv.set_batch(flags.Number("batchsize", 1));
  conv.set_in_channels(flags.Number("in_channels", 1));
  conv.set_out_channels(flags.Number("out_channels", 1));
  conv.set_height(flags.Number("in_h", 1));
  conv.set_width(flags.Number("in_w", 1));
  conv.set_filter_height(flags.Number("fil_h", 1));
  conv.set_filter_width(flags.Number("fil_w", 1));
  conv.set_pad_height(flags.Number("pad_h", 0));
  conv.set_pad_width(flags.Number("pad_w", 0));
  conv.set_stride_height(flags.Number("conv_stride_h", 1));
  conv.set_stride_width(flags.Number("conv_stride_w", 1));
  conv.set_dilation_height(flags.Number("dilation_h", 1));
  conv.set_dilation_width(flags.Number("dilation_w", 1));
  const int64_t groups = flags.Number("group_count", 1);
  if (groups > 1) conv.set_groups(groups);
  // How far a window can move down and across.
  const int64_t down = conv.height() + 2 * conv.pad_height() - 1 -
                       (conv.filter_height() - 1) * conv.dilation_height();
  const int64_t across =
      conv.width() + 2 * conv.pad_width() - 1 - (conv.filter_width() - 1) * conv.dilation_width();
  // The server would refuse the whole job for this one line.
  if (down < 0 || across < 0) throw InputError("the filter is larger than the padded input");
  if (conv.in_channels() % groups != 0 || conv.out_channels() % groups != 0) {
    throw InputError("{} groups do not divide the channels", groups);
  }
  const bool one_output = down < conv.stride_height() && across < conv.stride_width();
  conv.set_layout(layout ? *layout : LayoutOf(flags, conv, one_output));
  return conv;
}

}  // namespace

MiopenCommand ParseMiopenCommand(std::span<const std::string_view> words, bool logged,
                                 std::optional<v1::Convolution::Layout> layout) {
  constexpr int64_t kForward = 1;
  try {
    const v1::DataType type = TypeOf(words.empty() ? "" : words[0]);
    const Flags flags(words.subspan(1), logged);
    // A set of bits, where 0 stands for all three.
    const int64_t passes = flags.Number("forw", 0, 7);
    if (passes != 0 && (passes & kForward) == 0) {
      throw InputError("a backward pass (-F {}) cannot be tuned", passes);
    }
    MiopenCommand command{.forward = ReadForward(flags, type, layout)};
    if (passes != kForward) {
      command.skipped =
          fmt::format("the backward part of -F {} cannot be tuned; the forward part is", passes);
    }
    return command;
  } catch (const InputError& error) {
    return {.skipped = ValidUtf8(std::string_view(error.what()).substr(0, 200))};
  }
}

}  // namespace tuner
