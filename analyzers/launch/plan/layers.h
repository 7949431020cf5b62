// The layers of a model that have a reference, apart from the GEMM.
//
// Each operand is an expression over the layer's coordinates, such as "K[pages[key / 16], key % 16,
// channel]". Strides, paging, shared buffers and the scales of quantised types therefore need no support of
// their own.
#pragma once

#include <cstdint>
#include <optional>
#include <variant>

#include "analyzers/launch/plan/activation.h"
#include "analyzers/launch/plan/element.h"
#include "analyzers/launch/plan/expression.h"

namespace wavegate::launch {

// The names of the coordinates.
namespace coordinate {
inline constexpr const char* kSequence = "sequence";
inline constexpr const char* kHead = "head";
inline constexpr const char* kQuery = "query";
inline constexpr const char* kKey = "key";
inline constexpr const char* kChannel = "channel";
inline constexpr const char* kToken = "token";
inline constexpr const char* kChoice = "choice";
inline constexpr const char* kExpert = "expert";
inline constexpr const char* kRow = "row";
inline constexpr const char* kColumn = "column";
}  // namespace coordinate

// o = softmax(scale * q k) v, for each sequence and head.
struct Attention {
  Scope constants;
  uint64_t sequences = 1;
  uint64_t heads = 1;
  // Divides `heads`. Neighbouring heads share one of these.
  uint64_t kv_heads = 1;
  uint64_t channels = 0;
  uint64_t value_channels = 0;
  // Their counts, by sequence.
  Expression queries;
  Expression keys;
  // By sequence, head, query or key, and channel.
  Expression q;
  Expression k;
  Expression v;
  // Elements of outputs. `lse` has no channel, and is the natural logarithm of the softmax's denominator.
  Expression o;
  std::optional<Expression> lse;
  double scale = 1;
  // The last query sees every key, and each earlier one sees one fewer.
  bool causal = false;
  // What the kernel rounds the softmax's terms to.
  Type probabilities = Type::kF32;

  bool operator==(const Attention&) const = default;
};

// A mixture of experts: out = the sum over a token's choices of weight * down (activation(gate x) * up x).
struct Experts {
  Scope constants;
  uint64_t tokens = 0;
  uint64_t choices = 1;
  // The lengths of a token's vector, and of the vector within an expert.
  uint64_t model = 0;
  uint64_t hidden = 0;
  // By token and choice.
  Expression expert;
  Expression weight;
  // By token, choice, expert and column.
  Expression x;
  // By expert, row and column. `down` is model by hidden, and the others are hidden by model.
  Expression gate;
  std::optional<Expression> up;
  Expression down;
  // By expert and column. Multiplies the hidden vector.
  std::optional<Expression> hidden_scale;
  // An element of an output, by token and column.
  Expression out;
  Activation activation = Activation::kNone;
  // What the kernel rounds the hidden vector to.
  Type intermediate = Type::kF32;
  // How many terms it adds into an element of `out`, rounding each time.
  uint64_t partial_sums = 1;

  bool operator==(const Experts&) const = default;
};

using Layer = std::variant<std::monostate, Attention, Experts>;

}  // namespace wavegate::launch
