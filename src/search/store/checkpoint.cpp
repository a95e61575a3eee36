#include "search/store/checkpoint.h"

#include "base/error.h"
#include "base/text.h"

#include <filesystem>
#include <sstream>
#include <utility>

namespace clew {
namespace {

namespace fs = std::filesystem;
constexpr std::string_view mark = "clew-checkpoint";

std::string routes_name(uint64_t generation) { return fmt::format("routes-{}", generation); }

bool is_own_name(const std::string& name) {
  const auto is_numbered = [&](std::string_view stem, std::string_view tail) {
    return name.starts_with(stem) && name.ends_with(tail) &&
           std::min(name.find_first_not_of("0123456789", stem.size()), name.size()) ==
               name.size() - tail.size();
  };
  return name == "head" || name == "notes" || is_numbered("routes-", "") || is_numbered("head.", ".part");
}

std::string text_of(const Checkpoint::Head& head) {
  const std::string line = fmt::format("{} {} {} {} {}", mark, Checkpoint::format, head.generation,
                                       head.routes_size, head.notes_size);
  return fmt::format("{} {:016x}\n", line, checksum(line));
}

std::string existing(const std::string& folder, bool resumes) {
  std::error_code error;
  if (!resumes)
    make_folder(folder);
  else if (!fs::exists(fs::path(folder) / "head", error))
    throw UserError("{} holds no checkpoint; give the folder that --checkpoint named", escaped(folder));
  return folder;
}

} // namespace

Checkpoint::Checkpoint(std::string folder, bool resumes)
    : folder_(std::move(folder)), lock_(existing(folder_, resumes)) {
  if (resumes)
    read_head();
  else if (fs::exists(fs::path(folder_) / "head"))
    throw UserError("{} holds a checkpoint already; continue it with --resume, or give a new folder",
                    escaped(folder_));
  else if (!fs::is_empty(folder_))
    throw UserError("{} is not empty; give --checkpoint a new or empty folder", escaped(folder_));
  thread_ = std::jthread([this](const std::stop_token& done) { work(done); });
}

void Checkpoint::read_head() {
  const std::string path = fs::path(folder_) / "head", text = read_file(path);
  std::istringstream words(text);
  std::string first;
  uint64_t version = 0;
  words >> first >> version >> head_.generation >> head_.routes_size >> head_.notes_size;
  if (first != mark) throw UserError("{} is damaged, or is not of a checkpoint of Clew", escaped(path));
  if (version > format)
    throw UserError("{} has format {}, and this clew reads formats up to {}; use a newer release",
                    escaped(folder_), version, format);
  if (text != text_of(head_)) throw UserError("{} is damaged: it fails its checksum", escaped(path));
}

bool Checkpoint::owns(const std::string& path) const {
  std::error_code error;
  return fs::equivalent(path, folder_, error) ||
         (is_own_name(fs::path(path).filename()) &&
          fs::equivalent(fs::path(path).parent_path(), folder_, error));
}

std::shared_ptr<RecordFile> Checkpoint::open_notes(bool is_new) const {
  return RecordFile::open(fs::path(folder_) / "notes", is_new);
}

std::shared_ptr<RecordFile> Checkpoint::open_routes(uint64_t generation, bool is_new) const {
  return RecordFile::open(fs::path(folder_) / routes_name(generation), is_new);
}

void Checkpoint::publish(uint64_t generation, const std::shared_ptr<RecordFile>& routes,
                         const std::shared_ptr<RecordFile>& notes, bool at_once) {
  {
    const std::lock_guard lock(mutex_);
    if (error_) std::rethrow_exception(error_);
    pending_ = {{generation, routes->size(), notes->size()}, routes, notes};
  }
  if (at_once) write_pending();
}

void Checkpoint::write_pending() {
  const std::lock_guard order(writing_);
  std::unique_lock lock(mutex_);
  const std::optional<Pending> pending = std::exchange(pending_, std::nullopt);
  lock.unlock();
  if (!pending) return;
  pending->routes->sync();
  pending->notes->sync();
  write_file(fs::path(folder_) / "head", text_of(pending->head), true);
  lock_.sync();
  std::error_code ignored;
  if (pending->head.generation > 0)
    fs::remove(fs::path(folder_) / routes_name(pending->head.generation - 1), ignored);
}

/// The disk may take long, which no worker is to wait for.
void Checkpoint::work(const std::stop_token& done) {
  std::unique_lock lock(mutex_);
  std::condition_variable_any never;
  while (!never.wait_for(lock, done, std::chrono::seconds(1), [&] { return done.stop_requested(); })) {
    lock.unlock();
    std::exception_ptr error;
    try {
      write_pending();
    } catch (const UserError&) {
      error = std::current_exception();
    }
    lock.lock();
    if (error) error_ = error;
  }
}

void Checkpoint::remove() {
  thread_ = {};
  std::error_code ignored;
  for (const std::string& name : {std::string("head"), std::string("notes"), routes_name(0)})
    fs::remove(fs::path(folder_) / name, ignored);
}

} // namespace clew
