// Chooses the replays of a Tensile solution. The user's `settings` hold in all of them.
#pragma once

#include <vector>

#include "analyzers/launch/tensile/planner.h"

namespace wavegate::tensile {

// One, unless the kernel takes any grid: then enough to run both its main loop and each way of handing work
// over.
std::vector<Trial> TrialsAt(const Solution& solution, launch::KernelRef code, const launch::Shape& shape,
                            const launch::Settings& settings);

// A few small problems that between them take each of the kernel's main paths.
std::vector<Trial> DeriveTrials(const Solution& solution, launch::KernelRef code,
                                const launch::Settings& settings);

// Problems for the paths that those may miss. Each series varies one thing, so once a trial reaches nothing
// new, the rest of its series are not worth running.
std::vector<std::vector<Trial>> DeriveFurtherTrials(const Solution& solution, launch::KernelRef code,
                                                    const launch::Settings& settings);

}  // namespace wavegate::tensile
