#include "analyzers/launch/file/launch_file.h"

#include <algorithm>
#include <array>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "analyzers/launch/file/evaluator.h"
#include "analyzers/launch/file/kernel_pattern.h"
#include "common/formats/shape.h"

namespace wavegate::launch {
namespace {

constexpr size_t kLargestFile = 1 << 20;
// As formats::SizeNamed counts.
constexpr size_t kBatch = 3;

KernelRef Resolve(const spec::Patterns& patterns, KernelRef subject, int line) {
  if (MatchAny(patterns, subject.kernel->name)) return subject;
  for (const object::Kernel& kernel : subject.code_object->kernels) {
    if (MatchAny(patterns, kernel.name)) return {subject.code_object, &kernel};
  }
  throw spec::Error(line, absl::StrFormat("no kernel matches \"%s\"; the file has %s%s",
                                          absl::StrJoin(patterns, "\" or \""), subject.kernel->name,
                                          subject.code_object->kernels.size() > 1 ? " and others" : ""));
}

std::string_view ProcessorOf(KernelRef code) { return code.code_object->target.processor->name; }

Number ValueOf(const spec::Constant& constant, KernelRef code, const Evaluator& evaluator) {
  if (constant.value) return evaluator.Evaluate(*constant.value);
  const bool matches =
      MatchAny(constant.kernels, code.kernel->name) || MatchAny(constant.targets, ProcessorOf(code));
  return Number::Integer(matches ? 1 : 0);
}

bool IsGemmSize(const spec::Size& size) { return formats::SizeNamed(size.name).has_value(); }
bool IsBatch(const spec::Size& size) { return formats::SizeNamed(size.name) == kBatch; }

// Case counts only where it tells two sizes apart. Null if there is none.
const spec::Size* FindSize(const std::vector<spec::Size>& sizes, const std::string& name) {
  const auto is_alike = [&](const spec::Size& size) { return absl::EqualsIgnoreCase(size.name, name); };
  auto found = std::ranges::find(sizes, name, &spec::Size::name);
  if (std::ranges::count_if(sizes, is_alike) == 1) found = std::ranges::find_if(sizes, is_alike);
  return found == sizes.end() ? nullptr : &*found;
}

// For a size that the shape does not name: what MxNxK gives it, or else its default.
std::optional<uint32_t> UnnamedSize(const v1::Shape& shape, const spec::Size& size) {
  const std::optional<size_t> place = formats::SizeNamed(size.name);
  if (shape.m() == 0 || !place) return size.otherwise;
  return std::array{shape.m(), shape.n(), shape.k(), std::max(shape.batch(), 1U)}[*place];
}

}  // namespace

Scope ConstantsOf(const Settings& settings) {
  Scope scope;
  if (settings.alpha) scope["alpha"] = {*settings.alpha};
  if (settings.beta) scope["beta"] = {*settings.beta};
  if (settings.split_k) scope["split_k"] = Number::Integer(*settings.split_k);
  if (settings.stream_k_grid) scope["stream_k_grid"] = Number::Integer(*settings.stream_k_grid);
  if (settings.compute_units) scope["compute_units"] = Number::Integer(*settings.compute_units);
  return scope;
}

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
  absl::StatusOr<spec::File> parsed = spec::Parse(text, name, files);
  if (!parsed.ok()) return parsed.status();
  LaunchFile file(name, *std::move(parsed));
  file.overrides_ = ConstantsOf(settings);
  if (!file.TakesShape()) file.spec_.shapes.clear();
  for (v1::Shape& shape : file.spec_.shapes) {
    absl::StatusOr<v1::Shape> complete = file.Complete(shape);
    if (!complete.ok()) return complete.status();
    shape = *std::move(complete);
  }
  if (file.TakesShape() && file.spec_.shapes.empty()) {
    if (const absl::StatusOr<v1::Shape> defaults = file.Complete({}); defaults.ok())
      file.spec_.shapes = {*defaults};
  }
  return file;
}

bool LaunchFile::HasConstant(const std::string& name) const {
  return std::ranges::count(spec_.constants, name, &spec::Constant::name) > 0;
}

std::string LaunchFile::ShapeForm() const {
  if (std::ranges::all_of(spec_.sizes, IsGemmSize)) return "MxNxK";
  return absl::StrJoin(spec_.sizes, ",",
                       [](std::string* text, const spec::Size& size) { *text += size.name + "=N"; });
}

