// What the branches along a path have required of the kernel's arguments. Only narrow bounds are kept, such
// as "K is 0": those tell a reader that a hazard needs an unusual launch.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "analyzers/static/paths/argument_registers.h"
#include "analyzers/static/paths/scalar_facts.h"

namespace wavegate::paths {

class ArgumentFacts {
 public:
  void Learn(std::span<const HeldArgument> held, const ScalarFacts& scalars);
  // Keeps what also holds in `other`, and returns whether anything changed.
  bool Join(const ArgumentFacts& other);
  // Such as "K = 0 and splits <= 2". Empty if nothing is required.
  std::string Describe(const KernelArguments& arguments) const;

 private:
  struct Bound {
    uint32_t offset, least, most;
    bool may_be_replaced;
    bool operator==(const Bound&) const = default;
  };

  std::vector<Bound> bounds_;
};

}  // namespace wavegate::paths
