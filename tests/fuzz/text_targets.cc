// Shape lists and suppression files.
#include "formats/shape.h"
#include "formats/shape_list.h"
#include "formats/suppression_file.h"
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
