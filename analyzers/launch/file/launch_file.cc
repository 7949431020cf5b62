#include "analyzers/launch/file/launch_file.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "analyzers/launch/file/kernel_pattern.h"
#include "analyzers/launch/reference/inputs.h"

namespace wavegate::launch {
namespace {

using spec::Error;

constexpr size_t kLargestFile = 1 << 20;
constexpr double kWidestRange = 1 << 20;
constexpr uint64_t kMostPointers = 1 << 20;
// Random elements reach this far when nothing narrows them.
constexpr double kDefaultReach = 100;
constexpr int kScaleReach = 2;

Random DefaultRange(Type type, double reach) {
  const TypeInfo& info = Info(type);
  const auto high = static_cast<int>(std::min(reach, info.ExactLimit() / 2));
  return {.low = info.lowest < 0 ? -high : 1, .high = high};
}

KernelRef Resolve(const std::string& pattern, KernelRef subject, int line) {
  if (MatchKernel(pattern, subject.kernel->name)) return subject;
  for (const object::Kernel& kernel : subject.code_object->kernels) {
    if (MatchKernel(pattern, kernel.name)) return {subject.code_object, &kernel};
  }
  throw Error(line,
              absl::StrFormat("no kernel matches \"%s\"; the file has %s%s", pattern, subject.kernel->name,
                              subject.code_object->kernels.size() > 1 ? " and others" : ""));
}

// Evaluates a launch file for one kernel and shape. Throws spec::Error.
class Planner {
 public:
  Planner(const spec::File& file, KernelRef subject, const Shape& shape)
      : file_(file), subject_(subject), shape_(shape) {}

  absl::StatusOr<Plan> Run(const Scope& overrides) {
    const KernelRef named = Resolve(file_.kernel, subject_, file_.launches.front().line);
    scope_ = MatchKernel(file_.kernel, named.kernel->name).value_or(Scope());
    const Scope sizes{{"M", Number::Integer(shape_.m)},
                      {"N", Number::Integer(shape_.n)},
                      {"K", Number::Integer(shape_.k)},
                      {"batch", Number::Integer(shape_.batch)}};
    for (const std::string& name : file_.shape_names) scope_[name] = sizes.at(name);
    if (shape_.batch > 1 && std::ranges::count(file_.shape_names, "batch") == 0) {
      return Skipped("the launch file takes no batch");
    }
    for (const auto& [name, value, pattern] : file_.constants) {
      if (overrides.contains(name)) {
        scope_[name] = overrides.at(name);
      } else {
        scope_[name] =
            value ? Evaluate(*value) : Number::Integer(MatchKernel(pattern, named.kernel->name) ? 1 : 0);
      }
    }
    for (const spec::Value& requirement : file_.requirements) {
      if (Evaluate(requirement).value == 0) return Skipped("needs " + requirement.expression.text());
    }

    plan_.tolerance = file_.tolerance;
    for (const spec::Buffer& buffer : file_.buffers) plan_.buffers.push_back(MakeBuffer(buffer));
    for (const spec::Buffer& buffer : file_.buffers) CheckFormulaOperands(buffer);
    if (file_.gemm) AddGemm(*file_.gemm);
    for (const spec::Launch& launch : file_.launches) plan_.launches.push_back(MakeLaunch(launch));
    return std::move(plan_);
  }

 private:
  Number Evaluate(const spec::Value& value) const {
    const absl::StatusOr<Number> number = value.expression.Evaluate(scope_);
    if (!number.ok()) throw Error(value.line, std::string(number.status().message()) + AtShape());
    return *number;
  }

  std::string AtShape() const { return file_.shape_names.empty() ? "" : " at " + shape_.Name(); }

  double WholeWithin(const spec::Value& value, double lowest, double highest) const {
    const double number = Evaluate(value).value;
    if (number != std::trunc(number) || number < lowest || number > highest) {
      throw Error(value.line,
                  absl::StrFormat("\"%s\" is %.16g%s, but must be a whole number from %.0f to %.0f",
                                  value.expression.text(), number, AtShape(), lowest, highest));
    }
    return number;
  }

