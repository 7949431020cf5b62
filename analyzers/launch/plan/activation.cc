#include "analyzers/launch/plan/activation.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace wavegate::launch {
namespace {

constexpr auto kActivationNames =
    std::to_array<std::string_view>({"none", "relu", "gelu", "silu", "clamp", "dgelu"});

double Sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

// The tanh form of GELU is x * Sigmoid(kGeluScale * (x + kGeluCubic * x^3)).
constexpr double kGeluScale = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
constexpr double kGeluCubic = 0.044715;
double GeluGate(double x) { return Sigmoid(kGeluScale * x * (1 + (kGeluCubic * x * x))); }

}  // namespace

std::string_view ActivationName(Activation activation) {
  return kActivationNames[static_cast<size_t>(activation)];
}

std::optional<Activation> FindActivation(std::string_view name) {
  const auto* found = std::ranges::find(kActivationNames, name);
  if (found == kActivationNames.end()) return std::nullopt;
  return static_cast<Activation>(found - kActivationNames.begin());
}

double Activate(Activation activation, double x, double gradient_at) {
  switch (activation) {
    case Activation::kNone:
      return x;
    case Activation::kRelu:
      return std::max(x, 0.0);
    case Activation::kGelu:
      return x * GeluGate(x);
    case Activation::kSilu:
      return x * Sigmoid(x);
    case Activation::kClamp:
      return std::clamp(x, kClampLow, kClampHigh);
    case Activation::kGeluGradient:
      const double gate = GeluGate(gradient_at);
      const double slope = kGeluScale * (1 + (3 * kGeluCubic * gradient_at * gradient_at));
      return x * gate * (1 + (gradient_at * (1 - gate) * slope));
  }
  return x;
}

}  // namespace wavegate::launch
