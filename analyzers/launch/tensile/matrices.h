// Adds a GEMM's matrices to a plan, and passes them to its kernels.
#pragma once

#include <string>
#include <vector>

#include "analyzers/launch/tensile/arguments.h"
#include "analyzers/launch/tensile/run.h"

namespace wavegate::tensile {

class Matrices {
 public:
  Matrices(const Run& run, launch::Plan& plan, Arguments& arguments)
      : run_(run), plan_(plan), arguments_(arguments) {}

  // An input is random, and any other buffer holds poison.
  launch::Buffer& Add(const std::string& name, Type type, std::vector<uint64_t> extents, launch::Role role);
  // Column-major and packed, with one for each problem of the batch.
  launch::View AddMatrix(const std::string& name, Type type, uint64_t rows, uint64_t columns,
                         launch::Role role);
  // Passes a matrix under each name that some version of Tensile has for its parts.
  void Pass(const std::string& name, const launch::View& stored);

 private:
  const Run& run_;
  launch::Plan& plan_;
  Arguments& arguments_;
};

}  // namespace wavegate::tensile
