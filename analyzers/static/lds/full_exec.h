// Where every lane is sure to be active, so that a write to a vector register leaves nothing of its old
// value.
#pragma once

#include <vector>

#include "analyzers/static/lds/layout.h"

namespace wavegate::lds {

// By instruction: whether EXEC is all ones whenever it runs.
std::vector<bool> FindFullExec(const Layout& layout, bool starts_full);

}  // namespace wavegate::lds
