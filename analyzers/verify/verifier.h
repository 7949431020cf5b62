// Checks the kernels of one input file.
//
//   auto verifier = Verifier::Open(file, siblings, options);
//   for (size_t i = 0; i < (*verifier)->kernel_count(); ++i) Send((*verifier)->Verify(i, threads));
//
// Not thread-safe. It parses untrusted bytes with LLVM, so only the sandboxed engine calls it.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "analyzers/input/object/code_object.h"
#include "analyzers/verify/version.h"
#include "wavegate/v1/engine.pb.h"

namespace wavegate::verify {

class Verifier {
 public:
  // `siblings` are what the file may refer to by name: its .dat, included sources, helper kernels, arrays.
  // All bytes must outlive the Verifier. Bad input is InvalidArgument and input past a limit is
  // ResourceExhausted, each with a message for the user. A file that is sound but has nothing to check
  // (no GPU code, or no kernel that the options select) is NotFound.
  static absl::StatusOr<std::unique_ptr<Verifier>> Open(object::InputFile file,
                                                        std::vector<object::InputFile> siblings,
                                                        const v1::CheckOptions& options);
  virtual ~Verifier() = default;

  // The file's name, hash and notes, with no kernels. Hashing a large file takes time.
  virtual v1::FileReport DescribeFile() const = 0;
  // The kernels that the options select, in file order.
  virtual size_t kernel_count() const = 0;
  // A kernel's name and target, without decoding it.
  virtual v1::KernelReport DescribeKernel(size_t index) const = 0;
  // Its findings, replays and gaps. The verdict is left to the report, which applies `fail_on`.
  // If a replay follows the static pass, `before_replay` first gets the report so far, in case that never
  // ends.
  using Interim = std::function<void(v1::KernelReport)>;
  virtual v1::KernelReport Verify(size_t index, int threads, const Interim& before_replay) = 0;
  // Its disassembly alone. Empty if it cannot be loaded.
  virtual v1::Listing List(size_t index) = 0;
  // These two serve a cache of reports; engine.proto describes them.
  virtual v1::KernelIdentity Identify(size_t index) = 0;
  virtual v1::KnownKernel Move(size_t index, v1::KnownKernel known) = 0;
  // Edits that repair source, or else where the waits belong.
  virtual v1::RepairReply Repair(const v1::RepairRequest& request) = 0;
};

}  // namespace wavegate::verify
