// The files that only the engine opens.
#include "analyzers/input/object/identify.h"
#include "analyzers/input/object/input.h"
#include "analyzers/launch/tensile/library_file.h"
#include "analyzers/launch/tensile/planner.h"
#include "analyzers/launch/tensile/trials.h"
#include "analyzers/verify/verifier.h"
#include "targets.h"

namespace wavegate::fuzz {
namespace {

constexpr uint64_t kUnpackedBytes = 1 << 20;

// ELF files, bundles and .kpack archives, with their descriptors, metadata and line tables.
void Containers(std::string_view bytes) {
  const absl::StatusOr<object::Format> format = object::Identify(bytes);
  if (!format.ok() || *format == object::Format::kAssembly || *format == object::Format::kListing) return;
  object::OpenOptions options;
  options.unpacked_bytes.most = kUnpackedBytes;
  absl::StatusOr<object::Input> input = object::Input::Open({"input", bytes}, {}, options);
  if (!input.ok()) return;
  for (size_t i = 0; i < input->code_objects().size(); ++i) {
    if (!input->Load(i).ok()) continue;
    const object::CodeObject& code = input->code_objects()[i];
    for (const object::Kernel& kernel : code.kernels) {
      [[maybe_unused]] const std::vector<uint8_t> copy(code.Code(kernel).begin(), code.Code(kernel).end());
      if (code.source_map) code.source_map->Find(kernel.address);
    }
  }
}

// A listing is the one way for any text to reach the instruction parser, and the static pass behind it.
void Listings(std::string_view bytes) {
  if (object::Identify(bytes).value_or(object::Format::kAssembly) != object::Format::kListing) return;
  constexpr std::array kTargets = {"gfx90a", "gfx950", "gfx1100", "gfx1201", "gfx1250", "gfx936"};
  v1::CheckOptions options;
  options.set_arch(kTargets[bytes.size() % kTargets.size()]);
  options.mutable_inspect();
  const auto verifier = verify::Verifier::Open({"input", bytes}, {}, options);
  if (!verifier.ok()) return;
  for (size_t i = 0; i < (*verifier)->kernel_count(); ++i)
    (*verifier)->Verify(i, 1, [](const v1::KernelReport&) {});
}

// A Tensile .dat file, and the launches that its solutions ask for.
void Libraries(std::string_view bytes) {
  const absl::StatusOr<std::vector<tensile::Solution>> solutions = tensile::ReadSolutions(bytes);
  if (!solutions.ok()) return;
  const object::CodeObject code{.target = *isa::ParseTarget("gfx90a")};
  const object::Kernel kernel{.has_descriptor = true, .max_workgroup_size = 256};
  const launch::KernelRef subject{&code, &kernel};
  for (const tensile::Solution& solution : *solutions) {
    if (!solution.unsupported.empty()) continue;
    for (const tensile::Trial& trial : tensile::DeriveTrials(solution, subject, {})) {
      tensile::MakePlan(solution, subject, trial, [&](const std::string&) { return subject; }).IgnoreError();
    }
  }
}

const Registration kContainers("containers", Containers);
// The same parser, with seeds and a corpus of its own.
const Registration kKpacks("kpacks", Containers);
const Registration kListings("listings", Listings);
const Registration kLibraries("libraries", Libraries);

}  // namespace
}  // namespace wavegate::fuzz
