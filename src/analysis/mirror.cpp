#include "analysis/mirror.h"

#include "base/files.h"
#include "search/store/packing.h"

#include <filesystem>

namespace clew {
namespace {

namespace fs = std::filesystem;
using Query = Sandbox::Remote::Query;

enum Entry : uint8_t { Nothing, Unreadable, File, Folder, Link, EntryKinds };
constexpr uint64_t for_outline = 3;

void pack_entry(Packer& into, const Sandbox& sandbox, const std::string& host) {
  std::error_code error;
  const fs::file_type type = fs::symlink_status(host, error).type();
  if (type == fs::file_type::symlink) {
    into.number(Link).text(fs::read_symlink(host, error).native());
  } else if (type == fs::file_type::directory) {
    into.number(Folder);
    for (const fs::directory_entry& entry : fs::directory_iterator(host, error))
      into.text(entry.path().filename().native());
  } else if (type != fs::file_type::regular) {
    into.number(Nothing);
  } else if (const std::shared_ptr<const Blob> blob = sandbox.contents(host)) {
    into.number(File)
        .number(static_cast<uint64_t>(fs::status(host, error).permissions() & fs::perms::all))
        .text(blob->text());
  } else {
    into.number(Unreadable);
  }
}

/// A folder gets only the names of its entries, since the guest asks for each again.
void make_entry(Unpacker& from, const fs::path& path) {
  const uint64_t kind = from.below(EntryKinds);
  make_folder(kind == Folder ? path : path.parent_path());
  if (kind == Link) fs::create_symlink(from.text(), path);
  while (kind == Folder && !from.is_over()) append_to_file(path / fs::path(from.text()).filename(), "");
  if (kind != File && kind != Unreadable) return;
  const fs::perms permissions =
      kind == File ? static_cast<fs::perms>(from.below(01000)) | fs::perms::owner_read : fs::perms::none;
  write_file(path, kind == Unreadable ? "" : from.text());
  fs::permissions(path, permissions);
}

} // namespace

std::string answer_from(const Sandbox& sandbox, std::string_view question) {
  Unpacker from(question);
  const uint64_t query = from.below(for_outline + 1);
  Packer answer;
  if (query == for_outline) {
    answer.text(sandbox.working_folder()).text(sandbox.program_path());
    for (const auto& [folder, names] : sandbox.passages()) {
      answer.text(folder).number(names.size());
      for (const std::string& name : names) answer.text(name);
    }
    return answer.bytes;
  }
  const std::string path = sandbox.absolute(std::string(from.text()));
  if (static_cast<Query>(query) == Query::SystemLink) return answer.text(sandbox.system_link(path)).bytes;
  const std::string host =
      static_cast<Query>(query) == Query::Given ? sandbox.given(path) : sandbox.of_system(path);
  if (answer.text(host); !host.empty()) pack_entry(answer, sandbox, host);
  return answer.bytes;
}

void mirror_sandbox(const std::string& folder, std::function<std::string(std::string_view)> ask) {
  const std::string outline = ask(Packer().number(for_outline).bytes);
  Unpacker from(outline);
  Sandbox::Remote remote{std::string(from.text()), std::string(from.text())};
  while (!from.is_over()) {
    std::set<std::string>& names = remote.passages[std::string(from.text())];
    for (size_t left = from.count(); left > 0; --left) names.emplace(from.text());
  }
  remote.ask = [folder, ask = std::move(ask), answers = std::map<std::string, std::string>(),
                copies = std::map<std::string, std::string>()](Query query, const std::string& path) mutable {
    const std::string question = Packer().number(static_cast<uint64_t>(query)).text(path).bytes;
    if (const auto known = answers.find(question); known != answers.end()) return known->second;
    const std::string answer = ask(question);
    Unpacker told(answer);
    const std::string host(told.text());
    if (host.empty() || query == Query::SystemLink) return answers[question] = host;
    const auto [copy, is_new] = copies.try_emplace(
        host, fmt::format("{}/{}/{}", folder, copies.size(), fs::path(host).filename().native()));
    if (is_new) make_entry(told, copy->second);
    return answers[question] = copy->second;
  };
  Sandbox::use(std::move(remote));
}

} // namespace clew
