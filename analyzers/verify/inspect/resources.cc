// The sizes and granules are those by which LLVM computes occupancy, in AMDGPUBaseInfo.cpp.
#include "analyzers/verify/inspect/resources.h"

#include <algorithm>

namespace wavegate::inspect {
namespace {

// VCC, FLAT_SCRATCH and XNACK_MASK come out of a gfx9 wave's SGPRs.
constexpr uint32_t kReservedSgprs = 6;
// Where the metadata gives no size.
constexpr uint32_t kUsualWorkgroupSize = 256;

struct Simd {
  uint32_t waves;
  uint32_t vgprs;
  uint32_t vgpr_granule;
};

uint32_t Chunks(uint32_t amount, uint32_t chunk) { return (uint64_t{amount} + chunk - 1) / chunk; }

std::optional<Simd> SimdOf(const isa::Target& target, int wave_size) {
  const isa::Capabilities& has = target.has();
  if (has.waves_per_simd == 0) return std::nullopt;
  const bool is_large = (target.processor->traits & isa::Processor::kLargeVgprFile) != 0;
  const uint32_t granule = has.wave32 ? (is_large ? 768 : 512) / wave_size : has.vgpr_granule_wave64;
  return Simd{has.waves_per_simd, granule * 64, granule};
}

uint32_t NamedVgprs(const isa::Target& target, const v1::Resources& resources) {
  if (target.has().agprs == isa::Agprs::kSeparate) return std::max(resources.vgprs(), resources.agprs());
  return Chunks(resources.vgprs(), 4) * 4 + resources.agprs();
}

uint32_t WavesBySgprs(uint32_t sgprs) { return sgprs <= 80 ? 10 : sgprs <= 88 ? 9 : sgprs <= 100 ? 8 : 7; }

double WavesByLds(const Subject& subject, const v1::Resources& resources) {
  const isa::Target& target = subject.program.target;
  // An RDNA compute unit has two SIMDs. In WGP mode two of them pool their LDS.
  const uint32_t units = subject.kernel.descriptor.wgp_mode ? 2 : 1;
  const uint32_t simds = target.has().workgroup_processors ? 2 * units : 4;
  const uint32_t granule = target.has().lds_granule;
  const uint32_t workgroups =
      target.processor->lds_bytes * units / granule / Chunks(resources.lds_bytes(), granule);
  const uint32_t size = resources.workgroup_size() == 0 ? kUsualWorkgroupSize : resources.workgroup_size();
  return 1.0 * workgroups * Chunks(size, resources.wave_size()) / simds;
}

}  // namespace

v1::Resources MeasureResources(const Subject& subject) {
  const int sgprs_end = subject.program.target.has().sgprs;
  int sgprs = 0;
  int agprs = 0;
  int vgprs = 0;
  for (const isa::Instruction* instruction : subject.program.instructions) {
    for (const isa::RegisterAccess& access : instruction->accesses) {
      if (access.reg.first >= isa::kVgpr0) {
        vgprs = std::max(vgprs, access.reg.end() - isa::kVgpr0);
      } else if (access.reg.first >= isa::kAgpr0) {
        agprs = std::max(agprs, access.reg.end() - isa::kAgpr0);
      } else if (access.reg.first < sgprs_end) {
        sgprs = std::max(sgprs, access.reg.end());
      }
    }
  }
  const object::Kernel& kernel = subject.kernel;
  v1::Resources resources;
  resources.set_vgprs(vgprs);
  resources.set_agprs(agprs);
  resources.set_sgprs(sgprs);
  resources.set_wave_size(subject.program.wave_size);
  resources.set_has_descriptor(kernel.has_descriptor);
  resources.set_allocated_vgprs(kernel.descriptor.vector_registers);
  resources.set_lds_bytes(kernel.descriptor.lds_bytes);
  resources.set_scratch_bytes(kernel.descriptor.scratch_bytes);
  resources.set_workgroup_size(kernel.max_workgroup_size);
  return resources;
}

std::optional<v1::Occupancy> FindOccupancy(const Subject& subject, const v1::Resources& resources) {
  const isa::Target& target = subject.program.target;
  const std::optional<Simd> simd = SimdOf(target, subject.program.wave_size);
  if (!simd) return std::nullopt;
  v1::Occupancy occupancy;
  occupancy.set_waves_per_simd(simd->waves);
  const auto add_bound = [&](const char* resource, double waves) {
    v1::Occupancy::Bound& bound = *occupancy.add_bounds();
    bound.set_resource(resource);
    bound.set_waves_per_simd(std::min<double>(waves, simd->waves));
    occupancy.set_waves_per_simd(std::min(occupancy.waves_per_simd(), waves));
  };
  const auto waves_for = [&](uint32_t vgprs) {
    return simd->vgprs / simd->vgpr_granule / std::max(1U, Chunks(vgprs, simd->vgpr_granule));
  };
  const double waves_by_lds = resources.lds_bytes() > 0 ? WavesByLds(subject, resources) : simd->waves;
  add_bound("hardware", simd->waves);
  add_bound("VGPRs", waves_for(resources.has_descriptor() ? resources.allocated_vgprs()
                                                          : NamedVgprs(target, resources)));
  if (target.has().shared_sgpr_file) add_bound("SGPRs", WavesBySgprs(resources.sgprs() + kReservedSgprs));
  if (resources.lds_bytes() > 0) add_bound("LDS", waves_by_lds);
  for (const v1::Occupancy::Bound& bound : occupancy.bounds()) {
    if (bound.waves_per_simd() != occupancy.waves_per_simd()) continue;
    // Compilers round the allocation up to what the LDS leaves room for anyway.
    if (bound.resource() == "VGPRs" && waves_by_lds == bound.waves_per_simd() &&
        waves_for(NamedVgprs(target, resources)) > waves_by_lds)
      continue;
    occupancy.add_limited_by(bound.resource());
    if (bound.waves_per_simd() == simd->waves) break;
  }
  return occupancy;
}

}  // namespace wavegate::inspect
