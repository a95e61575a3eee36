#include "analysis/vm/snapshot.h"

#include "analysis/vm/qemu/devices.h"
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "loader/text_file.h"
#include "memory/page.h"

#include <algorithm>
#include <filesystem>
#include <fstream>

namespace clew::vm {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view title = "clew-snapshot ", symbolic_hardware = "symbolic-hardware";
constexpr uint64_t format_version = 1;

void list_fields(auto&& field, auto& snapshot) {
  field("machine", snapshot.hardware.machine), field("memory", snapshot.hardware.memory);
  field("state", snapshot.state_size), field("devices-at", snapshot.devices_at);
  field("identity", snapshot.identity), field("program", snapshot.program);
  field("waiting", snapshot.is_waiting);
}

void check_size(const std::string& path, uint64_t expected) {
  if (const uint64_t size = Blob::of_file(path)->bytes().size(); size != expected)
    throw UserError("{} is {}: it has {} bytes, and was saved with {}", escaped(path),
                    size < expected ? "truncated" : "damaged", size, expected);
}

/// QEMU saves that its debugger has stopped the machine, but aborts when it reads that back.
void mark_as_paused(const Blob& stream, std::span<const SavedDevice> devices) {
  constexpr char paused[] = "paused";
  const auto device = std::ranges::find(devices, "globalstate", &SavedDevice::name);
  if (device == devices.end() || device->bytes("runstate").size() < sizeof paused) return;
  std::fstream file(stream.path(), std::ios::binary | std::ios::in | std::ios::out);
  file.seekp(device->bytes("runstate").data() - stream.text().data()).write(paused, sizeof paused);
}

} // namespace

bool Snapshot::is_one(const std::string& folder) {
  const std::string path = Snapshot{folder}.manifest_file();
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return false;
  const std::string text = read_file(path);
  const std::vector<std::string_view> lines = lines_of(text, path);
  return !lines.empty() && lines[0].starts_with(title);
}

Snapshot Snapshot::open(const std::string& folder) {
  Snapshot snapshot{folder};
  const std::string path = snapshot.manifest_file();
  if (!is_one(folder))
    throw UserError("{} is not a snapshot; give a folder that clew vm snapshot has made", escaped(folder));
  const std::string text = read_file(path);
  const std::vector<std::string_view> lines = lines_of(text, path);
  if (const std::string_view format = lines[0].substr(title.size()); number_in(format, 10) != format_version)
    throw UserError("{} has format {}, and this clew reads format {}; make the snapshot again",
                    escaped(folder), escaped(format), format_version);

  const auto values_of = [&](std::string_view key) {
    std::vector<std::string> values;
    for (const std::string_view line : lines)
      if (line.substr(0, line.find(' ')) == key) values.emplace_back(trimmed(line.substr(key.size())));
    return values;
  };
  snapshot.hardware.devices = values_of("device");
  snapshot.has_symbolic_hardware = !values_of(symbolic_hardware).empty();
  list_fields(
      [&]<class Field>(std::string_view key, Field& field) {
        const std::vector<std::string> values = values_of(key);
        if (values.size() != 1 || (std::is_integral_v<Field> && !number_in(values[0], 10)))
          throw UserError("{} is truncated or damaged: it does not give one {}", escaped(path), key);
        if constexpr (std::is_integral_v<Field>)
          field = static_cast<Field>(*number_in(values[0], 10));
        else
          field = values[0];
      },
      snapshot);
  if (snapshot.program.find('/') != std::string::npos)
    throw UserError("{} is damaged: its program is not a plain name", escaped(path));
  check_size(snapshot.memory_file(), snapshot.hardware.memory);
  check_size(state_file(folder), snapshot.state_size);
  return snapshot;
}

Snapshot Snapshot::unpack(const std::string& folder, std::string_view name) {
  Snapshot snapshot{folder};
  const auto stream = Blob::of_file(state_file(folder));
  // Pages of zeros stay holes.
  std::ofstream memory(snapshot.memory_file(), std::ios::binary);
  std::vector<bool> is_written;
  const StreamOutline outline = read_pages(*stream, name, [&](uint64_t offset, std::string_view bytes) {
    static const std::string zeros(page_size, 0);
    is_written.resize(std::max(is_written.size(), offset / page_size + 1));
    if (bytes.empty() && !is_written[offset / page_size]) return;
    is_written[offset / page_size] = true;
    memory.seekp(offset).write(bytes.empty() ? zeros.data() : bytes.data(), page_size);
  });
  memory.close();
  std::error_code error;
  fs::resize_file(snapshot.memory_file(), outline.memory_size, error);
  if (!memory || error) throw UserError("cannot write {}", escaped(snapshot.memory_file()));
  mark_as_paused(*stream, read_devices(*stream, name, outline.devices_at));

  snapshot.hardware = {outline.machine, outline.memory_size};
  snapshot.state_size = stream->bytes().size();
  snapshot.devices_at = outline.devices_at;
  snapshot.identity = std::hash<std::string_view>()(stream->text().substr(outline.devices_at));
  return snapshot;
}

void Snapshot::write_manifest() const {
  std::string text = fmt::format("{}{}\n", title, format_version);
  const auto add = [&]<class Field>(std::string_view key, const Field& field) {
    const std::string line =
        fmt::format(fmt::runtime(std::is_integral_v<Field> ? "{} {:d}" : "{} {}"), key, field);
    if (line.find_first_of("\r\n") != std::string::npos)
      throw UserError("a snapshot's {} cannot have a line break in its name", key);
    text += line + '\n';
  };
  for (const std::string& device : hardware.devices) add("device", device);
  if (has_symbolic_hardware) add(symbolic_hardware, true);
  list_fields(add, *this);
  write_file(manifest_file(), text);
}

pc::SavedMachine Snapshot::machine() const {
  const auto stream = Blob::of_file(state_file(folder));
  return machine_of(read_devices(*stream, stream->path(), devices_at),
                    Blob::of_file(fs::absolute(memory_file())));
}

} // namespace clew::vm
