#include "workers/engine/sandbox.h"

#include <sched.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <fstream>
#include <vector>

#include "absl/cleanup/cleanup.h"

namespace wavegate::engine {
namespace {

constexpr uint64_t kErrorOutputBytes = 4096;
constexpr size_t kFilterBytes = 1 << 20;

struct Rule {
  int call;
  std::vector<scmp_arg_cmp> conditions;
  uint32_t action = SCMP_ACT_ALLOW;
};

scmp_arg_cmp Equals(unsigned argument, uint64_t value) { return {argument, SCMP_CMP_EQ, value, 0}; }
scmp_arg_cmp Has(unsigned argument, uint64_t bits) { return {argument, SCMP_CMP_MASKED_EQ, bits, bits}; }
scmp_arg_cmp Lacks(unsigned argument, uint64_t bits) { return {argument, SCMP_CMP_MASKED_EQ, bits, 0}; }

std::vector<Rule> Rules(std::span<const int> channels) {
  std::vector<Rule> rules = {
      {SCMP_SYS(write)},
      {SCMP_SYS(writev)},
      // Shared and stack-like mappings would escape RLIMIT_DATA.
      {SCMP_SYS(mmap), {Lacks(2, PROT_EXEC), Lacks(3, MAP_SHARED | MAP_GROWSDOWN)}},
      {SCMP_SYS(mprotect), {Lacks(2, PROT_EXEC)}},
      {SCMP_SYS(brk)},
      {SCMP_SYS(madvise)},
      {SCMP_SYS(mremap)},
      {SCMP_SYS(munmap)},
      // A filter cannot read clone3's flags. ENOSYS makes the C library fall back on clone.
      {SCMP_SYS(clone3), {}, SCMP_ACT_ERRNO(ENOSYS)},
      {SCMP_SYS(clone), {Has(0, CLONE_THREAD)}},
      {SCMP_SYS(futex)},
      {SCMP_SYS(rseq)},
      {SCMP_SYS(sched_getaffinity)},
      {SCMP_SYS(sched_yield)},
      {SCMP_SYS(set_robust_list)},
      {SCMP_SYS(clock_gettime)},
      {SCMP_SYS(clock_nanosleep)},
      {SCMP_SYS(getrandom)},
      {SCMP_SYS(restart_syscall)},
      // abort() signals its own process.
      {SCMP_SYS(tgkill), {Equals(0, getpid())}},
      {SCMP_SYS(getpid)},
      {SCMP_SYS(gettid)},
      {SCMP_SYS(rt_sigaction)},
      {SCMP_SYS(rt_sigprocmask)},
      {SCMP_SYS(rt_sigreturn)},
      {SCMP_SYS(sigaltstack)},
      {SCMP_SYS(exit)},
      {SCMP_SYS(exit_group)},
  };
  for (const int channel : channels) {
    rules.push_back({SCMP_SYS(recvfrom), {Equals(0, channel)}});
    rules.push_back({SCMP_SYS(sendto), {Equals(0, channel)}});
  }
  return rules;
}

absl::Status FilterSystemCalls(std::span<const int> channels) {
  scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
  if (filter == nullptr) return absl::InternalError("cannot create a seccomp filter");
  const absl::Cleanup release = [filter] { seccomp_release(filter); };
  int result = seccomp_attr_set(filter, SCMP_FLTATR_CTL_TSYNC, 1);
  for (const Rule& rule : Rules(channels)) {
    if (result != 0) break;
    result = seccomp_rule_add_array(filter, rule.action, rule.call, rule.conditions.size(),
                                    rule.conditions.data());
  }
  if (result == 0) result = seccomp_load(filter);
  return absl::ErrnoToStatus(-result, "cannot load the seccomp filter");
}

// A stricter limit that the process inherited stays.
bool Lower(int resource, rlim_t value) {
  rlimit limit{};
  if (getrlimit(resource, &limit) != 0) return false;
  limit.rlim_cur = limit.rlim_max = std::min(limit.rlim_cur, value);
  return setrlimit(resource, &limit) == 0;
}

}  // namespace

absl::Status EnterSandbox(std::span<const int> channels, uint64_t memory_bytes) {
  // If the machine runs out of memory, the engine is the process to end.
  std::ofstream("/proc/self/oom_score_adj") << 1000;
  // RLIMIT_DATA, unlike RLIMIT_AS, leaves out the mapped inputs and the allocator's reservations.
  const bool limited = signal(SIGXFSZ, SIG_IGN) != SIG_ERR && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 &&
                       Lower(RLIMIT_CORE, 0) && Lower(RLIMIT_FSIZE, kErrorOutputBytes) &&
                       (!kCanLimitMemory || Lower(RLIMIT_DATA, memory_bytes));
  if (!limited) return absl::ErrnoToStatus(errno, "cannot set resource limits");
  // The libraries alone may be past the limit. The new-handler reports that, where libseccomp would crash.
  ::operator delete(::operator new(kFilterBytes));
  return FilterSystemCalls(channels);
}

}  // namespace wavegate::engine
