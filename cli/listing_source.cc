#include "cli/listing_source.h"

#include <algorithm>
#include <utility>

namespace wavegate::cli {
namespace {

template <typename Message>
size_t IndexOf(const google::protobuf::RepeatedPtrField<Message>& all, const Message* one) {
  return std::find(all.pointer_begin(), all.pointer_end(), one) - all.pointer_begin();
}

}  // namespace

ListingSource::ListingSource(const v1::Report& report, std::span<const runner::Input> inputs,
                             const v1::CheckOptions& options)
    : report_(report), inputs_(inputs), options_(options) {}

const v1::Listing* ListingSource::Find(const diff::KernelVersion& version) {
  if (version.kernel == nullptr || version.kernel->code_sha256().empty()) return nullptr;
  if (version.kernel->has_listing()) return &version.kernel->listing();
  if (open_file_ != version.file) {
    engine_.reset();
    open_file_ = version.file;
    auto engine =
        runner::Engine::Open(runner::DefaultEngine(), inputs_[IndexOf(report_.files(), version.file)],
                             options_, {}, runner::Engine::Role::kHelper);
    if (engine.ok()) engine_ = *std::move(engine);
  }
  if (engine_ == nullptr) return nullptr;
  absl::StatusOr<v1::Listing> listing = engine_->List(IndexOf(version.file->kernels(), version.kernel));
  if (!listing.ok()) open_file_ = nullptr;
  if (!listing.ok() || listing->form_of().empty()) return nullptr;
  last_ = *std::move(listing);
  return &last_;
}

}  // namespace wavegate::cli
