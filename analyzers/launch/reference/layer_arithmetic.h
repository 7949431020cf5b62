// What the references of layers share: matrix products, and bounds on a kernel's rounding.
//
// A layer has a non-linear step, so its result cannot be exact. The kernel rounds the vector between two
// products to a narrow type. Each rounding is bounded, and their effects add up like a random walk.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "analyzers/launch/plan/element.h"

namespace wavegate::launch {

// By rows.
struct Matrix {
  // Throws Refusal if it is too large.
  Matrix(uint64_t row_count, uint64_t column_count);

  std::span<double> Row(uint64_t row) { return std::span(elements).subspan(row * columns, columns); }
  std::span<const double> Row(uint64_t row) const {
    return std::span(elements).subspan(row * columns, columns);
  }
  void SetColumn(uint64_t column, std::span<const double> values);
  // Each element times itself.
  Matrix Squared() const;

  uint64_t rows;
  uint64_t columns;
  std::vector<double> elements;
};

// The row times the matrix's first `row.size()` rows. Unlike BLAS it gives the same bits on every host.
std::vector<double> Product(std::span<const double> row, const Matrix& matrix);

// Throws Refusal if a reference with so many multiply-adds would take minutes.
void CheckWork(double multiply_adds);

// Bounds the relative error of rounding to the type. 0 for an integer.
double RelativeError(Type type);

// Bounds the error of rounding `value` to the type, if it was scaled so that `largest` fits. A kernel may
// scale to the top of the type, or else to about 1.
enum class Scaling : uint8_t { kToHighest, kToOne };
class Rounding {
 public:
  Rounding(Type type, Scaling scaling);
  double Error(double value, double largest) const;

 private:
  double relative_;
  double least_;  // As a part of the largest.
};

// Bounds a sum of independent errors, from the sum of the squares of their bounds.
double RandomWalk(double sum_of_squares);

}  // namespace wavegate::launch
