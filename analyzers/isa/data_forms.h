// What the name of a load, a store or an atomic says of its data. Internal to isa/.
#pragma once

#include "analyzers/isa/mnemonic.h"
#include "analyzers/isa/operation.h"

namespace wavegate::isa {

DataForm DataFormOf(Mnemonic name);

}  // namespace wavegate::isa
