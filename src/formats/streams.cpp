#include "formats/streams.h"

#include "base/error.h"
#include "base/text.h"

#include <filesystem>
#include <utility>

namespace clew {

void refuse_to_replace(const std::string& output, const std::vector<std::string>& read) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(output, error)) return;
  for (const std::string& path : read)
    if (std::filesystem::equivalent(output, path, error))
      throw UserError("{} is read here, so it cannot be the output", escaped(output));
}

OutputStream::OutputStream(std::string path)
    : path_(std::move(path)), file_(path_ == "-" ? OwnedFile(stdout, std::fflush)
                                                 : OwnedFile(std::fopen(path_.c_str(), "wb"), std::fclose)) {
  if (!file_) fail();
  buffer_.resize(1 << 17);
}

void OutputStream::fail() const {
  throw UserError("cannot write {}: {}", escaped(path_), std::strerror(errno));
}

void OutputStream::spill(std::string_view more) {
  for (const std::string_view bytes : {std::string_view(buffer_.data(), used_), more})
    if (!bytes.empty() && std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size()) fail();
  used_ = 0;
}

void OutputStream::close() {
  spill({});
  if (file_.get_deleter()(file_.release()) != 0) fail();
}

InputStream::InputStream(std::string path)
    : path_(std::move(path)), file_(std::fopen(path_.c_str(), "rb"), std::fclose) {
  if (!file_) throw UserError("cannot read {}: {}", escaped(path_), std::strerror(errno));
  buffer_.resize(1 << 20);
}

bool InputStream::read_more() {
  std::memmove(buffer_.data(), buffer_.data() + start_, end_ - start_);
  end_ -= std::exchange(start_, 0);
  const size_t count = std::fread(buffer_.data() + end_, 1, buffer_.size() - end_, file_.get());
  if (std::ferror(file_.get())) throw UserError("cannot read {}: {}", escaped(path_), std::strerror(errno));
  end_ += count;
  return count != 0;
}

} // namespace clew
