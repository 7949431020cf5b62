#include "analyzers/races/clock.h"

#include <algorithm>
#include <bit>

namespace wavegate::races {
namespace {

bool Covers(const PerQueue& a, const PerQueue& b) {
  uint32_t behind = 0;
  for (int queue = 0; queue < isa::kQueues; ++queue) behind |= a[queue] < b[queue] ? 1 : 0;
  return behind == 0;
}

bool Covers(const Horizon& a, const Horizon& b) {
  return Covers(a.issued, b.issued) && Covers(a.completed, b.completed) && Covers(a.released, b.released);
}

bool Covers(std::span<const Horizon> a, std::span<const Horizon> b) {
  return a.size() >= b.size() &&
         std::ranges::equal(a.first(b.size()), b,
                            [](const Horizon& x, const Horizon& y) { return Covers(x, y); });
}

void RaiseTo(Horizon& horizon, const Horizon& other) {
  if (!Covers(horizon.issued, other.issued)) horizon.pc = other.pc;
  for (int queue = 0; queue < isa::kQueues; ++queue) {
    horizon.issued[queue] = std::max(horizon.issued[queue], other.issued[queue]);
    horizon.completed[queue] = std::max(horizon.completed[queue], other.completed[queue]);
    horizon.released[queue] = std::max(horizon.released[queue], other.released[queue]);
  }
}

// The bits above `bit`. All of them for 0, which marks a leaf.
GroupNumber Above(GroupNumber number, GroupNumber bit) {
  return bit == 0 ? number : number & ~(bit | (bit - 1));
}

}  // namespace

// A Patricia tree. The groups under a node share `prefix`, and differ first in `bit`.
struct Clock::Node {
  GroupNumber prefix;
  GroupNumber bit;
  std::array<Tree, 2> children;
  std::vector<Horizon> waves;

  size_t SideOf(GroupNumber number) const { return (number & bit) != 0 ? 1 : 0; }
};

Clock::Clock(GroupNumber group, std::vector<Horizon> waves)
    : root_(std::make_shared<Node>(Node{.prefix = group, .waves = std::move(waves)})) {}

std::span<const Horizon> Clock::WavesOf(GroupNumber group) const {
  const Node* node = root_.get();
  while (node != nullptr && node->bit != 0) node = node->children[node->SideOf(group)].get();
  if (node == nullptr || node->prefix != group) return {};
  return node->waves;
}

const Horizon& Clock::At(const Event& event) const {
  static constexpr Horizon kNothing;
  const std::span<const Horizon> waves = WavesOf(event.group);
  return event.wave < waves.size() ? waves[event.wave] : kNothing;
}

void Clock::Raise(GroupNumber group, uint32_t wave, const Horizon& horizon) {
  const std::span<const Horizon> known = WavesOf(group);
  std::vector<Horizon> waves(known.begin(), known.end());
  waves.resize(std::max<size_t>(waves.size(), wave + 1));
  RaiseTo(waves[wave], horizon);
  Join({group, std::move(waves)});
}

// Where one side already holds the result, that side is returned, so that trees go on sharing their parts.
Clock::Tree Clock::Merge(const Tree& a, const Tree& b) {
  if (a == b || b == nullptr) return a;
  if (a == nullptr) return b;
  if (a->bit < b->bit) return Merge(b, a);
  std::array<Tree, 2> children;
  if (Above(b->prefix, a->bit) != a->prefix) {
    const GroupNumber bit = std::bit_floor(a->prefix ^ b->prefix);
    children = (a->prefix & bit) == 0 ? std::array{a, b} : std::array{b, a};
    return std::make_shared<Node>(Node{Above(a->prefix, bit), bit, std::move(children)});
  }
  if (a->bit == 0) {
    if (Covers(b->waves, a->waves)) return b;
    if (Covers(a->waves, b->waves)) return a;
    std::vector<Horizon> waves = a->waves;
    waves.resize(std::max(waves.size(), b->waves.size()));
    for (size_t wave = 0; wave < b->waves.size(); ++wave) RaiseTo(waves[wave], b->waves[wave]);
    return Clock(a->prefix, std::move(waves)).root_;
  }
  if (a->bit == b->bit) {
    children = {Merge(a->children[0], b->children[0]), Merge(a->children[1], b->children[1])};
    if (children == b->children) return b;
  } else {
    children = a->children;
    Tree& side = children[a->SideOf(b->prefix)];
    side = Merge(side, b);
  }
  if (children == a->children) return a;
  return std::make_shared<Node>(Node{a->prefix, a->bit, std::move(children)});
}

}  // namespace wavegate::races
