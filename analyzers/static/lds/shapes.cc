#include "analyzers/static/lds/shapes.h"

#include <algorithm>

namespace wavegate::lds {
namespace {

using Block = std::array<uint32_t, 3>;

std::vector<Block> OtherShapes(uint32_t items, int dimensions) {
  std::vector<Block> shapes;
  for (uint32_t rows = 2; items % rows == 0; rows *= 2) shapes.push_back({items / rows, rows, 1});
  if (dimensions == 3 && items % 16 == 0) shapes.push_back({items / 16, 4, 4});
  return shapes;
}

bool IsSamePair(const finding::Finding& a, const finding::Finding& b) {
  return a.kind == b.kind && a.producer == b.producer && a.consumer == b.consumer;
}

}  // namespace

std::optional<Result> CheckAtMaximum(Workgroup workgroup, absl::FunctionRef<Result(const Workgroup&)> check) {
  workgroup.is_maximum = true;
  workgroup.is_shape_known = false;
  Result as_row = check(workgroup);
  if (as_row.objection == Result::kNone) return as_row;
  if (as_row.objection == Result::kTooLarge) return std::nullopt;

  // Code that numbers its work-items from x, y and z gives one result for every shape. A tile does not.
  workgroup.is_shape_known = true;
  as_row = check(workgroup);
  const auto agrees = [&](const Result& result) {
    return result.objection == Result::kNone && result.unchecked.empty() &&
           std::ranges::is_permutation(result.findings, as_row.findings, IsSamePair);
  };
  if (!agrees(as_row)) return std::nullopt;
  for (const Block shape : OtherShapes(workgroup.items(), workgroup.descriptor.workitem_id_dimensions)) {
    workgroup.block = shape;
    if (!agrees(check(workgroup))) return std::nullopt;
  }
  return as_row;
}

}  // namespace wavegate::lds
