// Phrases that the formats share.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "wavegate/v1/report.pb.h"

namespace wavegate::report {

// One line that a terminal shows as it is: a tab becomes a space, and every other control character or
// change of writing direction is spelt out, as "\x1b".
std::string Printable(std::string_view text);

// "1 kernel", "2 kernels".
std::string Counted(size_t count, const std::string& noun);

// "a, b, c", and of a long list the start and a count.
std::string ShortList(std::vector<std::string> items);

// "256x256x64", or "256x256x64x2" with a batch.
std::string ShapeText(const v1::Shape& shape);

// A replay's shape and settings.
// For C++, the function's name; otherwise the symbol.
std::string KernelName(const v1::KernelReport& kernel);
std::string ReplayName(const v1::Replay& replay);

// "error", "warning" or "info".
std::string SeverityText(v1::Severity severity);

// Such as "static analysis and replay".
std::string AnalysesText(const google::protobuf::RepeatedField<int>& analyses);

// "0x40", or "line 12 (0x40)".
std::string PlaceText(const v1::Location& location);

// Its reason, and its place if it has one.
std::string GapText(const v1::Gap& gap);

// The instructions between a wait and its load, as "19 (4 matrix)".
std::string DistanceText(const v1::Cover& cover);

// What to change, such as "put s_nop 0 ahead of line 12 (0x40)". Empty if no edit is known.
std::string FixText(const v1::Finding& finding);

// Such as "an address, an output".
std::string ReachText(const google::protobuf::RepeatedField<int>& reaches);

// The outcome of a replay, with its errors or its reason.
std::string OutcomeText(const v1::Replay& replay);

// What an entry matches, and its reason.
std::string SuppressionText(const v1::Suppression& entry);

// A line for each instruction, with its address. The listing's indices are within their bounds.
std::string Disassembly(const v1::Listing& listing);

}  // namespace wavegate::report
