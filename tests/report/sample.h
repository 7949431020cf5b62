#pragma once

#include <google/protobuf/text_format.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "common/report/assemble.h"

namespace wavegate::report {

template <typename Message>
Message FromText(const std::string& text) {
  Message message;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &message)) << text;
  return message;
}

// The report on one file whose kernels are given in Protobuf's text format.
inline v1::Report ReportOn(const std::vector<std::string>& kernels, const std::string& options = "") {
  auto file = FromText<v1::FileReport>("name: 'a.s' sha256: 'f11e'");
  for (const std::string& kernel : kernels) *file.add_kernels() = FromText<v1::KernelReport>(kernel);
  return Assemble({file}, FromText<v1::CheckOptions>(options), "engine 1");
}

}  // namespace wavegate::report
