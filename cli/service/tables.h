// The server's answers as text for people. Text from users is made printable.
#pragma once

#include <string>

#include "wavegate/v1/history.pb.h"
#include "wavegate/v1/service.pb.h"

namespace wavegate::cli {

// One line: the state, and how far it has got.
std::string Status(const v1::Job& job);

std::string ToText(const v1::Job& job);
std::string ToText(const v1::ListJobsResponse& list);
std::string ToText(const v1::ListKernelsResponse& list);
std::string ToText(const v1::ListFindingsResponse& list);
std::string ToText(const v1::ListArtifactsResponse& list);
std::string ToText(const v1::ListKernelHistoryResponse& list);
std::string ToText(const v1::DeleteCommitResponse& deleted);
std::string ToText(const v1::ListTokensResponse& list);
// Its secret alone if it has one, so that the output can be saved as a token file.
std::string ToText(const v1::Token& token);

}  // namespace wavegate::cli
