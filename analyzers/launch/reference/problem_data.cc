#include "analyzers/launch/reference/problem_data.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "analyzers/launch/reference/gemm_reference.h"
#include "analyzers/launch/reference/layer_reference.h"
#include "analyzers/launch/reference/operands.h"

namespace wavegate::launch {
namespace {

constexpr size_t kCacheBytes = size_t{128} << 20;
constexpr size_t kCacheEntries = 256;
constexpr size_t kBytesWorthThread = size_t{1} << 20;
constexpr size_t kMostFillThreads = 4;

bool HasContents(const Buffer& buffer) {
  return !std::holds_alternative<Zero>(buffer.fill) && !std::holds_alternative<Poison>(buffer.fill) &&
         !std::holds_alternative<Table>(buffer.fill);
}

std::vector<double> Values(const Array& array) {
  std::vector<double> values(array.bytes.size() / Info(array.type).bytes);
  Decode(array.type, reinterpret_cast<const uint8_t*>(array.bytes.data()), std::span(values));
  return values;
}

std::vector<uint8_t> Encoded(Type type, std::span<const double> values) {
  const uint32_t size = Info(type).bytes;
  std::vector<uint8_t> bytes(values.size() * size);
  for (size_t i = 0; i < values.size(); ++i) {
    const uint64_t bits = Encode(type, values[i]);
    std::memcpy(&bytes[i * size], &bits, size);
  }
  return bytes;
}

absl::StatusOr<std::vector<uint8_t>> MakeContents(const Buffer& buffer, const Plan& plan, uint32_t seed) {
  if (const auto* random = std::get_if<Random>(&buffer.fill)) return RandomElements(buffer, *random, seed);
  if (const auto* array = std::get_if<Array>(&buffer.fill)) {
    if (array->type != buffer.type) return Encoded(buffer.type, Values(*array));
    return std::vector<uint8_t>(array->bytes.begin(), array->bytes.end());
  }
  if (const auto* formula = std::get_if<Formula>(&buffer.fill)) {
    const absl::StatusOr<std::vector<double>> values = FormulaValues(*formula, buffer, plan, {});
    if (!values.ok()) return values.status();
    return Encoded(buffer.type, *values);
  }
  std::vector<uint8_t> bytes(buffer.UnpackedBytes());
  FillWith(Encode(buffer.type, std::get<Constant>(buffer.fill).value), Info(buffer.type).bytes, bytes);
  return bytes;
}

absl::Status AddExpected(const Buffer& buffer, const Plan& plan, const Contents& contents,
                         Expectations& all) {
  if (std::holds_alternative<std::monostate>(buffer.expected)) return absl::OkStatus();
  const auto* formula = std::get_if<Formula>(&buffer.expected);
  const absl::StatusOr<std::vector<double>> values = formula != nullptr
                                                         ? FormulaValues(*formula, buffer, plan, contents)
                                                         : Values(std::get<Array>(buffer.expected));
  if (!values.ok()) return values.status();
  Expected& expected = all.try_emplace(buffer.name, buffer, plan.tolerance).first->second;
  for (size_t i = 0; i < values->size(); ++i) expected.Set(i, (*values)[i], 0);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::shared_ptr<const ProblemData>> ProblemData::Make(const Plan& plan, uint32_t seed,
                                                                     std::launch when) {
  auto data = std::make_shared<ProblemData>();
  std::vector<std::pair<const Buffer&, std::future<absl::StatusOr<std::vector<uint8_t>>>>> fills;
  for (const Buffer& buffer : plan.buffers) {
    if (buffer.role == Role::kOutput) data->bytes_ += buffer.Elements() * Expected::kBytesPerElement;
    if (!HasContents(buffer)) continue;
    const bool has_thread = buffer.Bytes() >= kBytesWorthThread && fills.size() < kMostFillThreads;
    fills.emplace_back(buffer, std::async(has_thread ? when : std::launch::deferred,
                                          [&] { return MakeContents(buffer, plan, seed); }));
  }
  for (auto& [buffer, fill] : fills) {
    absl::StatusOr<std::vector<uint8_t>> bytes = fill.get();
    if (!bytes.ok()) return bytes.status();
    const bool has_layout = buffer.IsRearranged();
    data->bytes_ += bytes->size() * (has_layout ? 2 : 1);
    if (has_layout) data->reordered_[buffer.name] = ToStorageOrder(buffer, *bytes);
    data->contents_[buffer.name] = *std::move(bytes);
  }
  Expectations expected;
  for (const Buffer& buffer : plan.buffers) {
    if (absl::Status status = AddExpected(buffer, plan, data->contents_, expected); !status.ok())
      return status;
  }
  const auto add_layer = [&](const auto& layer) {
    return AddReference(layer, plan, data->contents_, expected);
  };
  if (absl::Status status = std::visit(add_layer, plan.layer); !status.ok()) return status;
  data->expected_ = std::async(plan.gemm ? when : std::launch::deferred,
                               [plan, &contents = data->contents_, expected = std::move(expected)]() mutable {
                                 if (plan.gemm) AddGemmReference(plan, contents, expected);
                                 return std::move(expected);
                               });
  return data;
}

const std::vector<uint8_t>* ProblemData::Stored(std::string_view buffer) const {
  for (const Contents* contents : {&reordered_, &contents_}) {
    if (const auto found = contents->find(buffer); found != contents->end()) return &found->second;
  }
  return nullptr;
}

const Expected* ProblemData::ExpectedOf(std::string_view buffer) const {
  const Expectations& expected = expected_.get();
  const auto found = expected.find(buffer);
  return found == expected.end() ? nullptr : &found->second;
}

absl::StatusOr<std::shared_ptr<const ProblemData>> ProblemCache::Get(const Plan& plan, std::launch when) {
  Key key{.gemm = plan.gemm, .layer = plan.layer, .tolerance = plan.tolerance};
  for (const Buffer& buffer : plan.buffers) {
    if (buffer.role != Role::kOutput && !HasContents(buffer)) continue;
    key.buffers.push_back(buffer);
    key.buffers.back().slices = 1;  // Their sum is the same however many there are.
  }
  if (const auto found = std::ranges::find(entries_, key, &Entry::key); found != entries_.end()) {
    return found->data;
  }

  while (bytes_ > kCacheBytes || entries_.size() >= kCacheEntries) {
    bytes_ -= entries_.front().data->bytes();
    entries_.pop_front();
  }
  absl::StatusOr<std::shared_ptr<const ProblemData>> data = ProblemData::Make(plan, seed_, when);
  if (!data.ok()) return data;
  bytes_ += (*data)->bytes();
  entries_.push_back({std::move(key), *data});
  return data;
}

}  // namespace wavegate::launch
