#include <algorithm>
#include <cmath>
#include <numeric>

#include "analyzers/launch/reference/layer_arithmetic.h"
#include "analyzers/launch/reference/layer_reference.h"
#include "analyzers/launch/reference/operands.h"

namespace wavegate::launch {
namespace {

using namespace coordinate;  // NOLINT(google-build-using-namespace)

// Evaluating an operand for one row costs about as much as this many multiply-adds.
constexpr double kWorkOfRow = 4096;

class Reference {
 public:
  Reference(const Attention& layer, const Plan& plan, const Contents& contents, Expectations& expected)
      : layer_(layer), operands_(plan, contents, layer.constants), expected_(expected) {}

  void Run() {
    CheckSize();
    for (uint64_t sequence = 0; sequence < layer_.sequences; ++sequence) {
      operands_.Set(kSequence, sequence);
      for (uint64_t kv_head = 0; kv_head < layer_.kv_heads; ++kv_head) RunGroup(kv_head);
    }
  }

 private:
  // The keys and values that a group of heads shares.
  struct Cache {
    Matrix keys;  // A column for each.
    Matrix values;
    Matrix squared_values;
  };

  void CheckSize() {
    double work = static_cast<double>(layer_.sequences) * kWorkOfRow;
    for (uint64_t sequence = 0; CheckWork(work), sequence < layer_.sequences; ++sequence) {
      operands_.Set(kSequence, sequence);
      const auto queries = static_cast<double>(operands_.Count(layer_.queries) + 1);
      const auto keys = static_cast<double>(operands_.Count(layer_.keys) + 1);
      const auto channels = static_cast<double>(layer_.channels + (2 * layer_.value_channels));
      work +=
          static_cast<double>(layer_.heads) * ((queries * keys * channels) + ((queries + keys) * kWorkOfRow));
    }
  }

  std::vector<double> Vector(const Expression& operand, uint64_t channels) {
    operands_.SetRange(kChannel, 0, channels);
    return operands_.Values(operand);
  }

  void RunGroup(uint64_t kv_head) {
    const uint64_t queries = operands_.Count(layer_.queries);
    const uint64_t keys = operands_.Count(layer_.keys);
    Cache cache{{layer_.channels, keys}, {keys, layer_.value_channels}, {1, layer_.value_channels}};
    operands_.Set(kHead, kv_head);
    for (uint64_t key = 0; key < keys; ++key) {
      operands_.Set(kKey, key);
      cache.keys.SetColumn(key, Vector(layer_.k, layer_.channels));
      std::ranges::copy(Vector(layer_.v, layer_.value_channels), cache.values.Row(key).begin());
    }
    cache.squared_values = cache.values.Squared();

    const uint64_t group = layer_.heads / layer_.kv_heads;
    for (uint64_t head = kv_head * group; head < (kv_head + 1) * group; ++head) {
      operands_.Set(kHead, head);
      for (uint64_t query = 0; query < queries; ++query) {
        operands_.Set(kQuery, query);
        const uint64_t hidden = layer_.causal ? queries - 1 - query : 0;
        RunQuery(cache, keys - std::min(keys, hidden));
      }
    }
  }

  // A query that sees no key gives zeroes. Kernels disagree on its logarithm, which is not compared.
  void RunQuery(const Cache& cache, uint64_t visible_keys) {
    std::vector<double> terms = Product(Vector(layer_.q, layer_.channels), cache.keys);
    terms.resize(visible_keys);
    for (double& term : terms) term *= layer_.scale;
    const double highest = terms.empty() ? 0 : std::ranges::max(terms);
    for (double& term : terms) term = std::exp(term - highest);
    const double sum = std::accumulate(terms.begin(), terms.end(), 0.0);

    std::vector<double> errors(terms.size());
    for (size_t key = 0; key < terms.size(); ++key) {
      const double error = rounding_.Error(terms[key], 1) / sum;
      errors[key] = error * error;
      terms[key] /= sum;
    }
    const std::vector<double> result = Product(terms, cache.values);
    std::vector<double> slacks = Product(errors, cache.squared_values);
    // Truncation errs one way only, and so shrinks the whole result.
    for (size_t i = 0; i < result.size(); ++i)
      slacks[i] = RandomWalk(slacks[i]) + (relative_error_ * std::abs(result[i]));
    operands_.SetRange(kChannel, 0, layer_.value_channels);
    operands_.Expect(layer_.o, result, slacks, expected_);

    if (!layer_.lse || terms.empty()) return;
    // The kernel may add up the terms after it has rounded them.
    const double logarithm = highest + std::log(sum);
    const double slack = relative_error_ + RandomWalk(std::accumulate(errors.begin(), errors.end(), 0.0)) +
                         (RelativeError(Type::kF32) * std::abs(logarithm));
    operands_.Expect(*layer_.lse, {&logarithm, 1}, {&slack, 1}, expected_);
  }

  const Attention& layer_;
  Operands operands_;
  Expectations& expected_;
  const Rounding rounding_{layer_.probabilities, Scaling::kToOne};
  const double relative_error_ = RelativeError(layer_.probabilities);
};

}  // namespace

absl::Status AddReference(const Attention& layer, const Plan& plan, const Contents& contents,
                          Expectations& expected) try {
  Reference(layer, plan, contents, expected).Run();
  return absl::OkStatus();
} catch (const Refusal& refusal) {
  return refusal.status;
}

}  // namespace wavegate::launch