  uint64_t Count(const spec::Value& value, uint64_t most = uint64_t{1} << 53) const {
    return static_cast<uint64_t>(WholeWithin(value, 0, static_cast<double>(most)));
  }

  std::vector<uint64_t> Counts(const std::vector<spec::Value>& values) const {
    std::vector<uint64_t> counts;
    counts.reserve(values.size());
    for (const spec::Value& value : values) counts.push_back(Count(value));
    return counts;
  }

  Buffer MakePointers(const std::string& name, const spec::Pointers& pointers) const {
    const uint64_t count = Count(pointers.count, kMostPointers);
    const uint64_t stride = Count(pointers.stride, std::numeric_limits<uint32_t>::max());
    return PointerArray(name, pointers.buffer, count, stride);
  }

  Buffer MakeBuffer(const spec::Buffer& given) const {
    if (given.pointers) return MakePointers(given.name, *given.pointers);
    Buffer buffer{.name = given.name, .type = given.type, .extents = Counts(given.shape), .role = given.role};
    if (const auto& file = given.file ? given.file : given.expect_file; file && given.shape.empty()) {
      buffer.extents = file->extents;
    }
    buffer.fill = MakeFill(given, buffer);
    if (given.expect) buffer.expected = Formula{given.expect->expression, scope_};
    if (given.expect_file) buffer.expected = MakeArray(*given.expect_file, buffer, given.line);
    if (!given.order.empty()) {
      buffer.layout = {given.view.empty() ? buffer.extents : Counts(given.view), given.order};
      CheckElements(buffer, SaturatingProduct(buffer.layout.view), "its view", given.line);
    }
    return buffer;
  }

  void CheckElements(const Buffer& buffer, uint64_t count, const std::string& what, int line) const {
    if (count == buffer.Elements()) return;
    throw Error(line, absl::StrFormat("%s has %d elements%s, but %s has %d", buffer.name, buffer.Elements(),
                                      AtShape(), what, count));
  }

  Fill MakeFill(const spec::Buffer& given, const Buffer& buffer) const {
    if (given.fill) return *given.fill;
    if (given.value) return Formula{given.value->expression, scope_};
    if (given.file) return MakeArray(*given.file, buffer, given.line);
    if (given.range.empty()) return DefaultRange(buffer.type, kDefaultReach);
    const double low =
        WholeWithin(given.range[0], std::max(-kWidestRange, Info(buffer.type).lowest), kWidestRange);
    const double high = WholeWithin(given.range[1], low, std::min(kWidestRange, Info(buffer.type).highest));
    return Random{.low = static_cast<int>(low), .high = static_cast<int>(high)};
  }

  Array MakeArray(const NpyFile& file, const Buffer& buffer, int line) const {
    CheckElements(buffer, SaturatingProduct(file.extents), "its file", line);
    // NumPy has no bf16 or fp8, so people save those as unsigned integers or as raw bytes.
    const TypeInfo& stored = Info(file.array.type);
    const bool bits = stored.lowest == 0 && stored.bytes == Info(buffer.type).bytes;
    if (file.opaque && !bits) {
      throw Error(line, absl::StrFormat("the file's elements take %d bytes, so they are not %s", stored.bytes,
                                        Info(buffer.type).name));
    }
    return {bits ? buffer.type : stored.type, file.array.bytes};
  }

  void CheckFormulaOperands(const spec::Buffer& given) const {
    if (!given.expect) return;
    for (const std::string& name : given.expect->expression.names()) {
      if (name == "index" || scope_.contains(name)) continue;
      CheckElements(plan_.Find(given.name), plan_.Find(name).Elements(), name, given.expect->line);
    }
  }

  uint64_t Size(const std::string& axis, int line) const {
    if (!scope_.contains(axis)) return 1;
    return Count({*Expression::Parse(axis), line});
  }

