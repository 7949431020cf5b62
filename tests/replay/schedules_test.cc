// Holds replay to an exhaustive search of schedules, on seeded programs. WAVEGATE_PROGRAMS sets how many.
#include <gmock/gmock.h>

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <random>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "small_kernel.h"
#include "sync_model.h"

namespace wavegate::races {
namespace {

using absl::StrCat;
using absl::Substitute;
using model::Agent;
using model::Step;

struct Program {
  bool are_workgroups;
  bool is_data_in_lds;
  bool are_words_in_lds;
  std::vector<Agent> agents;
};

class Generator {
 public:
  explicit Generator(uint32_t seed) : random_(seed) {
    program_.are_workgroups = Below(5) < 2;
    program_.is_data_in_lds = !program_.are_workgroups && Below(2) == 0;
    program_.are_words_in_lds = !program_.are_workgroups && Below(3) != 0;
    program_.agents.resize(2 + Below(3));
  }

  // Protocols one after another, each on data of its own. If `is_broken`, one of them lacks a step.
  Program Protocols(bool is_broken) {
    const int count = 1 + Below(2);
    const int broken = is_broken ? Below(count) : -1;
    for (int protocol = 0; protocol < count; ++protocol) {
      cast_.resize(size());
      std::iota(cast_.begin(), cast_.end(), 0);
      for (int role = 1; role < size(); ++role) std::swap(cast_[role], cast_[Below(role + 1)]);
      data_ = 32 * protocol;
      word_ = 4 * protocol;
      constexpr std::array kProtocols = {&Generator::Relay, &Generator::Gather, &Generator::Lock,
                                         &Generator::Ticket, &Generator::Barrier};
      (this->*kProtocols[Below(program_.are_workgroups ? 4 : 5)])(protocol == broken);
    }
    return program_;
  }

  // Any steps in any order. Words 0 and 1 are flags, 2 is a counter, 3 gives tickets and 4 is a lock.
  Program Medley() {
    std::array<int, 3> raised{};
    for (Agent& agent : program_.agents) {
      const std::array<int, 3> by_others = raised;
      for (int part = 1 + Below(3); part > 0; --part) {
        const int word = Below(3);
        const int choice = Below(8);
        if (choice < 3) {
          agent.insert(agent.end(), {AnyAccess(), {word == 2 ? Step::kAdd : Step::kSet, word}});
          ++raised[word];
        } else if (choice < 6 && by_others[word] > 0) {
          // A wave that waits only for itself never repeats its read, and in LDS nothing else marks that as
          // atomic.
          const int own = raised[word] - by_others[word];
          if (own > 0 && word != 2) continue;
          const Step wait{Step::kWait, word, word == 2 ? own + 1 + Below(by_others[word]) : 1};
          const bool only_tests = word != 2 && !program_.are_words_in_lds && Below(3) == 0;
          agent.insert(agent.end(), {only_tests ? Step{Step::kIfSet, word, 0, 1} : wait, AnyAccess()});
        } else if (choice == 6) {
          agent.insert(agent.end(), {{Step::kIfTicket, 3, Below(3), 1}, AnyAccess()});
        } else {
          agent.insert(agent.end(), {{Step::kLock, 4}, AnyAccess(), {Step::kUnlock, 4}});
        }
      }
    }
    if (!program_.are_workgroups && Below(4) == 0) {
      for (Agent& agent : program_.agents) agent.insert(agent.end(), {{Step::kBarrier}, AnyAccess()});
    }
    return program_;
  }

 private:
  int Below(int bound) { return static_cast<int>(random_() % bound); }
  int size() const { return static_cast<int>(program_.agents.size()); }
  void Add(int role, std::initializer_list<Step> steps) {
    Agent& agent = program_.agents[cast_[role]];
    agent.insert(agent.end(), steps);
  }
  Step Write(int slot) const { return {Step::kWrite, data_ + 8 * slot, 8}; }
  Step Read(int slot) {
    const int bytes = 1 << Below(4);
    return {Step::kRead, data_ + 8 * slot + bytes * Below(8 / bytes), bytes};
  }
  Step AnyAccess() {
    Step access = Read(Below(2));
    if (Below(3) == 0) access.kind = Step::kWrite;
    return access;
  }

  void Relay(bool is_broken) {
    const int weak = is_broken ? Below(size()) : -1;
    const Step set{Step::kSet, word_};
    Add(0, {weak == 0 ? set : Write(0), weak == 0 ? Write(0) : set});
    for (int role = 1; role < size(); ++role) {
      const bool only_looks = role == weak && !program_.are_words_in_lds && Below(2) == 0;
      if (role != weak || only_looks)
        Add(role, {{only_looks ? Step::kLook : Step::kWait, word_ + role - 1, 1}});
      Add(role, {role + 1 < size() ? Step{Step::kSet, word_ + role} : Read(0)});
    }
  }

