#include "search/store/record_file.h"

#include "base/error.h"
#include "base/text.h"

#include <cstring>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utility>
#define XXH_INLINE_ALL
#include <xxhash.h>

namespace clew {
namespace {

struct Header {
  uint64_t size, checksum;
};

} // namespace

uint64_t checksum(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

std::shared_ptr<RecordFile> RecordFile::open(const std::string& path, bool is_new) {
  const int descriptor =
      ::open(path.c_str(), O_RDWR | O_CLOEXEC | O_NOFOLLOW | (is_new ? O_CREAT | O_TRUNC : 0), 0666);
  struct stat status {};
  if (descriptor < 0 || fstat(descriptor, &status) != 0)
    throw UserError("cannot open {}: {}", escaped(path), std::strerror(errno));
  return std::make_shared<RecordFile>(descriptor, escaped(path), status.st_size);
}

std::shared_ptr<RecordFile> RecordFile::temporary() {
  // What lies in /tmp is often held in memory.
  const char* const given = std::getenv("TMPDIR");
  const std::string folder = given && *given ? given : "/var/tmp";
  std::string path = folder + "/clew-XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) throw UserError("cannot make a file in {}: {}", escaped(folder), std::strerror(errno));
  unlink(path.c_str());
  return std::make_shared<RecordFile>(descriptor, "a temporary file in " + escaped(folder), 0);
}

RecordFile::~RecordFile() { close(descriptor_); }

void RecordFile::fail(std::string_view action) const {
  throw UserError("cannot {} {}: {}", action, name_, std::strerror(errno));
}

void RecordFile::refuse(uint64_t offset) const {
  throw UserError("{} is damaged: {}", name_,
                  offset >= size_ ? "it is cut short"
                                  : fmt::format("the record at byte {} fails its checksum", offset));
}

uint64_t RecordFile::append(std::string_view record) {
  if (written_ > size_ && ftruncate(descriptor_, static_cast<off_t>(size_)) != 0) fail("write");
  const Header header{record.size(), checksum(record)};
  const std::string bytes = std::string(reinterpret_cast<const char*>(&header), sizeof header).append(record);
  written_ = size_ + bytes.size();
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t count =
        pwrite(descriptor_, &bytes[done], bytes.size() - done, static_cast<off_t>(size_ + done));
    if (count < 0) fail("write");
    done += count;
  }
  return std::exchange(size_, written_);
}

std::optional<std::string> RecordFile::try_read(uint64_t& offset) const {
  const auto fill = [&](void* into, size_t size, uint64_t from) {
    const ssize_t count = pread(descriptor_, into, size, static_cast<off_t>(from));
    if (count < 0) fail("read");
    return static_cast<size_t>(count) == size;
  };
  Header header{};
  const uint64_t start = offset + sizeof header;
  if (start > size_ || !fill(&header, sizeof header, offset) || header.size > size_ - start)
    return std::nullopt;
  std::string record(header.size, 0);
  if (!fill(record.data(), record.size(), start) || checksum(record) != header.checksum) return std::nullopt;
  offset = start + record.size();
  return record;
}

std::string RecordFile::read(uint64_t& offset) const {
  std::optional<std::string> record = try_read(offset);
  if (!record) refuse(offset);
  return std::move(*record);
}

void RecordFile::sync() const {
  if (fdatasync(descriptor_) != 0) fail("write");
}

} // namespace clew