  View MakeView(const spec::Operand& operand, const std::string& row) const {
    if (operand.buffer.empty()) return {};
    const Buffer& buffer = plan_.Find(operand.buffer);
    View view{.buffer = buffer.name};
    if (operand.axes.empty() && buffer.Elements() == 1) return view;
    if (operand.axes.size() != buffer.extents.size()) {
      throw Error(operand.line, absl::StrFormat("%s has %d axes, but %d are named here", buffer.name,
                                                buffer.extents.size(), operand.axes.size()));
    }
    uint64_t stride = 1;
    for (size_t i = operand.axes.size(); i-- > 0;) {
      const std::string& axis = operand.axes[i];
      if (buffer.extents[i] < Size(axis, operand.line)) {
        throw Error(operand.line,
                    absl::StrFormat("axis %d of %s has %d elements, but %s is %d", i, buffer.name,
                                    buffer.extents[i], axis, Size(axis, operand.line)));
      }
      uint64_t& within_matrix = axis == row ? view.row : view.column;
      (axis == "batch" ? view.batch : within_matrix) = stride;
      stride *= buffer.extents[i];
    }
    return view;
  }

  bool HasDefaultFill(const std::string& name) const {
    const auto given = std::ranges::find(file_.buffers, name, &spec::Buffer::name);
    return given != file_.buffers.end() && given->range.empty() &&
           std::holds_alternative<Random>(plan_.Find(name).fill);
  }

  void Narrow(const View& view, int reach) {
    if (!HasDefaultFill(view.buffer)) return;
    Buffer& buffer = plan_.Find(view.buffer);
    buffer.fill = DefaultRange(buffer.type, reach);
  }

  void AddGemm(const spec::Gemm& given) {
    const int line = given.d.line;
    const Type input = plan_.Find(given.a.buffer).type;
    Gemm gemm{.shape = {Size("M", line), Size("N", line), Size("K", line), Size("batch", line)},
              .a = MakeView(given.a, "M"),
              .b = MakeView(given.b, "K"),
              .c = MakeView(given.c, "M"),
              .d = MakeView(given.d, "M"),
              .alpha = given.alpha ? Evaluate(*given.alpha).value : 1,
              .beta = given.beta ? Evaluate(*given.beta).value : 1,
              .accumulator = given.accumulate.value_or(input == Type::kF64 ? input : Type::kF32),
              .bias = MakeView(given.bias, "M"),
              .activation = given.activation};
    if (gemm.shape.batch > 1 && given.d.axes.front() != "batch") {
      throw Error(line, absl::StrFormat("the batch is %d, but d has no batch axis", gemm.shape.batch));
    }
    double gain = std::abs(gemm.alpha);
    for (const spec::Operand& scale : given.scales) {
      Narrow(gemm.scales.emplace_back(MakeView(scale, "M")), kScaleReach);
      gain *= kScaleReach;
    }
    for (const View& view : {gemm.a, gemm.b, gemm.c, gemm.bias}) Narrow(view, Random().high);
    if (HasDefaultFill(gemm.a.buffer) && HasDefaultFill(gemm.b.buffer) && gemm.a.buffer != gemm.b.buffer) {
      std::tie(plan_.Find(gemm.a.buffer).fill, plan_.Find(gemm.b.buffer).fill) =
          ChooseOperandRanges(plan_, gemm, given.multiply.value_or(input), gain);
    }
    plan_.gemm = std::move(gemm);
  }

  Field MakeField(const spec::Argument& argument) const {
    if (!argument.type) return Field::Pointer(argument.buffer, argument.value ? Count(*argument.value) : 0);
    const TypeInfo& type = Info(*argument.type);
    const spec::Value& value = argument.value.value();
    return Field::Value(
        type.type, type.IsInteger() ? WholeWithin(value, type.lowest, type.highest) : Evaluate(value).value);
  }

  Launch MakeLaunch(const spec::Launch& given) {
    Launch launch{.code = Resolve(given.kernel, subject_, given.line),
                  .dynamic_lds_bytes = given.lds ? Count(*given.lds) : 0};
    std::ranges::copy(Counts(given.grid), launch.grid.begin());
    std::ranges::copy(Counts(given.block), launch.block.begin());
    const std::vector<object::Argument>& declared = launch.code.kernel->arguments;
    uint64_t end = 0;
    for (const spec::Argument& argument : given.arguments) {
      Field field = MakeField(argument);
      const uint64_t size = field.bytes.size();
      field.offset = argument.offset ? Count(*argument.offset, std::numeric_limits<uint16_t>::max())
                                     : (end + size - 1) / size * size;
      end = field.offset + size;
      if (const Field* other = Overlapping(launch, field.offset, size)) {
        throw Error(argument.line, absl::StrFormat("the argument at offset %d overlaps the one at %d",
                                                   field.offset, other->offset));
      }
      const auto found = std::ranges::find(declared, field.offset, &object::Argument::offset);
      if (found != declared.end()) field.name = found->name;
      launch.arguments.push_back(std::move(field));
    }
    for (const object::Argument& argument : declared) {
      if (argument.value_kind == "global_buffer" && Overlapping(launch, argument.offset, 1) == nullptr) {
        plan_.notes.push_back(absl::StrFormat(
            "the launch file leaves the pointer at offset %d of the arguments null", argument.offset));
      }
    }
    return launch;
  }

