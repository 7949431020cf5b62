#include "analyzers/emulator/ops/transfer.h"

#include <cstring>
#include <numeric>

#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"

namespace wavegate::emulator {
namespace {

struct DataType {
  std::string_view name;
  uint32_t size;
  bool is_signed = false;
};

constexpr auto kTypes = std::to_array<DataType>(
    {{"byte", 1},     {"ubyte", 1},     {"sbyte", 1, true}, {"b8", 1},           {"u8", 1},
     {"i8", 1, true}, {"short", 2},     {"ushort", 2},      {"sshort", 2, true}, {"b16", 2},
     {"u16", 2},      {"i16", 2, true}, {"dword", 4},       {"b32", 4},          {"dwordx2", 8},
     {"b64", 8},      {"dwordx3", 12},  {"b96", 12},        {"dwordx4", 16},     {"b128", 16}});

}  // namespace

Transfer::Transfer(const Decoding& decoding) {
  if (decoding.in.memory == isa::MemoryAction::kAtomic) {
    const std::string name = absl::StrReplaceAll(decoding.in.mnemonic.substr(decoding.name().find('_') + 1),
                                                 {{"atomic_", ""}, {"_rtn", ""}});
    action_ = Access::kAtomic;
    atomic_ = FindAtomic(name);
    if (atomic_ == nullptr) decoding.Refuse();
    size_ = atomic_->size;
  } else {
    if (decoding.in.memory == isa::MemoryAction::kStore) action_ = Access::kWrite;
    ReadType(decoding);
  }
  dwords_ = registers() * (compares() ? 2 : 1);
  if (dwords_ == 1) ChooseLoops<1>(decoding.simd);
  if (dwords_ == 2) ChooseLoops<2>(decoding.simd);
  if (dwords_ == 3) ChooseLoops<3>(decoding.simd);
  if (dwords_ == 4) ChooseLoops<4>(decoding.simd);
}

void Transfer::ReadType(const Decoding& decoding) {
  for (const absl::string_view word : absl::StrSplit(decoding.in.mnemonic, '_')) {
    const auto* type = std::ranges::find(kTypes, std::string_view(word.data(), word.size()), &DataType::name);
    if (type == kTypes.end()) continue;
    size_ = type->size;
    sign_extends_ = type->is_signed;
    break;
  }
  if (size_ == 0) decoding.Refuse();
  half_ = decoding.NameHas("_d16");
  shift_ = decoding.NameHas("_d16_hi") ? 16 : 0;
  keeps_other_half_ = half_ && isa::RulesFor(decoding.program().target).d16_keeps_other_half;
}

void Transfer::SendFrom(const Decoding& decoding, int position, int skipped_registers) {
  std::iota(sent_.begin(), sent_.end(),
            decoding.VectorAt(position, skipped_registers + static_cast<int>(dwords_)) + skipped_registers);
}

void Transfer::SendFromPair(const Decoding& decoding, int data, int expected) {
  std::iota(sent_.begin(), sent_.end(), decoding.VectorAt(data, registers()));
  std::iota(sent_.begin() + registers(), sent_.end(), decoding.VectorAt(expected, registers()));
}

void Transfer::ReceiveIn(const Decoding& decoding, int position, int skipped_registers) {
  result_ = decoding.VectorAt(position, skipped_registers + registers()) + skipped_registers;
}

template <int kDwords>
void Transfer::ChooseLoops(Simd simd) {
  pack_ = ForSimd<const Transfer&, const Wave&, Staging&>(
      simd, [](const Transfer& self, const Wave& wave, Staging& staging) {
        if (self.action_ == Access::kRead) {
          std::memset(staging.words, 0, kDwords * sizeof(Vector));
          return;
        }
        std::array<const Vector*, kDwords> from;
        for (int dword = 0; dword < kDwords; ++dword) from[dword] = &wave.vectors[self.sent_[dword]];
        ForLanes(wave.lanes, [&, shift = kDwords == 1 ? self.shift_ : 0](int lane) {
          for (int dword = 0; dword < kDwords; ++dword)
            staging.words[kDwords * lane + dword] = (*from[dword])[lane] >> shift;
        });
      });

  unpack_ = ForSimd<const Transfer&, Wave&, const Staging&>(
      simd, [](const Transfer& self, Wave& wave, const Staging& staging) {
        Vector* to = &wave.vectors[self.result_];
        if constexpr (kDwords == 1) {
          const int unused = self.sign_extends_ ? 32 - 8 * static_cast<int>(self.size_) : 0;
          const uint32_t field = self.half_ ? 0xffffU << self.shift_ : ~0U;
          SetLanes(*to, wave.lanes, wave.exec(),
                   [&, shift = self.shift_, kept = self.keeps_other_half_ ? ~field : 0](int lane) {
                     const uint32_t extended = static_cast<int32_t>(staging.words[lane] << unused) >> unused;
                     return (extended << shift & field) | ((*to)[lane] & kept);
                   });
        } else {
          std::array<Vector, kDwords> room;
          Vector* split = wave.exec() == wave.all_lanes && !self.compares() ? to : room.data();
          ForLanes(wave.lanes, [&](int lane) {
            for (int dword = 0; dword < kDwords; ++dword)
              split[dword][lane] = staging.words[kDwords * lane + dword];
          });
          for (int dword = 0; split != to && dword < self.registers(); ++dword) {
            SetLanes(to[dword], wave.lanes, wave.exec(), [&](int lane) { return room[dword][lane]; });
          }
        }
      });
}

}  // namespace wavegate::emulator
