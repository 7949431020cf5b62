#include "analyzers/input/object/kpack.h"

#include <map>
#include <stdexcept>

#include "analyzers/input/object/elf_file.h"
#include "analyzers/input/object/msgpack.h"
#include "common/base/status_macros.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"

namespace wavegate::object {
namespace {

using llvm::support::endian::read32le;
using llvm::support::endian::read64le;
using msgpack::Value;

// The magic number, a 32-bit version, and the 64-bit offset of the table of contents.
constexpr size_t kHeaderBytes = 16;

std::string_view Part(std::string_view bytes, uint64_t offset, uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) throw std::runtime_error("it is cut short");
  return bytes.substr(offset, size);
}

// A count, then each frame after its length.
std::vector<std::string_view> SplitFrames(std::string_view bytes) {
  std::vector<std::string_view> frames;
  uint64_t offset = sizeof(uint32_t);
  for (uint32_t left = read32le(Part(bytes, 0, sizeof(uint32_t)).begin()); left > 0; --left) {
    const uint32_t size = read32le(Part(bytes, offset, sizeof(uint32_t)).begin());
    frames.push_back(Part(bytes, offset + sizeof(uint32_t), size));
    offset += sizeof(uint32_t) + size;
  }
  return frames;
}

std::vector<KpackMember> ReadContents(std::string_view archive, Value table) {
  const std::string_view scheme = table["compression_scheme"].Text();
  const bool is_packed = scheme == "zstd-per-kernel";
  if (!is_packed && scheme != "none") throw std::runtime_error("its kind of compression is not known");
  std::vector<std::string_view> stored;
  if (is_packed)
    stored = SplitFrames(Part(archive, table["zstd_offset"].Integer(), table["zstd_size"].Integer()));
  for (const Value blob : table["blobs"].Items())
    stored.push_back(Part(archive, blob["offset"].Integer(), blob["size"].Integer()));

  std::map<uint64_t, KpackMember> by_ordinal;
  for (const auto& [key, targets] : table["toc"].Fields()) {
    for (const auto& [target, entry] : targets.Fields()) {
      const uint64_t ordinal = entry["ordinal"].Integer(-1);
      if (ordinal >= stored.size()) throw std::runtime_error("it lists a code object that it does not hold");
      // A binary has one key for each translation unit: "lib/a.so#0", "lib/a.so#1".
      KpackMember member{std::string(key.substr(0, key.rfind('#'))), std::string(target), stored[ordinal]};
      if (is_packed) member.unpacked_size = entry["original_size"].Integer();
      by_ordinal.try_emplace(ordinal, std::move(member));
    }
  }
  if (by_ordinal.size() != stored.size())
    throw std::runtime_error("it holds a code object that it does not list");
  std::vector<KpackMember> members;
  uint64_t bytes = 0;
  for (auto& [ordinal, member] : by_ordinal) {
    bytes += member.stored.size();
    if (bytes > archive.size()) throw std::runtime_error("its code objects overlap");
    members.push_back(std::move(member));
  }
  return members;
}

}  // namespace

bool IsKpack(std::string_view bytes) { return bytes.starts_with("KPAK"); }

absl::StatusOr<std::vector<KpackMember>> ListKpack(std::string_view archive) {
  try {
    const std::string_view header = Part(archive, 0, kHeaderBytes);
    if (const uint32_t version = read32le(&header[4]); version != 1) {
      return absl::InvalidArgumentError("this .kpack archive has version " + std::to_string(version) +
                                        ", and wavegate reads 1");
    }
    const uint64_t table = read64le(&header[8]);
    const msgpack::Tree tree(Part(archive, table, archive.size() - table));
    return ReadContents(archive, tree.root());
  } catch (const std::runtime_error& error) {
    return Damaged(std::string("as a .kpack archive, ") + error.what());
  }
}

absl::StatusOr<std::vector<BundleEntry>> ReadKpackMember(const KpackMember& member,
                                                         const Limit& unpacked_bytes) {
  SharedBytes bytes{.view = member.stored};
  if (member.unpacked_size) {
    WAVEGATE_ASSIGN_OR_RETURN(bytes, Decompress(llvm::compression::Format::Zstd, member.stored,
                                                *member.unpacked_size, unpacked_bytes));
  }
  if (!bytes.view.starts_with(llvm::ELF::ElfMagic))
    return Damaged("the code of " + member.binary + " for " + member.target + " is not a code object");
  return std::vector<BundleEntry>{{.id = "amdgcn-amd-amdhsa--" + member.target, .bytes = bytes}};
}

absl::StatusOr<std::optional<KpackReference>> FindKpackReference(std::string_view host_elf) {
  WAVEGATE_ASSIGN_OR_RETURN(const Elf elf, Elf::Parse(host_elf));
  const ElfSection* section = elf.FindSection(".rocm_kpack_ref");
  if (section == nullptr || section->sh_type == llvm::ELF::SHT_NOBITS) return std::nullopt;
  WAVEGATE_ASSIGN_OR_RETURN(const auto contents, Checked(elf.file.getSectionContents(*section)));
  try {
    const msgpack::Tree tree{std::string_view(llvm::toStringRef(contents))};
    KpackReference reference{std::string(tree.root()["kernel_name"].Text())};
    for (const Value path : tree.root()["kpack_search_paths"].Items())
      reference.search_paths.emplace_back(path.Text());
    return reference;
  } catch (const std::runtime_error& error) {
    return Damaged(std::string("in its reference to a .kpack archive, ") + error.what());
  }
}

}  // namespace wavegate::object
