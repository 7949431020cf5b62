#include "server/github/bot/checks.h"

#include <algorithm>

#include "server/github/bot/context.h"
#include "server/github/tables/mail.h"
#include "server/github/tables/runs.h"
#include "server/github/wording/check_run.h"

namespace wavegate::github {
namespace {

bool HasFailed(const bot::Run& run) { return run.check().conclusion() == "failure"; }

bool IsUndecided(const bot::Run& run) {
  return run.stage() != bot::Run::ENDED || (run.has_check() && run.check().conclusion().empty());
}

// Sends the run's check, and keeps of it only what other pull requests need.
void Release(store::Session& sql, bot::Run run, const bot::Run* failed) {
  const bool fails_along = failed != nullptr && !HasFailed(run) && !IsUndecided(run);
  QueueCheck(sql, run, fails_along ? FailedAlongWith(run.check(), *failed) : run.check());
  run.set_is_held(false);
  run.mutable_check()->mutable_output()->clear_summary();
  run.mutable_check()->mutable_output()->clear_annotations();
  store::SaveRun(sql, run, {});
}

}  // namespace

void QueueCheck(store::Session& sql, const bot::Run& run, const gh::CheckRun& check) {
  store::Letter letter = {.subject = run.repository().full_name() + "@" + run.commit(), .post = PostFor(run)};
  *letter.post.mutable_check() = check;
  store::AddPost(sql, letter);
}

void ConcludeCheck(store::Session& sql, bot::Run run, const gh::CheckRun& own) {
  *run.mutable_check() = own;
  run.set_is_held(true);
  std::vector<bot::Run> runs = store::OpenPullsAt(sql, run.repository().full_name(), run.commit());
  std::erase_if(runs, [&](const bot::Run& other) { return other.id() == run.id(); });
  runs.push_back(run);

  const auto failed = std::ranges::find_if(runs, HasFailed);
  if (failed != runs.end() || std::ranges::none_of(runs, IsUndecided)) {
    for (const bot::Run& each : runs) {
      if (each.is_held()) Release(sql, each, failed == runs.end() ? nullptr : &*failed);
    }
  } else if (IsUndecided(run)) {
    Release(sql, run, nullptr);
  } else {
    store::SaveRun(sql, run, {});
  }
}

}  // namespace wavegate::github
