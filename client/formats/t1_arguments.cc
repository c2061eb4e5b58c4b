#include "client/formats/t1_arguments.h"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "client/formats/kernel_argument.h"
#include "client/formats/text.h"
#include "common/data/elements.h"

namespace tuner {
namespace {

using Argument = v1::KernelJob::Argument;

enum class Place { kScalar, kVector, kLocal, kSymbol };
enum class FillType { kConstant, kRandom, kGenerator, kRaw, kOther };

FillType FillTypeOf(const Field& field) {
  const Field name = field.Get("FillType");
  const auto type = name.Choose<FillType>({{"Constant", FillType::kConstant},
                                           {"Random", FillType::kRandom},
                                           {"Generator", FillType::kGenerator},
                                           {"BinaryRaw", FillType::kRaw},
                                           {"Script", FillType::kOther},
                                           {"BinaryHDF", FillType::kOther}});
  if (type == FillType::kOther) {
    name.Fail("a {} fill is not supported; save the data raw, and use BinaryRaw", name.Text());
  }
  return type;
}

// The type of an element and how many make one value: "float4" is four of f32.
std::pair<v1::DataType, int> TypeOf(const Field& field) {
  const std::string text = field.Text();
  for (const std::string_view stem : {"half", "float", "double"}) {
    if (!text.starts_with(stem)) continue;
    const int lanes = ParseNumber<int>(text.substr(stem.size())).value_or(0);
    if (lanes == 2 || lanes == 4 || lanes == 8 || lanes == 16) return {*FindType(stem), lanes};
  }
  if (const auto type = FindType(text)) return {*type, 1};
  field.Fail("the type \"{}\" has no known layout; a kernel job can give a struct's members", text);
}

v1::KernelJob::Array ReadRaw(const Field& source, v1::DataType type, Blobs& blobs) {
  std::string bytes = source.Blame([&] { return ReadBytes(source.Path()); });
  if (bytes.size() % SizeOf(type) != 0) source.Fail("{} ends within an element", source.Text());
  v1::KernelJob::Array array;
  array.set_count(bytes.size() / SizeOf(type));
  array.set_blob(AddBlob(blobs, std::move(bytes)));
  array.set_where(source.where());
  return array;
}

void ReadFill(const Field& field, const std::vector<std::string>& problem, Argument& argument,
              Blobs& blobs) {
  const FillType type = FillTypeOf(field);
  if (type == FillType::kRaw) {
    *argument.mutable_array() = ReadRaw(field.Get("DataSource"), argument.type(), blobs);
  } else if (type == FillType::kRandom) {
    // KTT draws from 0 to the value. Kernel Tuner's numbers have a mean of 0.
    v1::KernelJob::Range& range = *argument.mutable_random();
    const auto value = field.Find("FillValue");
    if (!value) return;
    *range.mutable_low() = *range.mutable_high() = value->Formula();
    const bool is_centred = !problem.empty() && IsReal(argument.type());
    range.mutable_low()->set_text(is_centred ? "-(" + range.high().text() + ")" : "0");
  } else {
    *argument.mutable_formula() =
        T1Formula(field.Get(type == FillType::kGenerator ? "DataSource" : "FillValue"), problem);
  }
}

bool IsMarkedOutput(const Field& field) {
  const auto output = field.Find("Output");
  return output && output->Scalar().integer() != 0;
}

void ReadAccess(const Field& field, bool others_are_marked, Argument& argument) {
  const auto access = field.Find("AccessType");
  const bool is_written =
      access &&
      access->Choose<bool>({{"ReadOnly", false}, {"WriteOnly", true}, {"ReadWrite", true}});
  if (!is_written && !IsMarkedOutput(field)) return argument.set_role(v1::Buffer::ROLE_INPUT);
  // Both tools fill even a WriteOnly buffer, and kernels that add to it rely on that.
  const bool has_fill = argument.fill_case() != Argument::FILL_NOT_SET;
  argument.set_role(has_fill ? v1::Buffer::ROLE_IN_OUT : v1::Buffer::ROLE_OUTPUT);
  if (others_are_marked && !IsMarkedOutput(field)) {
    argument.mutable_allow()->set_unwritten(true);
    argument.mutable_allow()->set_constant(true);
  }
}

void ReadReference(const Field& field, const std::vector<std::string>& problem, v1::KernelJob& job,
                   Blobs& blobs) {
  const Field target = field.Get("TargetName");
  const auto argument = std::ranges::find(*job.mutable_arguments(), target.Text(), &Argument::name);
  if (argument == job.mutable_arguments()->end() || !IsOutput(*argument)) {
    target.Fail("no argument named \"{}\" is written", target.Text());
  }
  Argument values;
  values.set_type(argument->type());
  ReadFill(field, problem, values, blobs);
  if (values.has_random()) field.Fail("a reference cannot be random");
  if (values.has_array()) *argument->mutable_expected() = values.array();
  if (values.has_formula()) *argument->mutable_expected_formula() = values.formula();
  argument->mutable_allow()->set_constant(FillTypeOf(field) == FillType::kConstant);
  if (const auto threshold = field.Find("ValidationThreshold")) {
    const auto method = field.Find("ValidationMethod");
    v1::Tolerance& tolerance = *argument->mutable_tolerance() = ReadTolerance(*threshold);
    if (method && method->Text() == "SideBySideRelativeComparison") {
      tolerance.clear_absolute();
    } else {
      tolerance.clear_relative();
    }
  }
}

// Files that were only ever replayed from a cache have placeholders here.
void NoteTinyInput(const Argument& argument, v1::KernelJob& job) {
  if (argument.size().text() != "1" || !argument.has_random()) return;
  job.add_notes(fmt::format(
      "{}: the input {} is declared with a Size of 1; if the kernel reads more, the file is wrong",
      argument.size().where(), argument.name()));
}

}  // namespace

v1::Formula T1Formula(const Field& field, const std::vector<std::string>& problem) {
  v1::Formula formula = field.Formula();
  for (size_t axis = 0; axis < problem.size(); ++axis) {
    boost::replace_all(*formula.mutable_text(), fmt::format("ProblemSize[{}]", axis),
                       problem[axis]);
  }
  if (problem.size() == 1) boost::replace_all(*formula.mutable_text(), "ProblemSize", problem[0]);
  return formula;
}

void ReadT1Arguments(const Field& specification, const std::vector<std::string>& problem,
                     v1::KernelJob& job, Blobs& blobs) {
  const std::vector<Field> fields = specification.Get("Arguments").Items();
  const bool any_is_marked = std::ranges::any_of(fields, IsMarkedOutput);
  const bool is_opencl = job.kernel().source().language() == v1::LANGUAGE_OPENCL;
  for (const Field& field : fields) {
    Argument argument;
    const auto name = field.Find("Name");
    argument.set_name(name ? name->Text() : fmt::format("argument{}", job.arguments_size() + 1));
    argument.set_where(field.where());
    const auto [type, lanes] = TypeOf(field.Get("Type"));
    argument.set_type(type);
    const auto place = field.Get("MemoryType")
                           .Choose<Place>({{"Scalar", Place::kScalar},
                                           {"Vector", Place::kVector},
                                           {"Local", Place::kLocal},
                                           {"Symbol", Place::kSymbol}});
    if (place == Place::kScalar) {
      if (lanes > 1) field.Fail("a scalar cannot be a {}", field.Get("Type").Text());
      *argument.mutable_value() = T1Formula(field.Get("FillValue"), problem);
      *job.add_arguments() = std::move(argument);
      continue;
    }
    v1::Formula& size = *argument.mutable_size() = T1Formula(field.Get("Size"), problem);
    if (lanes > 1) size.set_text(fmt::format("{} * ({})", lanes, size.text()));
    if (place == Place::kLocal) {
      if (is_opencl && &field != &fields.back()) field.Fail("only the last argument may be Local");
      v1::Formula& shared = *job.mutable_launch()->mutable_shared_bytes();
      shared.set_text(fmt::format("{} + {} * ({})", shared.text().empty() ? "0" : shared.text(),
                                  SizeOf(type), size.text()));
      shared.set_where(size.where());
      continue;
    }
    if (field.Find("FillType")) ReadFill(field, problem, argument, blobs);
    ReadAccess(field, any_is_marked, argument);
    const auto memory = field.Find("MemType");
    argument.set_is_not_passed(place == Place::kSymbol);
    argument.set_is_symbol(place == Place::kSymbol ||
                           (!is_opencl && memory && memory->Text() == "Constant"));
    NoteTinyInput(argument, job);
    *job.add_arguments() = std::move(argument);
  }
  if (std::ranges::none_of(job.arguments(), IsOutput)) {
    specification.Get("Arguments")
        .Fail("no argument is WriteOnly, ReadWrite or an Output, so nothing could be checked");
  }
  if (const auto references = specification.Find("ReferenceArguments")) {
    for (const Field& field : references->Items()) ReadReference(field, problem, job, blobs);
  }
}

}  // namespace tuner
