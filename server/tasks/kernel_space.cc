#include "server/tasks/kernel_space.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "common/data/names.h"
#include "server/tasks/formulas.h"

namespace tuner {
namespace {

using Formulas = google::protobuf::RepeatedPtrField<v1::Formula>;

constexpr int kMaxParameters = 128;

Parameter MakeParameter(const v1::KernelJob::Parameter& spec, const Scope& sizes) {
  CheckIdentifier(spec.name(), spec.where());
  return At(spec.where(), [&] {
    std::vector<Value> values;
    for (const v1::Scalar& value : spec.values()) values.push_back(ToValue(value));
    if (!spec.expression().empty()) values = Expression(spec.expression(), sizes).EvaluateList();
    if (values.empty()) throw InputError("{} has no values, so the space is empty", spec.name());

    Parameter parameter{.name = spec.name()};
    std::set<Value> seen;
    for (Value& value : values) {
      const std::string body = ToString(value);
      if (body.find_first_of("\r\n") != std::string::npos || body.ends_with('\\')) {
        throw InputError("a value of {} does not fit on one line, as a macro must", spec.name());
      }
      if (seen.insert(value).second) parameter.values.push_back(std::move(value));
    }
    return parameter;
  });
}

std::string Product(const Formulas& factors) {
  std::string product = "1";
  for (const v1::Formula& factor : factors) product += fmt::format(" * ({})", factor.text());
  return product;
}

std::vector<Constraint> DeviceLimits(const v1::KernelJob::Geometry& launch, const Scope& scope,
                                     const v1::DeviceProfile& device) {
  std::vector<Constraint> limits;
  const auto limit = [&](const std::string& text, uint64_t most, std::string_view what) {
    if (most == 0) return;
    limits.push_back({Expression(fmt::format("({}) <= {}", text, most), scope),
                      fmt::format("the limit of {} {} on {}", most, what, device.name())});
  };
  limit(Product(launch.block()), device.max_threads_per_block(), "threads a block");
  const std::array most = {device.max_block().x(), device.max_block().y(), device.max_block().z()};
  for (int axis = 0; axis < launch.block_size(); ++axis) {
    limit(launch.block(axis).text(), most.at(axis), fmt::format("threads along {}", "xyz"[axis]));
  }
  if (launch.has_shared_bytes()) {
    limit(launch.shared_bytes().text(), device.max_shared_bytes(), "bytes of shared memory");
  }
  return limits;
}

std::vector<Expression> Features(const v1::KernelJob::Geometry& launch, const Scope& scope,
                                 const v1::DeviceProfile& device) {
  const std::string threads = Product(launch.block());
  const std::string blocks = Product(launch.grid());
  const uint32_t wave = std::max(device.wave_size(), 1U);
  std::vector<std::string> texts = {
      threads, blocks, fmt::format("({0}) / (ceil(({0}) / {1}) * {1})", threads, wave)};
  if (launch.has_shared_bytes()) texts.push_back(launch.shared_bytes().text());
  std::vector<Expression> features;
  for (const std::string& text : texts) {
    Expression feature(text, scope);
    if (!feature.variables_used().empty()) features.push_back(std::move(feature));
  }
  return features;
}

bool IsEqual(const Value& a, const Value& b) {
  const auto as_number = [](const Value& value) {
    const auto* integer = std::get_if<int64_t>(&value);
    return integer != nullptr ? Value(static_cast<double>(*integer)) : value;
  };
  return as_number(a) == as_number(b);
}

std::vector<Value> FirstValid(const Space& space) {
  std::vector<Value> values;
  space.Enumerate([&](const Config& config) {
    values = space.Values(config);
    return false;
  });
  return values;
}

Value DefaultValue(const v1::KernelJob::Setting& setting, const Parameter& parameter) {
  const Value wanted = ToValue(setting.value());
  for (const Value& value : parameter.values) {
    if (IsEqual(value, wanted)) return value;
  }
  throw InputError("{}: the default {} = {} is not among that parameter's values; add it to them",
                   setting.where(), setting.name(), ToString(wanted));
}

// With each default first among its values, the first valid configuration keeps the most of them.
std::vector<Value> NearestValues(const v1::KernelJob& job, std::vector<Parameter> parameters,
                                 const std::vector<Constraint>& constraints) {
  for (const v1::KernelJob::Setting& setting : job.defaults()) {
    const auto parameter = std::ranges::find(parameters, setting.name(), &Parameter::name);
    if (parameter == parameters.end()) continue;
    std::ranges::stable_partition(parameter->values, [&](const Value& value) {
      return IsEqual(value, ToValue(setting.value()));
    });
  }
  return FirstValid(Space(std::move(parameters), constraints));
}

std::vector<Value> DefaultValues(const v1::KernelJob& job, std::vector<Parameter> parameters,
                                 const std::vector<Constraint>& constraints) {
  for (const v1::KernelJob::Setting& setting : job.defaults()) {
    const auto parameter = std::ranges::find(parameters, setting.name(), &Parameter::name);
    if (parameter == parameters.end()) {
      throw InputError("{}: the default names {}, which is not a parameter", setting.where(),
                       setting.name());
    }
    parameter->values = {DefaultValue(setting, *parameter)};
  }
  const std::string& where = job.defaults().empty() ? job.where() : job.defaults(0).where();
  std::vector<Value> values;
  values.reserve(parameters.size());
  for (const Parameter& parameter : parameters) values.push_back(parameter.values.front());
  for (const Constraint& constraint : constraints) {
    const auto is_fixed = [&](int index) { return parameters[index].values.size() == 1; };
    if (std::ranges::all_of(constraint.expression.variables_used(), is_fixed) &&
        !constraint.expression.Holds(values)) {
      throw InputError("{}: the default configuration breaks {}", where, constraint.label);
    }
  }
  return At(where + ": with these defaults",
            [&] { return FirstValid(Space(std::move(parameters), constraints)); });
}

void ChooseBaseline(const v1::KernelJob& job, const std::vector<Parameter>& parameters,
                    const std::vector<Constraint>& constraints, KernelSpace& result) {
  const std::vector<Value> values = job.is_t1() ? NearestValues(job, parameters, constraints)
                                                : DefaultValues(job, parameters, constraints);
  result.baseline = result.space->Find(values).value();
  bool is_full = true;
  bool is_kept = true;
  for (size_t index = 0; index < parameters.size(); ++index) {
    const auto given =
        std::ranges::find(job.defaults(), parameters[index].name, &v1::KernelJob::Setting::name);
    is_full &= given != job.defaults().end() || parameters[index].values.size() == 1;
    is_kept &= given == job.defaults().end() || IsEqual(values[index], ToValue(given->value()));
  }
  if (is_full && is_kept) return;
  result.notes.push_back(
      fmt::format("the job gives no {} default, so it is {}", is_kept ? "full" : "valid",
                  Describe(ToConfiguration("", *result.space, result.baseline))));
}

std::vector<Parameter> MakeParameters(const v1::KernelJob& job) {
  if (job.parameters_size() > kMaxParameters) {
    throw InputError("{}: a job has at most {} parameters", job.where(), kMaxParameters);
  }
  const Scope sizes = EvaluateSizes(job);
  std::vector<Parameter> parameters;
  for (const v1::KernelJob::Parameter& spec : job.parameters()) {
    if (sizes.constants.contains(spec.name()) ||
        std::ranges::count(parameters, spec.name(), &Parameter::name) > 0) {
      throw InputError("{}: {} is defined twice", spec.where(), spec.name());
    }
    parameters.push_back(MakeParameter(spec, sizes));
  }
  return parameters;
}

// Parsed alone first, so that an error names its own line and not a text built from it.
void CheckLaunch(const v1::KernelJob& job, const Scope& scope) {
  for (const Formulas* formulas : {&job.launch().block(), &job.launch().grid()}) {
    if (formulas->empty() || formulas->size() > 3) {
      throw InputError("{}: launch needs a block and a grid, of one to three sizes each",
                       job.where());
    }
    for (const v1::Formula& formula : *formulas) Formula(formula, scope);
  }
  if (job.launch().has_shared_bytes()) Formula(job.launch().shared_bytes(), scope);
}

}  // namespace

void CheckIdentifier(const std::string& name, const std::string& where) {
  const auto is_word = [](unsigned char letter) { return std::isalnum(letter) || letter == '_'; };
  if (name.empty() || std::isdigit(static_cast<unsigned char>(name.front())) ||
      !std::ranges::all_of(name, is_word)) {
    throw InputError("{}: \"{}\" is not a name: use letters, digits and underscores", where, name);
  }
}

Scope EvaluateSizes(const v1::KernelJob& job) {
  Scope scope;
  for (const v1::KernelJob::Size& size : job.sizes()) {
    CheckIdentifier(size.name(), size.value().where());
    scope.constants[size.name()] = Formula(size.value(), scope).Evaluate();
  }
  return scope;
}

Scope ScopeOf(const v1::KernelJob& job) {
  Scope scope = EvaluateSizes(job);
  for (const v1::KernelJob::Parameter& spec : job.parameters())
    scope.variables.push_back(spec.name());
  return scope;
}

Scope BufferScopeOf(const v1::KernelJob& job) {
  Scope scope = EvaluateSizes(job);
  if (!job.is_t1()) return scope;
  for (Parameter& parameter : MakeParameters(job)) {
    scope.lists[parameter.name] = std::move(parameter.values);
  }
  return scope;
}

KernelSpace MakeKernelSpace(const v1::KernelJob& job, const v1::DeviceProfile& device) {
  const std::vector<Parameter> parameters = MakeParameters(job);
  std::vector<Constraint> constraints;
  std::vector<Constraint> limits;
  for (const v1::KernelJob* sized : EachSize(job)) {
    if (sized != &job && !std::ranges::equal(parameters, MakeParameters(*sized), {},
                                             &Parameter::values, &Parameter::values)) {
      throw InputError(
          "{}: for one shared winner, the parameters' values cannot depend on the sizes",
          job.where());
    }
    const Scope scope = ScopeOf(*sized);
    for (const v1::Formula& formula : sized->constraints()) {
      constraints.push_back({Formula(formula, scope).expression(),
                             fmt::format("{}: \"{}\"", formula.where(), formula.text())});
    }
    // A job that runs a command has no launch.
    if (!sized->has_kernel()) continue;
    CheckLaunch(*sized, scope);
    std::ranges::move(DeviceLimits(sized->launch(), scope, device), std::back_inserter(limits));
  }
  KernelSpace result{.space = std::make_shared<Space>(parameters, constraints),
                     .notes = {job.notes().begin(), job.notes().end()}};
  if (!limits.empty()) {
    const Space::Size before = result.space->size();
    constraints.insert(constraints.end(), limits.begin(), limits.end());
    result.space = std::make_shared<Space>(parameters, constraints);
    const Space::Size after = result.space->size();
    if (before.exact && after.exact && after.valid < before.valid) {
      result.notes.push_back(fmt::format(
          "{:.0f} of {:.0f} configurations exceed the device's threads or shared memory, and are "
          "left out",
          before.valid - after.valid, before.valid));
    }
  }

  ChooseBaseline(job, parameters, constraints, result);
  result.features = Features(job.launch(), ScopeOf(job), device);
  return result;
}

}  // namespace tuner
