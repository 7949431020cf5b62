// Shape lists and suppression files.
#include "common/formats/shape.h"
#include "common/formats/shape_list.h"
#include "common/formats/suppression_file.h"
#include "targets.h"

namespace wavegate::fuzz {
namespace {

void Shapes(std::string_view bytes) {
  const std::string text(bytes);
  formats::ParseShape(text).IgnoreError();
  formats::ParseShapeList("input", text).IgnoreError();
  formats::ParseSuppressions("input", text).IgnoreError();
}

const Registration kShapes("shapes", Shapes);

}  // namespace
}  // namespace wavegate::fuzz