  // One short is a race even if only one producer's data is read.
  void Gather(bool is_broken) {
    for (int role = 1; role < size(); ++role) Add(role, {Write(role), {Step::kAdd, word_}});
    const int awaited = size() - 1 - (is_broken ? 1 : 0);
    if (awaited > 0) Add(0, {{Step::kWait, word_, awaited}});
    Add(0, {Read(1 + Below(size() - 1))});
  }

  void Lock(bool is_broken) {
    const int outside = is_broken ? Below(2) : -1;
    for (int role = 0; role < size(); ++role) {
      if (role == 0 && outside == 0) Add(role, {Read(0)});
      Add(role, {{Step::kLock, word_}, Write(0), {Step::kUnlock, word_}});
      if (role == 0 && outside == 1) Add(role, {Read(0)});
    }
  }

  void Ticket(bool is_broken) {
    const int slot = Below(size());
    for (int role = 0; role < size(); ++role)
      Add(role, {Write(role), {Step::kIfTicket, word_, size() - (is_broken ? 2 : 1), 1}, Read(slot)});
  }

  void Barrier(bool is_broken) {
    for (int role = 0; role < size(); ++role) {
      const Step read = Read((role + 1) % size());
      const bool is_early = is_broken && role == 0;
      Add(role,
          {Write(role), is_early ? read : Step{Step::kBarrier}, is_early ? Step{Step::kBarrier} : read});
    }
  }

  std::mt19937 random_;
  Program program_{};
  // Of the protocol in hand: the agent in each role, and where its data and its words start.
  std::vector<int> cast_;
  int data_ = 0;
  int word_ = 0;
};

// For gfx942, with one lane. v8 is 1.
class Writer {
 public:
  Writer(const Program& program, uint32_t seed) : program_(program), random_(seed) {}

  // `numbers` gives each agent's wave or workgroup.
  std::string Kernel(const std::vector<int>& numbers) {
    std::string text = "v_mov_b32 v8, 1\n";
    if (!program_.are_workgroups) text += When("s7", 0, "ds_write_b32 v1, v3") + "DRAIN\nBARRIER\n";
    text += "s_mov_b64 exec, 1\n";
    for (size_t agent = 0; agent < numbers.size(); ++agent) {
      agent_ = agent;
      text += When(program_.are_workgroups ? "s6" : "s7", numbers[agent], Steps(program_.agents[agent]));
    }
    return text;
  }

 private:
  std::string Steps(std::span<const Step> steps) {
    std::string text;
    for (size_t next = 0; next < steps.size(); next += 1 + steps[next].guarded) {
      const std::string end = StrCat(".Lend", ++labels_);
      text += Text(steps[next], end);
      text += StrCat(Steps(steps.subspan(next + 1, steps[next].guarded)), end, ":\n");
    }
    return text;
  }

  std::string Access(const Step& step) {
    const int width = std::countr_zero(static_cast<unsigned>(step.amount));
    const std::string data = width == 3 ? "v[4:5]" : "v4";
    if (step.kind == Step::kRead) {
      return program_.is_data_in_lds
                 ? Substitute("ds_read_$0 $1, v3 offset:$2\nDRAIN\n",
                              std::array{"u8", "u16", "b32", "b64"}[width], data, step.place)
                 : Substitute("global_load_$0 $1, v3, s[4:5] offset:$2\nDRAIN\n",
                              std::array{"ubyte", "ushort", "dword", "dwordx2"}[width], data, step.place);
    }
    const std::string value = Substitute("v_mov_b32 v4, $0\nv_mov_b32 v5, v4\n", ++values_ * 0x01010101);
    return value +
           (program_.is_data_in_lds
                ? Substitute("ds_write_b$0 v3, $1 offset:$2\n", 8 * step.amount, data, step.place)
                : Substitute("global_store_$0 v3, $1, s[4:5] offset:$2\n",
                             std::array{"byte", "short", "dword", "dwordx2"}[width], data, step.place));
  }

  // Compilers and people write waiting loops in many ways.
  std::string Loop(const std::string& look, const std::string& not_yet, const std::string& end) {
    const std::string again = StrCat(look, not_yet, "s_cbranch_vccnz 1b\n");
    switch (random_() % 4) {
      case 0:
        return StrCat("1: ", again);
      case 1:
        return StrCat(look, not_yet, "s_cbranch_vccz ", end, "\n1: s_sleep 1\n", again);
      case 2:
        return StrCat("v_mov_b32 v9, 0\n1:\n", Repeated("v_add_u32 v9, 1, v9", 60), again);
      default:
        return StrCat("1: global_store_dword v3, v8, s[4:5] offset:", 1024 + 4 * agent_, "\n", again);
    }
  }

