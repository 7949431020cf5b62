#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/report/layout.h"

namespace wavegate::report {

void WritePlan(const v1::LaunchPlan& plan, Page& page) {
  std::vector<Row> buffers = {Row{{"buffer"}, {"type"}, {"role"}, {"contents"}}};
  for (const v1::LaunchPlan::Buffer& buffer : plan.buffers()) {
    buffers.push_back({{buffer.name()},
                       {absl::StrCat(buffer.type(), "[", absl::StrJoin(buffer.extents(), ", "), "]")},
                       {absl::AsciiStrToLower(v1::LaunchPlan::Role_Name(buffer.role()))},
                       {buffer.fill()}});
  }
  if (!plan.buffers().empty()) page.Table(buffers);

  for (const v1::LaunchPlan::Launch& launch : plan.launches()) {
    page.Facts({{"launch", launch.kernel()},
                {"grid", absl::StrJoin(launch.grid(), " x ") + " workgroups"},
                {"block", absl::StrJoin(launch.block(), " x ") + " work-items"},
                {"LDS", absl::StrCat(launch.lds_bytes(), " bytes")}});
    std::vector<Row> arguments = {Row{{"offset"}, {"bytes"}, {"argument"}, {"value"}}};
    for (const v1::LaunchPlan::Argument& argument : launch.arguments()) {
      arguments.push_back({{absl::StrCat(argument.offset())},
                           {absl::StrCat(argument.size())},
                           {argument.name()},
                           {argument.value()}});
    }
    if (!launch.arguments().empty()) page.Table(arguments);
  }
}

}  // namespace wavegate::report
