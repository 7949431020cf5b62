#include "analyzers/races/global_checker.h"

#include <cstring>

namespace wavegate::races {
namespace {

using emulator::Access;

constexpr uint32_t kLargestFlag = 8;

bool HasOneAddress(const Access& access) {
  const uint32_t first = access.offsets[emulator::FirstLane(access.lanes)];
  for (emulator::LaneMask lanes = access.lanes; lanes != 0; lanes &= lanes - 1) {
    if (access.offsets[emulator::FirstLane(lanes)] != first) return false;
  }
  return access.size <= kLargestFlag;
}

}  // namespace

GlobalChecker::GlobalChecker(const emulator::Dispatch& dispatch, int threads, finding::FindingLog& log,
                             SwapFeeders& swap_feeders, BufferShadow::FirstTouch first_touch)
    : log_(log),
      swap_feeders_(swap_feeders),
      history_(*dispatch.program, threads),
      handoffs_(history_, dispatch.descriptor.wgp_mode || dispatch.descriptor.tg_split),
      shadow_(std::move(first_touch)),
      states_(1) {}

void GlobalChecker::ControlsCache(const emulator::Wave& wave, OpenOperations& open,
                                  const Progress& progress) {
  const OperationId control = history_.Add(wave, open, progress, Access::kRead, false);
  history_.GroupOf(control).cache_controls.push_back(control);
}

void GlobalChecker::Check(const emulator::Wave& wave, OpenOperations& open, const Progress& progress,
                          const emulator::Buffer& buffer, const Access& access) {
  const OperationId current = history_.Add(wave, open, progress, access.action, HasOneAddress(access));
  const bool polls = history_.CoherenceOf(current).polls;
  if (polls) history_.GroupOf(current).has_polled = true;
  saw_cooperation_ = saw_cooperation_ || polls || access.action == Access::kAtomic;
  transitions_.clear();
  uint32_t last_from = kNever;
  Transition last;
  // The page in hand. Its granule divides every lane's offset and size.
  uint32_t page_number = kNever;
  uint32_t* marks = nullptr;
  int bits = 0;
  uint32_t alignment = access.size;
  emulator::ForEachLane(access.lanes, [&](int lane) { alignment |= access.offsets[lane]; });
  emulator::ForEachLane(access.lanes, [&](int lane) {
    const uint32_t first = access.offsets[lane];
    for (uint32_t done = 0; done < access.size; done += 1U << bits) {
      const uint32_t byte = first + done;
      if (byte >> BufferShadow::kPageBits != page_number) {
        page_number = byte >> BufferShadow::kPageBits;
        BufferShadow::Page& page = shadow_.PageFor(buffer, page_number, alignment);
        marks = page.marks.data();
        bits = page.granule_bits;
      }
      uint32_t& mark = marks[byte % BufferShadow::kPageBytes >> bits];
      if (mark != last_from) [[unlikely]] {
        last_from = mark;
        last = Advance(mark, current, {buffer, byte, lane});
      }
      if (last.rival_store != 0) [[unlikely]] {
        const bool same_value = std::memcmp(&buffer.bytes[byte], access.DataOf(lane) + done, 1U << bits) == 0;
        Report({Fault::kUnordered}, last.rival_store, current, {buffer, byte, lane}, same_value);
      }
      mark = last.to;
    }
  });
}

bool GlobalChecker::FeedsSwap(OperationId id) const {
  return history_[id].action == Access::kRead && swap_feeders_.Feeds(history_[id].pc);
}

// Accesses that race by design: reads of a flag, and the load that a compare-and-swap loop starts from.
bool GlobalChecker::IsExcused(OperationId earlier, OperationId current) const {
  const Operation& first = history_[earlier];
  const Operation& second = history_[current];
  const Coherence& first_coherence = history_.CoherenceOf(earlier);
  if (history_.CoherenceOf(current).compares_and_swaps && FeedsSwap(earlier)) return true;
  if (first_coherence.compares_and_swaps && FeedsSwap(current)) return true;
  if (first.action == Access::kWrite || second.action == Access::kRead) return false;
  // A flag may be reset only once the workgroup's own waves have all seen it.
  if (first.saw_flag && history_.SameGroup(earlier, current)) return false;
  const bool looks = first_coherence.marked && history_.InstructionOf(earlier).destinations > 0;
  return first_coherence.polls || (looks && first.one_address && second.one_address);
}

// Whether `current` reads a flag that others have set. If so, what they did before setting it precedes what
// this workgroup does next.
bool GlobalChecker::Acquires(const Touches& touches, OperationId current, const Place& place) {
  const Operation& read = history_[current];
  const Coherence& coherence = history_.CoherenceOf(current);
  const OperationId setter = touches.atomics != 0 ? history_.list(touches.atomics).operation : touches.store;
  if (setter == 0 || history_.InstructionOf(current).destinations == 0) return false;
  if (!read.one_address && (!coherence.polls || read.action == Access::kAtomic)) return false;
  if (!coherence.polls) {
    if (!coherence.marked || !history_[setter].one_address) return false;
    // One value of data, handed over by an earlier flag or a barrier, looks much the same.
    const bool is_data =
        read.action == Access::kRead && touches.atomics == 0 &&
        handoffs_.Check(setter, current).value_or(Fault{Fault::kWait}).step > Fault::kBarrierAfterPoll;
    if (is_data) return false;
  }

  const bool from_outside = !history_.SameGroup(setter, current);
  std::vector<Acquisition>& known = history_.GroupOf(current).acquisitions;
  if (!known.empty() && known.back().store == touches.store && known.back().atomics == touches.atomics &&
      history_.SameWave(known.back().read, current)) {
    // Polling again brings nothing new. A later invalidate must follow only the first poll that saw this.
    history_[current].saw_flag = from_outside;
    return true;
  }
  known.push_back({current, touches.store, touches.atomics});
  if (!from_outside) return true;
  history_[current].saw_flag = true;
  const std::optional<Fault> fault = handoffs_.CheckFlag(setter, current);
  if (fault && (fault->step != Fault::kScalarFlag || !std::exchange(warned_of_scalar_flag_, true)))
    Report(*fault, setter, current, place);
  return true;
}

// A wave's later access stands for its earlier one.
ListId GlobalChecker::Extended(ListId list, OperationId current) {
  const ListNode head = history_.list(list);
  if (head.operation == current) return list;
  const bool replaces = list != 0 && history_.SameWave(head.operation, current) &&
                        history_[head.operation].queue == history_[current].queue &&
                        history_.CoherenceOf(head.operation).polls == history_.CoherenceOf(current).polls &&
                        FeedsSwap(head.operation) == FeedsSwap(current);
  return history_.Push(current, replaces ? head.rest : list);
}

GlobalChecker::Transition GlobalChecker::Advance(uint32_t from, OperationId current, const Place& place) {
  if (const auto known = transitions_.find(from); known != transitions_.end()) return known->second;
  const Access::Action action = history_[current].action;
  Touches touches = states_[from];
  Transition transition{static_cast<uint32_t>(states_.size())};
  const auto check = [&](OperationId earlier) {
    if (earlier == 0 || IsExcused(earlier, current)) return;
    const std::optional<Fault> fault = handoffs_.Check(earlier, current);
    if (fault && fault->step == Fault::kUnordered && action == Access::kWrite &&
        (earlier == touches.store || earlier == touches.rival_store)) {
      transition.rival_store = earlier;
    } else if (fault) {
      Report(*fault, earlier, current, place);
    }
  };
  const auto check_all = [&](ListId list) {
    for (; list != 0; list = history_.list(list).rest) check(history_.list(list).operation);
  };

  const bool acquires = Acquires(touches, current, place);
  if (!acquires) check(touches.store);
  if (!acquires && action != Access::kRead && transition.rival_store == 0) check(touches.rival_store);
  // Swaps and the reads that feed them excuse each other, and hundreds of workgroups may loop on one element.
  const bool swaps = history_.CoherenceOf(current).compares_and_swaps;
  const bool feeds = FeedsSwap(current);
  if (!acquires && action != Access::kAtomic && !(feeds && touches.atomics_all_swap))
    check_all(touches.atomics);
  if (action != Access::kRead && !(swaps && touches.reads_all_feed_swaps)) check_all(touches.reads);

  if (action == Access::kWrite) touches = {.store = current, .rival_store = transition.rival_store};
  if (action == Access::kRead) {
    touches.reads = Extended(touches.reads, current);
    touches.reads_all_feed_swaps = touches.reads_all_feed_swaps && feeds;
  }
  if (action == Access::kAtomic) {
    touches.atomics = Extended(touches.atomics, current);
    touches.atomics_all_swap = touches.atomics_all_swap && swaps;
  }
  states_.push_back(touches);
  // Another lane may touch the same bytes.
  transitions_[transition.to] = {transition.to};
  return transitions_[from] = transition;
}

void GlobalChecker::Report(const Fault& fault, OperationId earlier, OperationId later, const Place& place,
                           bool same_value) {
  finding::Finding found = handoffs_.Describe(fault, earlier, later);
  if (same_value) found.severity = finding::Severity::kWarning;
  if (!log_.Wants(found)) return;
  found.buffer = place.buffer.name;
  found.byte = place.byte;
  found.occurrence->lane = place.lane;
  found.explanation = handoffs_.Explain(fault, earlier, later);
  if (same_value) found.explanation += " Both wrote the same value, which may be true only of this input.";
  log_.Add(std::move(found));
}

bool GlobalChecker::Meets(const GlobalChecker& other) const {
  const auto changes = [](const Touches& touches) { return touches.store != 0 || touches.atomics != 0; };
  return shadow_.Meets(other.shadow_, [&](uint32_t ours, uint32_t theirs) {
    return changes(states_[ours]) || changes(other.states_[theirs]);
  });
}

}  // namespace wavegate::races
