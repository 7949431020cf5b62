// Where commits stand on their branch. That follows from their jobs' labels, and not from when those arrived.
#pragma once

#include <compare>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "server/history/origin.h"
#include "server/store/database.h"

namespace wavegate::store {

// Nobody can tell which of two commits of one moment came first, so the history takes them as one step.
struct Moment {
  auto operator<=>(const Moment&) const = default;
  // For a placeholder of the type bigint[]. It sorts ahead of the places of its commits.
  std::string ToArray() const;
  Moment Next() const { return {order, unix_micros + 1}; }
  static Moment FromRow(const Row& row, size_t column) {
    return {row.Integer(column), row.Integer(column + 1)};
  }

  int64_t order = 0;
  int64_t unix_micros = 0;
};

inline constexpr Moment kBeforeAll = {std::numeric_limits<int64_t>::min(), -1};
inline constexpr Moment kAfterAll = {std::numeric_limits<int64_t>::max(),
                                     std::numeric_limits<int64_t>::max()};

struct BranchRef {
  int64_t id;
  std::string repository;
};

// Adds the job to its commit, which is made if it is new, and returns the commit. Call PlaceCommit next.
int64_t JoinCommit(Session& sql, const BranchRef& branch, int64_t job, const Origin& origin);

struct Move {
  int64_t commit;
  // A new commit has no `from`, and a deleted one no `to`.
  std::optional<Moment> from, to;
};

// Works out the commit's place, time and author from its jobs, or deletes it if it has none. The first of the
// moves is its own, even if it stays. The others are of commits that have no order and so follow it.
std::vector<Move> PlaceCommit(Session& sql, const BranchRef& branch, int64_t commit);

// The first moment of the branch at or after `start`.
std::optional<Moment> FirstMomentFrom(Session& sql, int64_t branch, Moment start);

}  // namespace wavegate::store
