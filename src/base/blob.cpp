#include "base/blob.h"

#include "base/error.h"
#include "base/text.h"

#include <cerrno>
#include <cstring>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace clew {

std::shared_ptr<const Blob> Blob::of_file(const std::string& path) {
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) throw UserError("cannot open {}: {}", escaped(path), std::strerror(errno));
  const std::unique_ptr<const int, void (*)(const int*)> closer(&descriptor,
                                                                [](const int* open) { close(*open); });

  struct stat status {};
  fstat(descriptor, &status);
  if (S_ISDIR(status.st_mode)) throw UserError("{} is a folder, not a file", escaped(path));
  if (!S_ISREG(status.st_mode)) throw UserError("{} is not a regular file", escaped(path));

  std::shared_ptr<Blob> blob(new Blob);
  blob->path_ = path;
  if (status.st_size == 0) return blob;
  void* start = mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (start == MAP_FAILED) throw UserError("cannot read {}: {}", escaped(path), std::strerror(errno));
  blob->bytes_ = {static_cast<const uint8_t*>(start), static_cast<size_t>(status.st_size)};
  blob->mapped_ = true;
  return blob;
}

std::shared_ptr<const Blob> Blob::of_bytes(std::string bytes) {
  std::shared_ptr<Blob> blob(new Blob);
  blob->owned_ = std::move(bytes);
  blob->bytes_ = {reinterpret_cast<const uint8_t*>(blob->owned_.data()), blob->owned_.size()};
  return blob;
}

Blob::~Blob() {
  if (mapped_) munmap(const_cast<uint8_t*>(bytes_.data()), bytes_.size());
}

} // namespace clew