  static const Field* Overlapping(const Launch& launch, uint64_t offset, uint64_t size) {
    const auto found = std::ranges::find_if(launch.arguments, [&](const Field& field) {
      return field.offset < offset + size && offset < field.offset + field.bytes.size();
    });
    return found == launch.arguments.end() ? nullptr : &*found;
  }

  const spec::File& file_;
  KernelRef subject_;
  Shape shape_;
  Scope scope_;
  Plan plan_;
};

Scope Overrides(const Settings& settings) {
  Scope scope;
  if (settings.alpha) scope["alpha"] = {*settings.alpha};
  if (settings.beta) scope["beta"] = {*settings.beta};
  if (settings.split_k) scope["split_k"] = Number::Integer(*settings.split_k);
  if (settings.stream_k_grid) scope["stream_k_grid"] = Number::Integer(*settings.stream_k_grid);
  if (settings.compute_units) scope["compute_units"] = Number::Integer(*settings.compute_units);
  return scope;
}

}  // namespace

std::string ShapeName(const v1::Shape& shape) {
  if (shape.sizes().empty())
    return Shape{shape.m(), shape.n(), shape.k(), std::max(shape.batch(), 1U)}.Name();
  return absl::StrJoin(shape.sizes(), ",", [](std::string* text, const v1::Shape::Size& size) {
    absl::StrAppendFormat(text, "%s=%d", size.name(), size.value());
  });
}

absl::StatusOr<LaunchFile> LaunchFile::Parse(const std::string& text, const std::string& name,
                                             std::span<const object::InputFile> files,
                                             const Settings& settings) {
  if (text.size() > kLargestFile) {
    return absl::ResourceExhaustedError(absl::StrFormat("%s: a launch file takes 1 MiB at most", name));
  }
  if (settings.activation) {
    return absl::InvalidArgumentError("--activation is for Tensile kernels; a launch file sets its own");
  }
  absl::StatusOr<spec::File> parsed = spec::Parse(text, name, files);
  if (!parsed.ok()) return parsed.status();
  LaunchFile file(name, *std::move(parsed));
  file.overrides_ = Overrides(settings);
  for (const auto& [setting, value] : file.overrides_) {
    if (std::ranges::count(file.spec_.constants, setting, &spec::Constant::name) == 0) {
      return absl::InvalidArgumentError(absl::StrFormat("--%s sets the constant %s, which %s does not have",
                                                        absl::StrReplaceAll(setting, {{"_", "-"}}), setting,
                                                        name));
    }
  }
  return file;
}

bool LaunchFile::Launches(const object::Kernel& kernel) const {
  return std::ranges::any_of(spec_.launches, [&](const spec::Launch& launch) {
    return MatchKernel(launch.kernel, kernel.name).has_value();
  });
}

bool LaunchFile::NeedsOthersFor(const object::Kernel& kernel) const {
  const auto is_other = [&](const std::string& pattern) { return !MatchKernel(pattern, kernel.name); };
  return Launches(kernel) &&
         (is_other(spec_.kernel) || std::ranges::any_of(spec_.launches, is_other, &spec::Launch::kernel));
}

absl::StatusOr<Plan> LaunchFile::MakePlan(KernelRef subject, const v1::Shape& shape) const {
  try {
    return Planner(spec_, subject, {shape.m(), shape.n(), shape.k(), std::max(shape.batch(), 1U)})
        .Run(overrides_);
  } catch (const Error& error) {
    return error.ToStatus(name_);
  }
}

}  // namespace wavegate::launch
