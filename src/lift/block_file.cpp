#include "lift/block_file.h"

#include "base/error.h"
#include "base/files.h"

#include <algorithm>
#define XXH_INLINE_ALL
#include <xxhash.h>

namespace clew::lift {
namespace {

namespace fs = std::filesystem;

constexpr uintmax_t folder_limit = 256 << 20;
constexpr size_t file_limit = 32 << 20;

/// Then the index, then the records.
struct FileHeader {
  uint64_t checksum; ///< of the rest of the file
  uint64_t count;
};

/// Then the block's bytes, assumptions, code and resume puts.
struct RecordHeader {
  SlotSet reads, writes, kills;
  uint16_t bytes, assumptions, code, resume_puts;
  uint16_t guest_instructions, last_start;
  Lifted::End end;
  bool reads_float_flags;
};

uint64_t checksum_of(std::string_view file) {
  return XXH3_64bits(file.data() + sizeof(uint64_t), file.size() - sizeof(uint64_t));
}

template <class Items>
void append(std::string& file, const Items& items) {
  file.append(reinterpret_cast<const char*>(items.data()), items.size() * sizeof items[0]);
}

template <class Items>
void take(const char*& next, Items& items, size_t count) {
  items.resize(count);
  if (count != 0) std::memcpy(static_cast<void*>(items.data()), next, count * sizeof items[0]);
  next += count * sizeof items[0];
}

void write_record(std::string& records, const Lifted& lifted) {
  const ir::Block& block = lifted.block;
  const auto count = [](const auto& items) { return static_cast<uint16_t>(items.size()); };
  append(records, std::array{RecordHeader{block.reads, block.writes, block.kills, count(block.bytes),
                                          count(block.assumptions), count(block.code),
                                          count(block.resume_puts), block.guest_instructions,
                                          lifted.last_start, lifted.end, block.reads_float_flags}});
  append(records, block.bytes);
  append(records, block.assumptions);
  append(records, block.code);
  append(records, block.resume_puts);
}

Lifted read_record(uint64_t address, const char* next) {
  RecordHeader header;
  std::memcpy(static_cast<void*>(&header), next, sizeof header);
  next += sizeof header;
  Lifted lifted{.block = {.address = address,
                          .guest_instructions = header.guest_instructions,
                          .reads_float_flags = header.reads_float_flags,
                          .reads = header.reads,
                          .writes = header.writes,
                          .kills = header.kills},
                .end = header.end,
                .last_start = header.last_start};
  take(next, lifted.block.bytes, header.bytes);
  take(next, lifted.block.assumptions, header.assumptions);
  take(next, lifted.block.code, header.code);
  take(next, lifted.block.resume_puts, header.resume_puts);
  return lifted;
}

} // namespace

BlockFile::BlockFile(fs::path path) : path_(std::move(path)) {
  std::error_code error;
  if (!fs::is_regular_file(path_, error)) return;
  try {
    file_ = Blob::of_file(path_);
  } catch (const UserError&) {
    return;
  }
  const std::string_view text = file_->text();
  const auto* header = reinterpret_cast<const FileHeader*>(text.data());
  if (text.size() < sizeof *header || header->checksum != checksum_of(text)) return;
  index_ = {reinterpret_cast<const Entry*>(header + 1), header->count};
  records_ = text.substr(sizeof *header + index_.size_bytes());
}

std::optional<Lifted> BlockFile::find(const LiftRequest& request) const {
  auto entry = std::ranges::lower_bound(index_, request.address, {}, &Entry::address);
  for (; entry != index_.end() && entry->address == request.address; ++entry)
    if (Lifted lifted = read_record(entry->address, &records_[entry->offset]); lifted.answers(request))
      return lifted;
  return std::nullopt;
}

bool BlockFile::save() {
  if (added_.empty()) return false;
  // A file that has grown this large is mostly of code that has since changed.
  const bool keeps_old = records_.size() < file_limit;
  std::vector<Entry> index(index_.begin(), keeps_old ? index_.end() : index_.begin());
  std::string records(keeps_old ? records_ : "");
  for (const Lifted* lifted : added_) {
    index.push_back({lifted->block.address, records.size()});
    write_record(records, *lifted);
  }
  std::ranges::stable_sort(index, {}, &Entry::address);

  std::string file;
  file.reserve(sizeof(FileHeader) + index.size() * sizeof(Entry) + records.size());
  append(file, std::array{FileHeader{0, index.size()}});
  append(file, index);
  file += records;
  const uint64_t checksum = checksum_of(file);
  std::memcpy(file.data(), &checksum, sizeof checksum);
  try {
    make_folder(path_.parent_path());
    write_file(path_, file);
  } catch (const UserError&) {
    return false;
  }
  return !file_;
}

void BlockFile::trim(const fs::path& folder) {
  std::error_code error;
  std::vector<std::tuple<fs::file_time_type, uintmax_t, fs::path>> files;
  uintmax_t total = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    const uintmax_t size = entry.file_size(error);
    if (error || entry.path().extension() != ".blocks") continue;
    files.emplace_back(entry.last_write_time(error), size, entry.path());
    total += size;
  }
  constexpr size_t most_files = 200;
  std::ranges::sort(files);
  for (size_t i = 0; total > folder_limit || files.size() - i > most_files; ++i) {
    total -= std::get<uintmax_t>(files[i]);
    fs::remove(std::get<fs::path>(files[i]), error);
  }
}

} // namespace clew::lift
