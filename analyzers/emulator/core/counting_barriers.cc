#include "analyzers/emulator/core/counting_barriers.h"

#include <algorithm>
#include <utility>

#include "analyzers/emulator/core/machine.h"

namespace wavegate::emulator {
namespace {

NamedBarrier* Find(Workgroup& group, uint32_t number) {
  const uint32_t allocated =
      std::min(group.machine->dispatch().descriptor.named_barriers, isa::kMostNamedBarriers);
  return number >= 1 && number <= allocated ? &group.named_barriers[number - 1] : nullptr;
}

void CompleteIfFull(Workgroup& group, NamedBarrier& barrier, uint32_t number) {
  if (barrier.signals == 0 || barrier.signals < barrier.members) return;
  barrier.signals = 0;
  group.machine->listener().Completes(group, {CountingBarrier::kNamed, number});
  for (Wave& wave : group.waves) wave.named_barrier_is_done |= wave.joined_barrier == number;
}

bool IsAlone(const Workgroup& group) { return group.machine->dispatch().WorkgroupsPerCluster() == 1; }

// Workgroups that have ended are not waited for.
void CompleteIfFull(Workgroup& group, Cluster& cluster) {
  Machine& machine = *group.machine;
  machine.CountStore();
  if (cluster.signals == 0 || cluster.signals + cluster.ended < machine.dispatch().WorkgroupsPerCluster())
    return;
  cluster.signals = 0;
  machine.listener().Completes(group, {CountingBarrier::kCluster, group.cluster});
  for (Workgroup* member : cluster.running) {
    for (Wave& wave : member->waves) wave.cluster_barrier_is_done = true;
  }
}

}  // namespace

void InitNamedBarrier(Wave& wave, uint32_t number, uint32_t members) {
  if (NamedBarrier* barrier = Find(*wave.group, number)) *barrier = {static_cast<uint8_t>(members)};
}

void JoinNamedBarrier(Wave& wave, uint32_t number) {
  wave.joined_barrier = Find(*wave.group, number) == nullptr ? 0 : number;
  wave.named_barrier_is_done = false;
}

bool LeaveNamedBarrier(Wave& wave) {
  const uint32_t number = std::exchange(wave.joined_barrier, 0);
  NamedBarrier* barrier = Find(*wave.group, number);
  if (barrier == nullptr || barrier->members == 0) return false;
  --barrier->members;
  CompleteIfFull(*wave.group, *barrier, number);
  return barrier->members == 0;
}

void SignalNamedBarrier(Wave& wave, uint32_t number, uint32_t members) {
  NamedBarrier* barrier = Find(*wave.group, number);
  if (barrier == nullptr) return;
  if (members != 0) barrier->members = members;
  ++barrier->signals;
  wave.group->machine->listener().Arrives(wave, {CountingBarrier::kNamed, number});
  CompleteIfFull(*wave.group, *barrier, number);
}

void WaitAtNamedBarrier(Wave& wave) {
  if (wave.joined_barrier == 0) return;
  wave.awaits_named_barrier = true;
  wave.state = Wave::kAtBarrier;
}

void TryToPassNamedBarrier(Wave& wave) {
  if (!std::exchange(wave.named_barrier_is_done, false)) return;
  wave.awaits_named_barrier = false;
  wave.state = Wave::kRunning;
  wave.group->machine->listener().Passes(wave, {CountingBarrier::kNamed, wave.joined_barrier});
}

void EnterCluster(Workgroup& group) {
  if (!IsAlone(group)) group.machine->clusters()[group.cluster].running.push_back(&group);
}

void LeaveCluster(Workgroup& group) {
  if (IsAlone(group)) return;
  Machine& machine = *group.machine;
  Cluster& cluster = machine.clusters().at(group.cluster);
  std::erase(cluster.running, &group);
  ++cluster.ended;
  CompleteIfFull(group, cluster);
  if (cluster.ended == machine.dispatch().WorkgroupsPerCluster()) machine.clusters().erase(group.cluster);
}

void SignalClusterBarrier(Wave& wave) {
  Workgroup& group = *wave.group;
  if (IsAlone(group)) return;
  Cluster& cluster = group.machine->clusters().at(group.cluster);
  ++cluster.signals;
  group.machine->listener().Arrives(wave, {CountingBarrier::kCluster, group.cluster});
  CompleteIfFull(group, cluster);
}

void WaitAtClusterBarrier(Wave& wave) {
  if (IsAlone(*wave.group)) return;
  if (std::exchange(wave.cluster_barrier_is_done, false))
    return wave.group->machine->listener().Passes(wave, {CountingBarrier::kCluster, wave.group->cluster});
  wave.next = wave.pc;
  wave.state = Wave::kPolling;
}

bool IsAtClusterBarrier(const Wave& wave) {
  return wave.state == Wave::kPolling &&
         wave.group->machine->program()[wave.pc].barrier == isa::Barrier::kClusterWait;
}

}  // namespace wavegate::emulator