absl::StatusOr<Scope> LaunchFile::SizesOf(const v1::Shape& shape) const {
  const auto refuse = [&](const std::string& why) {
    return absl::InvalidArgumentError(
        absl::StrFormat("%s %s; its shapes are written %s", name_, why, ShapeForm()));
  };
  const auto is_dimension = [](const spec::Size& size) { return IsGemmSize(size) && !IsBatch(size); };
  const bool takes_gemm =
      std::ranges::all_of(spec_.sizes, IsGemmSize) || std::ranges::any_of(spec_.sizes, is_dimension);
  if (shape.m() != 0 && !takes_gemm) return refuse("has no size M, N or K");
  Scope sizes;
  for (const v1::Shape::Size& given : shape.sizes()) {
    const spec::Size* size = FindSize(spec_.sizes, given.name());
    if (size == nullptr) return refuse("has no size " + given.name());
    if (!sizes.emplace(size->name, Number::Integer(given.value())).second)
      return refuse("takes one value for " + size->name);
  }
  for (const spec::Size& size : spec_.sizes) {
    if (sizes.contains(size.name)) continue;
    const std::optional<uint32_t> value = UnnamedSize(shape, size);
    if (!value) return refuse("needs the size " + size.name);
    sizes[size.name] = Number::Integer(*value);
  }
  return sizes;
}

absl::StatusOr<v1::Shape> LaunchFile::Complete(const v1::Shape& shape) const {
  if (!TakesShape())
    return absl::InvalidArgumentError(name_ +
                                      " takes no shape: it has no sizes, and does not use M, N, K or batch");
  const absl::StatusOr<Scope> sizes = SizesOf(shape);
  if (!sizes.ok()) return sizes.status();
  v1::Shape complete;
  if (shape.m() != 0 && std::ranges::all_of(spec_.sizes, IsGemmSize)) {
    complete = shape;
    complete.set_batch(std::max(shape.batch(), 1U));
    return complete;
  }
  for (const spec::Size& declared : spec_.sizes) {
    v1::Shape::Size& size = *complete.add_sizes();
    size.set_name(declared.name);
    size.set_value(static_cast<uint32_t>(sizes->at(declared.name).value));
  }
  if (shape.batch() > 1 && std::ranges::none_of(spec_.sizes, IsBatch))
    return absl::InvalidArgumentError(name_ + " takes no batch");
  return complete;
}

bool LaunchFile::Matches(const object::Kernel& kernel) const {
  const auto matches = [&](const spec::Launch& launch) {
    return MatchAny(launch.kernels, kernel.name).has_value();
  };
  const auto is_excepted = [&](const object::Argument& argument) {
    return MatchAny(spec_.excepted_arguments, argument.name).has_value();
  };
  return std::ranges::any_of(spec_.launches, matches) && !MatchAny(spec_.exceptions, kernel.name) &&
         std::ranges::none_of(kernel.arguments, is_excepted);
}

bool LaunchFile::Launches(KernelRef code) const {
  return Matches(*code.kernel) && MatchAny(spec_.targets, ProcessorOf(code));
}

bool LaunchFile::NeedsOthersFor(const object::Kernel& kernel) const {
  const auto is_other = [&](const spec::Patterns& patterns) { return !MatchAny(patterns, kernel.name); };
  return Matches(kernel) &&
         (is_other(spec_.kernels) || std::ranges::any_of(spec_.launches, is_other, &spec::Launch::kernels));
}

absl::StatusOr<Plan> LaunchFile::MakePlan(KernelRef subject, const v1::Shape& shape) const try {
  const absl::StatusOr<Scope> sizes = SizesOf(shape);
  if (!sizes.ok()) return sizes.status();
  if (shape.batch() > 1 && std::ranges::none_of(spec_.sizes, IsBatch))
    return Skipped("the launch file takes no batch");

  const KernelRef named = Resolve(spec_.kernels, subject, spec_.launches.front().line);
  Evaluator evaluator{MatchAny(spec_.kernels, named.kernel->name).value_or(Scope()),
                      TakesShape() ? " at " + ShapeName(shape) : ""};
  evaluator.scope.insert(sizes->begin(), sizes->end());
  for (const spec::Constant& constant : spec_.constants) {
    const auto replaced = overrides_.find(constant.name);
    const Number value =
        replaced != overrides_.end() ? replaced->second : ValueOf(constant, named, evaluator);
    evaluator.scope[constant.name] = value;
  }
  for (const spec::Value& requirement : spec_.requirements) {
    if (evaluator.Evaluate(requirement).value == 0) return Skipped("needs " + requirement.expression.text());
  }

  Plan plan{.tolerance = spec_.tolerance};
  AddBuffers(spec_, evaluator, plan);
  AddReference(spec_, evaluator, plan);
  for (const spec::Launch& launch : spec_.launches)
    AddLaunch(launch, Resolve(launch.kernels, subject, launch.line), evaluator, plan);
  return plan;
} catch (const spec::Error& error) {
  return error.ToStatus(name_);
}

}  // namespace wavegate::launch
