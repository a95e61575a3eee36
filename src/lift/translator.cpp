#include "lift/translator.h"

#include "base/bits.h"
#include "lift/block_file.h"
#include "lifter_version.h"

#include <fmt/core.h>
#include <mutex>
#include <unordered_map>

namespace clew {

struct Translator::Parts {
  const Arch& arch;
  std::filesystem::path folder;
  std::mutex mutex;
  std::optional<lift::Lifter> lifter; ///< made when the cache first misses
  std::unordered_multimap<uint64_t, lift::Lifted> blocks;
  std::unordered_map<uint64_t, lift::BlockFile> files;

  /// Code that rewrites itself has many blocks at one address, so their first bytes are part of the key.
  static uint64_t key_of(const LiftRequest& request) {
    uint64_t start = 0;
    std::memcpy(&start, request.code.data(), std::min(sizeof start, request.code.size()));
    return mix(request.address, start);
  }

  lift::BlockFile* file_of(uint64_t origin) {
    if (origin == 0 || folder.empty()) return nullptr;
    if (const auto known = files.find(origin); known != files.end()) return &known->second;
    const std::string name = fmt::format("{}-{:016x}.blocks", arch.name, mix(CLEW_SOURCE_HASH, origin));
    return &files.try_emplace(origin, folder / name).first->second;
  }
};

Translator::Translator(const Arch& arch, std::string cache_folder)
    : parts_(new Parts{arch, std::move(cache_folder)}) {}
Translator::~Translator() = default;

const Arch& Translator::arch() const { return parts_->arch; }

const ir::Block& Translator::translate(const LiftRequest& request) {
  const std::lock_guard lock(parts_->mutex);
  const uint64_t key = Parts::key_of(request);
  for (auto [known, end] = parts_->blocks.equal_range(key); known != end; ++known)
    if (known->second.block.address == request.address && known->second.answers(request))
      return known->second.block;

  lift::BlockFile* file = parts_->file_of(request.origin);
  if (auto saved = file ? file->find(request) : std::nullopt)
    return parts_->blocks.emplace(key, std::move(*saved))->second.block;

  if (!parts_->lifter) parts_->lifter.emplace(parts_->arch);
  const lift::Lifted& lifted = parts_->blocks.emplace(key, parts_->lifter->lift(request))->second;
  if (file && lifted.end != lift::Lifted::End::NoCode) file->add(lifted);
  return lifted.block;
}

void Translator::save() {
  const std::lock_guard lock(parts_->mutex);
  bool has_new_file = false;
  for (auto& [origin, file] : parts_->files) has_new_file |= file.save();
  if (has_new_file) lift::BlockFile::trim(parts_->folder);
  parts_->files.clear();
}

} // namespace clew
