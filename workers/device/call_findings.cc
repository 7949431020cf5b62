#include "workers/device/call_findings.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "analyzers/verify/message.h"
#include "common/base/crypto.h"
#include "workers/device/links.h"

namespace wavegate::engine {

void CallFindings::Add(const finding::Finding& finding, const std::string& call, const object::SourceLine& at,
                       const isa::Target& target) {
  constexpr size_t kFingerprintDigits = 16;
  const std::string kind(InfoOf(finding.kind).name);
  const std::string fingerprint =
      Sha256::Of(absl::StrCat(kind, " ", call, " ", PlaceText(at))).substr(0, kFingerprintDigits);
  if (!fingerprints_.insert(fingerprint).second) return;
  if (report_.name().empty()) {
    report_.set_name("the host's calls");
    report_.set_arch(target.Name());
    report_.add_analyses(v1::REPLAY);
  }
  v1::Finding& added = *report_.add_findings();
  added.set_kind(kind);
  added.set_severity(v1::ERROR);
  added.set_fingerprint(fingerprint);
  added.set_message(verify::Message(finding, call, ""));
  added.set_explains_fix(finding.explains_fix);
  added.set_resource(verify::ResourceName(finding));
  added.add_found_by(v1::REPLAY);
  v1::Location& location = *added.mutable_consumer();
  location.set_text(call);
  location.set_line(at.line);
  *(at.line == 0 ? location.mutable_address() : location.mutable_file()) = at.file;

  v1::DeviceEvent event;
  event.mutable_kernel()->set_number(UINT32_MAX);
  event.mutable_kernel()->set_file("the program");
  *event.mutable_kernel()->mutable_report() = report_;
  Tell(std::move(event));
}

}  // namespace wavegate::engine
