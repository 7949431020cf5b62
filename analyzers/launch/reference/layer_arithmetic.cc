#include "analyzers/launch/reference/layer_arithmetic.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "absl/strings/str_format.h"
#include "analyzers/launch/reference/operands.h"

namespace wavegate::launch {
namespace {

constexpr uint64_t kMostElements = uint64_t{1} << 26;
constexpr double kMostMultiplyAdds = 0x1p36;
// An error spread evenly within its bound deviates by 0.58 of it, so this is six standard deviations.
constexpr double kWalkBounds = 3.5;
// No kernel's exponential or reciprocal is better than this, whatever the type.
constexpr double kLeastRelativeError = 0x1p-16;

}  // namespace

Matrix::Matrix(uint64_t row_count, uint64_t column_count) : rows(row_count), columns(column_count) {
  if (std::max({rows, columns, SaturatingProduct(std::array{rows, columns})}) > kMostElements) {
    throw Refusal(absl::ResourceExhaustedError(
        absl::StrFormat("the reference needs a matrix of %d by %d, and takes %d elements at most", rows,
                        columns, kMostElements)));
  }
  elements.resize(rows * columns);
}

void Matrix::SetColumn(uint64_t column, std::span<const double> values) {
  for (uint64_t row = 0; row < rows; ++row) elements[(row * columns) + column] = values[row];
}

Matrix Matrix::Squared() const {
  Matrix squared = *this;
  for (double& element : squared.elements) element *= element;
  return squared;
}

std::vector<double> Product(std::span<const double> row, const Matrix& matrix) {
  std::vector<double> sums(matrix.columns);
  size_t k = 0;
  // Four rows at a time save most loads and stores of the sums.
  for (; k + 4 <= row.size(); k += 4) {
    const std::array factors{row[k], row[k + 1], row[k + 2], row[k + 3]};
    const std::array rows{matrix.Row(k), matrix.Row(k + 1), matrix.Row(k + 2), matrix.Row(k + 3)};
    for (size_t j = 0; j < sums.size(); ++j) {
      sums[j] += ((factors[0] * rows[0][j]) + (factors[1] * rows[1][j])) +
                 ((factors[2] * rows[2][j]) + (factors[3] * rows[3][j]));
    }
  }
  for (; k < row.size(); ++k) {
    for (size_t j = 0; j < sums.size(); ++j) sums[j] += row[k] * matrix.Row(k)[j];
  }
  return sums;
}

void CheckWork(double multiply_adds) {
  if (multiply_adds <= kMostMultiplyAdds) return;
  throw Refusal(absl::ResourceExhaustedError(absl::StrFormat(
      "the reference needs %.3g multiply-adds, and takes %.3g at most", multiply_adds, kMostMultiplyAdds)));
}

double RelativeError(Type type) {
  const TypeInfo& info = Info(type);
  if (info.IsInteger()) return 0;
  // Kernels often truncate to 16 bits, but the conversions to 8 bits or fewer round to nearest.
  return std::max(kLeastRelativeError, std::ldexp(info.Bits() > 8 ? 1 : 0.5, -info.mantissa_bits));
}

Rounding::Rounding(Type type, Scaling scaling) : relative_(RelativeError(type)) {
  const TypeInfo& info = Info(type);
  // A conversion to an integer may truncate.
  least_ = info.IsInteger() ? 1 : std::ldexp(0.5, info.least_exponent - info.mantissa_bits);
  if (info.IsInteger() || scaling == Scaling::kToHighest) least_ /= info.highest;
}

double Rounding::Error(double value, double largest) const {
  return std::max(relative_ * std::abs(value), least_ * largest);
}

double RandomWalk(double sum_of_squares) { return kWalkBounds * std::sqrt(sum_of_squares); }

}  // namespace wavegate::launch
