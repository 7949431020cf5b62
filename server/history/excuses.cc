#include "server/history/excuses.h"

#include <map>
#include <memory>
#include <vector>

#include "common/diff/matching.h"
#include "server/store/kernel_id.h"

namespace wavegate::store {
namespace {

struct Decision {
  int64_t id = 0;
  // Empty unless it accepts the finding.
  std::string excuse;
};

void KeepLatest(Decision& latest, const Decision& other) {
  if (other.id > latest.id) latest = other;
}

class Decisions {
 public:
  Decisions(Session& sql, int64_t job) {
    for (const Row& row : sql.Query(R"sql(
        SELECT fingerprint || cause, kernel_id, id,
               $2 || CASE state WHEN 'ACCEPTED' THEN 'accepted' WHEN 'FALSE_POSITIVE' THEN 'false' END
                  || ' by ' || author || ': ' || reason,
               finding_kernel, encode(finding, 'base64')
        FROM triage WHERE repository = (SELECT coalesce(labels ->> 'repository', '') FROM jobs WHERE number = $1)
        ORDER BY id)sql",
                                    {job, kTriagedAs})) {
      const Decision decision = {row.Integer(2), row.Text(3)};
      by_name_[{row.Text(0), row.Text(1)}] = decision;
      if (row.Text(5).empty()) continue;
      auto finding = row.Parse<v1::Finding>(5);
      finding.clear_excerpt();
      Version& version = versions_[row.Text(4)][finding.lineage().code()];
      version[row.Text(0)] = {std::move(finding), decision};
    }
  }

  std::vector<std::string> ExcusesFor(const v1::KernelReport& kernel) const {
    const std::string id = KernelId(kernel);
    std::vector<diff::Claim> claims;
    for (const v1::Finding& finding : kernel.findings()) diff::AddClaims(finding, claims);
    std::map<const v1::Finding*, Decision> latest;
    for (const diff::Claim& claim : claims) {
      for (const std::string& name : {*claim.fingerprint, claim.finding->cause()}) {
        for (const std::string& scope : {id, std::string()}) {
          if (const auto found = by_name_.find({name, scope}); found != by_name_.end())
            KeepLatest(latest[claim.finding], found->second);
        }
      }
    }
    if (const auto versions = versions_.find(id); versions != versions_.end() && !claims.empty()) {
      for (const auto& [code, version] : versions->second) {
        // In the code that it was made on, a decision covers no other finding of the same load.
        if (code != claims[0].lineage->code()) Follow(version, claims, latest);
      }
    }
    std::vector<std::string> excuses;
    for (const v1::Finding& finding : kernel.findings()) excuses.push_back(latest[&finding].excuse);
    return excuses;
  }

 private:
  // The findings of one version of a kernel that were decided on, by fingerprint.
  using Version = std::map<std::string, std::pair<v1::Finding, Decision>>;

  static void Follow(const Version& version, const std::vector<diff::Claim>& claims,
                     std::map<const v1::Finding*, Decision>& latest) {
    std::vector<diff::Claim> decided;
    for (const auto& [fingerprint, entry] : version) diff::AddClaims(entry.first, decided);
    diff::Matcher matcher(decided, claims);
    matcher.Match();
    for (size_t j = 0; j < claims.size(); ++j) {
      if (const std::optional<size_t> partner = matcher.PartnerOfLater(j))
        KeepLatest(latest[claims[j].finding], version.at(decided[*partner].finding->fingerprint()).second);
    }
  }

  // By fingerprint or cause, and kernel id, which is empty for every kernel.
  std::map<std::pair<std::string, std::string>, Decision> by_name_;
  // By kernel id, then by Lineage.code.
  std::map<std::string, std::map<std::string, Version>> versions_;
};

}  // namespace

report::Excuse LoadExcuses(Session& sql, int64_t job) {
  return [decisions = std::make_shared<const Decisions>(sql, job)](const v1::KernelReport& kernel) {
    return decisions->ExcusesFor(kernel);
  };
}

}  // namespace wavegate::store
