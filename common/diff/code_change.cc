#include "common/diff/code_change.h"

#include <algorithm>
#include <utility>

#include "common/base/branch_text.h"

namespace wavegate::diff {
namespace {

using Form = v1::Listing::Form;
using Line = v1::CodeChange::Line;

constexpr size_t kContextLines = 3;

v1::Location LocationOf(const v1::Listing& listing, int index) {
  v1::Location at;
  at.set_address(AddressAt(listing, index));
  at.set_text(FormAt(listing, index).text());
  const auto target = listing.targets().find(index);
  // Other instructions have a target too, if they compute an address from the program counter.
  if (target != listing.targets().end() &&
      (at.text().starts_with("s_branch") || at.text().starts_with("s_cbranch") ||
       at.text().starts_with("s_call")))
    at.set_text(BranchText(at.text(), AddressAt(listing, target->second)));
  if (!listing.lines().empty()) at.set_line(listing.lines(index));
  return at;
}

// One line of the two versions interleaved.
struct Row {
  Line::Kind kind;
  uint32_t index;

  bool IsBefore() const { return kind == Line::REMOVED || kind == Line::MOVED_FROM; }
  bool IsChange() const { return kind != Line::CONTEXT; }
};

std::vector<Row> Interleave(const Alignment& alignment) {
  std::vector<Row> rows;
  for (uint32_t i = 0, j = 0; i < alignment.before.size() || j < alignment.after.size();) {
    if (i < alignment.before.size() && alignment.before[i].kind != Fate::kKept) {
      rows.push_back({alignment.before[i].kind == Fate::kMoved ? Line::MOVED_FROM : Line::REMOVED, i});
      ++i;
      continue;
    }
    const Fate::Kind kind = alignment.after[j].kind;
    rows.push_back({kind == Fate::kKept    ? Line::CONTEXT
                    : kind == Fate::kMoved ? Line::MOVED_TO
                                           : Line::ADDED,
                    j++});
    if (kind == Fate::kKept) ++i;
  }
  return rows;
}

void AddLines(const v1::Listing& before, const v1::Listing& after, const std::vector<Row>& rows,
              int most_lines, v1::CodeChange& change) {
  uint32_t elided = 0;
  for (size_t r = 0; r < rows.size(); ++r) {
    const Row* first = &rows[r - std::min(r, kContextLines)];
    const Row* end = rows.data() + std::min(rows.size(), r + kContextLines + 1);
    if (std::ranges::none_of(first, end, &Row::IsChange)) {
      ++elided;
    } else if (change.lines_size() == most_lines) {
      change.set_lines_omitted(change.lines_omitted() + 1);
    } else {
      Line& line = *change.add_lines();
      line.set_kind(rows[r].kind);
      *line.mutable_at() = LocationOf(rows[r].IsBefore() ? before : after, rows[r].index);
      line.set_elided_before(std::exchange(elided, 0));
    }
  }
}

void Count(Form::Kind form, Fate::Kind fate, bool is_before, v1::CodeChange& change) {
  v1::CodeChange::Counts& counts = form == Form::WAIT               ? *change.mutable_waits()
                                   : form == Form::KIND_UNSPECIFIED ? *change.mutable_others()
                                                                    : *change.mutable_delays_and_barriers();
  if (fate == Fate::kMoved) {
    counts.set_moved(counts.moved() + 1);
  } else if (fate == Fate::kModified) {
    counts.set_modified(counts.modified() + 1);
  } else if (is_before) {
    counts.set_removed(counts.removed() + 1);
  } else {
    counts.set_added(counts.added() + 1);
  }
}

void SetBefore(const v1::Listing& listing, uint32_t index, v1::CodeChange::Wait& wait) {
  *wait.mutable_before() = LocationOf(listing, index);
  if (listing.covers().contains(index)) *wait.mutable_before_cover() = listing.covers().at(index);
}

void SetAfter(const v1::Listing& listing, uint32_t index, v1::CodeChange::Wait& wait) {
  *wait.mutable_after() = LocationOf(listing, index);
  if (listing.covers().contains(index)) *wait.mutable_after_cover() = listing.covers().at(index);
}

}  // namespace

v1::CodeChange DescribeCodeChange(const v1::Listing& before, const v1::Listing& after,
                                  const Alignment& alignment, int most_lines) {
  v1::CodeChange change;
  const std::vector<Row> rows = Interleave(alignment);
  AddLines(before, after, rows, most_lines, change);
  for (const Row& row : rows) {
    const Fate fate = (row.IsBefore() ? alignment.before : alignment.after)[row.index];
    // A pair counts once, where it now stands.
    if (fate.kind == Fate::kKept || (row.IsBefore() && fate.kind != Fate::kAlone)) continue;
    const Form::Kind form = FormAt(row.IsBefore() ? before : after, row.index).kind();
    Count(form, fate.kind, row.IsBefore(), change);
    if (form != Form::WAIT) continue;
    v1::CodeChange::Wait& wait = *change.add_changed_waits();
    if (row.IsBefore()) {
      SetBefore(before, row.index, wait);
      continue;
    }
    SetAfter(after, row.index, wait);
    if (fate.kind != Fate::kAlone) SetBefore(before, fate.partner, wait);
  }
  return change;
}

}  // namespace wavegate::diff
