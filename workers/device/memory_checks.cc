#include "workers/device/memory_checks.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"

namespace wavegate::engine {
namespace {

namespace hip = protocol::hip;
using absl::StrCat;
using finding::Finding;
using finding::Kind;
using races::TouchedRange;

std::string NameOf(Timeline timeline) {
  if (timeline.kind == Timeline::kNullStream) return "the null stream";
  return timeline.kind == Timeline::kBranch ? "a branch of a graph" : StrCat("stream ", timeline.number);
}

std::vector<TouchedRange> RangesOf(const hip::Region& region, const emulator::Buffer& buffer, bool writes) {
  const uint64_t first = region.address - buffer.address;
  if (region.rows == 1 || region.pitch == region.width)
    return {{first, first + region.rows * region.width, writes}};
  std::vector<TouchedRange> ranges;
  for (uint64_t row = 0, begin = first; row < region.rows; ++row, begin += region.pitch)
    ranges.push_back({begin, begin + region.width, writes});
  return ranges;
}

// A copy of bytes that nothing wrote gives them no value.
void NoteCopied(const hip::Region& to, device::Block& target, const hip::Region& from,
                const device::Block* source) {
  for (uint64_t row = 0; row < to.rows && target.written; ++row) {
    const uint64_t begin = to.address - target.buffer->address + row * to.pitch;
    uint64_t done = 0;
    if (source != nullptr && source->written) {
      const uint64_t first = from.address - source->buffer->address + row * from.pitch;
      for (const auto& [gap_begin, gap_end] : source->written->MissingIn({first, first + to.width})) {
        target.NoteWritten({begin + done, begin + gap_begin - first});
        done = gap_end - first;
      }
    }
    target.NoteWritten({begin + done, begin + to.width});
  }
}

}  // namespace

void MemoryChecks::Allocate(const hip::Allocate& request, const std::string& call) {
  if (request.bytes.size == 0) throw hip::Failed{hip::kInvalidValue};
  device::Block& block = device_.Allocate(StrCat("block ", ++blocks_), request.address,
                                          program_.Bytes(request.bytes), request.host_sees_it != 0);
  block.history = [this, call, site = request.site] {
    return StrCat("The block comes from ", call, " at ", PlaceText(program_.Locate(site)), ".");
  };
}

Work MemoryChecks::Begin(Timeline timeline, const std::string& call, const hip::Site& site) {
  return {timeline, order_.Begin(timeline), std::nullopt, &*calls_.insert(call).first, site};
}

void MemoryChecks::Refuse(Finding finding, const emulator::Buffer& buffer, const Work& work) {
  finding.space = finding::Space::kGlobal;
  finding.buffer = buffer.name;
  device_.Describe(buffer, finding);
  findings_.Add(finding, *work.call, program_.Locate(work.site), choice_.target());
  throw hip::Failed{hip::kInvalidValue};
}

void MemoryChecks::Free(const hip::Free& request, const std::string& call) {
  device::Block* block = device_.BlockOf(device_.memory().Near(request.address));
  if (block == nullptr || block->buffer->address != request.address) throw hip::Failed{hip::kInvalidValue};
  const Work work = Begin(request.timeline, call, request.site);
  if (block->IsFreed()) Refuse({.kind = Kind::kUseAfterFree, .consumer_writes = true}, *block->buffer, work);
  Use(work, *block->buffer, {{0, block->size(), true}});
  order_.ForgetUses(request.address);
  device::Device::Free(*block);
  block->history = [this, call, site = request.site, allocation = block->history] {
    return StrCat(allocation(), " It was freed by ", call, " at ", PlaceText(program_.Locate(site)), ".");
  };
}

const emulator::Buffer* MemoryChecks::BufferFor(const hip::Region& region, bool writes, const Work& work) {
  if (region.address == 0 || region.width == 0) return nullptr;
  const emulator::Buffer* buffer = device_.memory().Near(region.address);
  uint64_t extent = 0;
  if (buffer == nullptr || region.address < buffer->address || region.rows == 0 ||
      (region.rows > 1 && region.pitch < region.width) ||
      __builtin_mul_overflow(region.rows - 1, region.pitch, &extent) ||
      __builtin_add_overflow(extent, region.width, &extent)) {
    throw hip::Failed{hip::kInvalidValue};
  }
  const uint64_t first = region.address - buffer->address;
  if (first < buffer->freed_bytes)
    Refuse({.kind = Kind::kUseAfterFree, .consumer_writes = writes, .byte = first}, *buffer, work);
  const uint64_t size = buffer->bytes.size();
  if (first > size || extent > size - first) {
    Refuse(
        {.kind = Kind::kOutOfBounds,
         .consumer_writes = writes,
         .byte = std::max(first, size),
         .explanation = StrCat("That buffer has ", size + buffer->freed_bytes, " bytes, and the call takes ",
                               extent, " from byte ", first, ", so HIP refuses it."),
         .explains_fix = true},
        *buffer, work);
  }
  return buffer;
}

void MemoryChecks::Copy(const hip::Copy& request, const std::string& call) {
  const Work work = Begin(request.timeline, call, request.site);
  const emulator::Buffer* to = BufferFor(request.to, true, work);
  const emulator::Buffer* from = BufferFor(request.from, false, work);
  if (from != nullptr) Use(work, *from, RangesOf(request.from, *from, false));
  if (to != nullptr) Use(work, *to, RangesOf(request.to, *to, true));
  if (device::Block* target = device_.BlockOf(to))
    NoteCopied(request.to, *target, request.from, device_.BlockOf(from));
}

void MemoryChecks::Launched(uint64_t kernel, Timeline timeline, races::Touched touched) {
  const Work work{timeline, order_.Begin(timeline), kernel};
  for (auto& [index, ranges] : touched) {
    if (const emulator::Buffer* buffer = device_.BufferAt(index)) Use(work, *buffer, std::move(ranges));
  }
}

std::string MemoryChecks::Describe(const Work& work, const TouchedRange& range) {
  const char* action = range.writes ? " writes it" : " reads it";
  if (!work.kernel) {
    return StrCat(*work.call, " at ", PlaceText(program_.Locate(work.site)), ", on ", NameOf(work.timeline),
                  ",", action);
  }
  const ProgramKernel& kernel = kernels_[*work.kernel];
  return StrCat("a launch of ", kernel.ShortName(), " on ", NameOf(work.timeline), action, " at ",
                kernel.PlaceOf(range.by));
}

void MemoryChecks::Use(const Work& work, const emulator::Buffer& buffer, std::vector<TouchedRange> ranges) {
  const std::optional<StreamRace> race = order_.Use(work, buffer.address, std::move(ranges));
  if (!race) return;
  // The finding goes with a kernel if either is one.
  const bool blames_earlier = !work.kernel && race->earlier.kernel;
  const Work& blamed = blames_earlier ? race->earlier : work;
  const TouchedRange& own = blames_earlier ? race->earlier_range : race->later_range;
  const std::string other =
      blames_earlier ? Describe(work, race->later_range) : Describe(race->earlier, race->earlier_range);
  Finding finding{.kind = Kind::kStreamRace,
                  .consumer = own.by,
                  .consumer_writes = own.writes,
                  .space = finding::Space::kGlobal,
                  .byte = std::max(race->earlier_range.begin, race->later_range.begin),
                  .buffer = buffer.name,
                  .explanation = StrCat("This runs on ", NameOf(blamed.timeline), "; ", other,
                                        ", and nothing orders the two.")};
  device_.Describe(buffer, finding);
  if (blamed.kernel) return kernels_[*blamed.kernel].AddToLastLaunch(std::move(finding));
  findings_.Add(finding, *work.call, program_.Locate(work.site), choice_.target());
}

}  // namespace wavegate::engine
