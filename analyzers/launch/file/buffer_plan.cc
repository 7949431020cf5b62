#include <algorithm>
#include <cmath>
#include <limits>

#include "absl/strings/str_format.h"
#include "analyzers/launch/file/evaluator.h"

namespace wavegate::launch {
namespace {

using spec::Error;

constexpr double kWidestRange = 1 << 20;
constexpr uint64_t kMostPointers = 1 << 20;
// Random elements reach this far when nothing narrows them.
constexpr double kDefaultReach = 100;
constexpr int kDefaultExponent = 2;

void CheckElements(const Buffer& buffer, uint64_t count, const std::string& what, int line,
                   const Evaluator& evaluator) {
  if (count == buffer.Elements()) return;
  throw Error(line, absl::StrFormat("%s has %d elements%s, but %s has %d", buffer.name, buffer.Elements(),
                                    evaluator.at_shape, what, count));
}

Buffer MakePointers(const std::string& name, const spec::Pointers& pointers, const Evaluator& evaluator) {
  if (pointers.count && pointers.stride) {
    const uint64_t count = evaluator.Count(*pointers.count, kMostPointers);
    const uint64_t stride = evaluator.Count(*pointers.stride, std::numeric_limits<uint32_t>::max());
    return PointerArray(name, pointers.buffers.front(), count, stride);
  }
  Table table;
  for (size_t i = 0; i < pointers.buffers.size(); ++i)
    table.fields.emplace_back(Field::Pointer(pointers.buffers[i])).offset = i * sizeof(uint64_t);
  return {.name = name, .type = Type::kU64, .extents = {pointers.buffers.size()}, .fill = std::move(table)};
}

Array MakeArray(const NpyFile& file, const Buffer& buffer, int line, const Evaluator& evaluator) {
  CheckElements(buffer, SaturatingProduct(file.extents), "its file", line, evaluator);
  // NumPy has no bf16 or fp8, so people save those as unsigned integers or as raw bytes.
  const TypeInfo& stored = Info(file.array.type);
  const bool bits = stored.lowest == 0 && stored.bytes == Info(buffer.type).bytes;
  if (file.opaque && !bits) {
    throw Error(line, absl::StrFormat("the file's elements take %d bytes, so they are not %s", stored.bytes,
                                      Info(buffer.type).name));
  }
  return {bits ? buffer.type : stored.type, file.array.bytes};
}

Random MakeRange(const spec::Buffer& given, const TypeInfo& type, const Evaluator& evaluator) {
  const double unit = given.times ? evaluator.Evaluate(*given.times).value : 1;
  if (given.times && !(unit > 0 && std::isfinite(unit)))
    throw Error(given.times->line, "times must be above 0");
  const bool exponents = type.type == kE8m0;
  const double lowest =
      std::max(-kWidestRange, exponents ? std::log2(type.lowest) : std::ceil(type.lowest / unit));
  const double highest =
      std::min(kWidestRange, exponents ? std::log2(type.highest) : std::floor(type.highest / unit));
  const double low = evaluator.WholeWithin(given.range[0], lowest, kWidestRange);
  const double high = evaluator.WholeWithin(given.range[1], low, highest);
  return {.low = static_cast<int>(low), .high = static_cast<int>(high), .unit = unit};
}

Fill MakeFill(const spec::Buffer& given, const Buffer& buffer, const Evaluator& evaluator) {
  if (given.value) return Formula{given.value->expression, evaluator.scope, given.axes};
  if (given.file) return MakeArray(*given.file, buffer, given.line, evaluator);
  if (!given.range.empty()) return MakeRange(given, Info(buffer.type), evaluator);
  // Inputs, outputs and scratch buffers have the kinds as their defaults, in the same order.
  const auto kind = evaluator.Choose(given.fill, static_cast<spec::Buffer::FillKind>(buffer.role));
  if (kind == spec::Buffer::kRandom) return DefaultRange(buffer.type, kDefaultReach);
  return kind == spec::Buffer::kZero ? Fill(Zero{}) : Fill(Poison{});
}

Buffer MakeBuffer(const spec::Buffer& given, const Evaluator& evaluator) {
  if (given.pointers) return MakePointers(given.name, *given.pointers, evaluator);
  Buffer buffer{.name = given.name,
                .type = evaluator.Choose(given.type),
                .extents = evaluator.Counts(given.shape),
                .role = evaluator.Choose(given.role, Role::kInput),
                .variable = given.variable};
  if (const auto& file = given.file ? given.file : given.expect_file; file && given.shape.empty()) {
    buffer.extents = file->extents;
  }
  buffer.fill = MakeFill(given, buffer, evaluator);
  if (given.expect) buffer.expected = Formula{given.expect->expression, evaluator.scope, given.axes};
  if (given.expect_file) buffer.expected = MakeArray(*given.expect_file, buffer, given.line, evaluator);
  if (!given.order.empty()) {
    buffer.layout = {given.view.empty() ? buffer.extents : evaluator.Counts(given.view), given.order};
    CheckElements(buffer, SaturatingProduct(buffer.layout.view), "its view", given.line, evaluator);
  }
  return buffer;
}

}  // namespace

Random DefaultRange(Type type, double reach) {
  if (type == kE8m0) return {.low = -kDefaultExponent, .high = kDefaultExponent};
  const TypeInfo& info = Info(type);
  const auto high = static_cast<int>(std::min(reach, info.ExactLimit() / 2));
  return {.low = info.lowest < 0 ? -high : 1, .high = high};
}

void AddBuffers(const spec::File& file, const Evaluator& evaluator, Plan& plan) {
  for (const spec::Buffer& given : file.buffers) plan.buffers.push_back(MakeBuffer(given, evaluator));
  for (const spec::Buffer& given : file.buffers) {
    if (!given.expect) continue;
    for (const std::string& name : given.expect->expression.names()) {
      if (name == "index" || evaluator.scope.contains(name) || std::ranges::count(given.axes, name) > 0)
        continue;
      CheckElements(plan.Find(given.name), plan.Find(name).Elements(), name, given.expect->line, evaluator);
    }
  }
}

}  // namespace wavegate::launch