  std::string Text(const Step& step, const std::string& end) {
    if (step.kind <= Step::kWrite) return Access(step);
    const auto word = [&](const char* in_lds, const char* in_global, const char* bits) {
      const int offset = 128 + 4 * step.place;
      return program_.are_words_in_lds ? StrCat(in_lds, " offset:", offset, "\nDRAIN\n")
                                       : StrCat(in_global, ", s[4:5] offset:", offset, bits, "\nDRAIN\n");
    };
    const std::string release = program_.are_workgroups ? "buffer_wbl2 sc1\nDRAIN\n" : "DRAIN\n";
    const std::string acquire = program_.are_workgroups ? "buffer_inv sc1\n" : "";
    std::string load = word("ds_read_b32 v6, v3", "global_load_dword v6, v3", " sc1") + acquire;
    switch (step.kind) {
      case Step::kSet:
        return release + word("ds_write_b32 v3, v8", "global_store_dword v3, v8", " sc1");
      case Step::kUnlock:
        return release + word("ds_write_b32 v3, v3", "global_store_dword v3, v3", " sc1");
      case Step::kAdd:
        return release + word("ds_add_u32 v3, v8", "global_atomic_add v3, v8", "");
      case Step::kWait:
        return Loop(load, StrCat("v_cmp_gt_u32 vcc, ", step.amount, ", v6\n"), end);
      case Step::kLook:
        return load;
      case Step::kIfSet:
        return StrCat(load, "v_cmp_eq_u32 vcc, 0, v6\ns_cbranch_vccnz ", end, "\n");
      case Step::kIfTicket:
        return StrCat(release, word("ds_add_rtn_u32 v6, v3, v8", "global_atomic_add v6, v3, v8", " sc0"),
                      acquire, "v_cmp_ne_u32 vcc, ", step.amount, ", v6\ns_cbranch_vccnz ", end, "\n");
      case Step::kLock:
        return release +
               Loop(word("ds_wrxchg_rtn_b32 v6, v3, v8", "global_atomic_swap v6, v3, v8", " sc0") + acquire,
                    "v_cmp_ne_u32 vcc, 0, v6\n", end);
      default:
        return "DRAIN\nBARRIER\n";
    }
  }

  const Program& program_;
  std::mt19937 random_;
  size_t agent_ = 0;
  int labels_ = 0;
  uint32_t values_ = 0;
};

uint32_t Programs() {
  const char* wanted = std::getenv("WAVEGATE_PROGRAMS");  // NOLINT(concurrency-mt-unsafe)
  return wanted == nullptr ? 150 : std::stoul(wanted);
}

// Under three numberings of the agents.
void ExpectVerdict(const Program& program, uint32_t seed, bool has_hazard) {
  std::vector<int> numbers(program.agents.size());
  std::iota(numbers.begin(), numbers.end(), 0);
  const auto count = static_cast<uint32_t>(numbers.size());
  for (int numbering = 0; numbering < 3; ++numbering) {
    if (numbering == 1) std::ranges::reverse(numbers);
    if (numbering == 2) std::ranges::rotate(numbers, numbers.begin() + 1);
    const std::string kernel = Writer(program, seed).Kernel(numbers);
    const std::string found =
        Findings(kernel, {"gfx942", program.are_workgroups ? 1 : count, program.are_workgroups ? count : 1});
    const bool has_error = found.find("error") != std::string::npos;
    ASSERT_TRUE(has_error == has_hazard && found.find("gap") == std::string::npos)
        << "seed " << seed << " gave \"" << found << "\" for\n"
        << kernel;
  }
}

TEST(Schedules, ProtocolsAreCleanUntilBroken) {
  for (uint32_t seed = 0; seed < Programs(); ++seed) {
    const bool is_broken = seed % 2 != 0;
    const Program program = Generator(seed).Protocols(is_broken);
    ASSERT_EQ(model::HasHazard(program.agents), is_broken) << "seed " << seed;
    ExpectVerdict(program, seed, is_broken);
  }
}

TEST(Schedules, ReplayAgreesWithAnExhaustiveSearch) {
  uint32_t hazards = 0;
  for (uint32_t seed = 0; seed < Programs(); ++seed) {
    const Program program = Generator(seed).Medley();
    const bool has_hazard = model::HasHazard(program.agents);
    hazards += has_hazard ? 1 : 0;
    ExpectVerdict(program, seed, has_hazard);
  }
  EXPECT_GT(hazards, Programs() / 4);
  EXPECT_LT(hazards, Programs() * 3 / 4);
}

}  // namespace
}  // namespace wavegate::races
