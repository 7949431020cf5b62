// The functions that an epilogue or an expert applies to each element.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace wavegate::launch {

enum class Activation : uint8_t { kNone, kRelu, kGelu, kSilu, kClamp, kGeluGradient };
std::string_view ActivationName(Activation activation);
std::optional<Activation> FindActivation(std::string_view name);
// The bounds of Activation::kClamp.
inline constexpr double kClampLow = -20;
inline constexpr double kClampHigh = 50;

// GELU has its tanh form. Only kGeluGradient uses `gradient_at`.
double Activate(Activation activation, double x, double gradient_at = 0);

}  // namespace wavegate::launch
