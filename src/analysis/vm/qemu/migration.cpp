#include "analysis/vm/qemu/migration.h"

#include "base/error.h"
#include "base/json_depth.h"
#include "base/text.h"
#include "memory/page.h"

#include <nlohmann/json.hpp>

namespace clew::vm {
namespace {

using Json = nlohmann::json;

enum Section : uint8_t { Over, Start, Part, End, Full, Subsection, Layout, Configuration, Footer = 0x7e };
/// The low bits of a page's offset.
enum PageFlag : uint16_t {
  Filled = 2,
  Blocks = 4,
  Whole = 8,
  LastOfSection = 0x10,
  SameBlock = 0x20,
  Flush = 0x200
};

constexpr std::string_view main_memory = "pc.ram";
/// Above this, QEMU's machines move some of the RAM out of the way of devices.
constexpr uint64_t most_memory = uint64_t{2} << 30;

class Reader {
public:
  Reader(const Blob& stream, std::string_view name, uint64_t at)
      : at(at), text_(stream.text()), name_(name) {}

  std::string_view take(uint64_t size) {
    if (at > text_.size() || size > text_.size() - at)
      throw UserError("{} is truncated: it ends after {} bytes, before QEMU had saved everything",
                      escaped(name_), text_.size());
    return text_.substr(std::exchange(at, at + size), size);
  }
  uint64_t number(unsigned size) { return big_endian(take(size)); }
  std::string_view name() { return take(number(1)); }
  uint8_t next() {
    const uint8_t byte = number(1);
    return --at, byte;
  }
  void skip_footer() {
    if (next() == Footer) take(5);
  }
  [[noreturn]] void refuse(std::string_view fault) const {
    throw UserError("{} cannot be read at byte {}: {}", escaped(name_), at, fault);
  }

  /// The arrays of a layout multiply where they nest.
  void count_field() {
    constexpr uint64_t most = 1 << 20;
    if (++fields_ > most) refuse(fmt::format("its devices have more than {} fields", most));
  }

  uint64_t at;

private:
  std::string_view text_, name_;
  uint64_t fields_ = 0;
};

uint64_t read_blocks(Reader& reader, uint64_t total) {
  uint64_t main_size = 0;
  while (total != 0) {
    const std::string_view block = reader.name();
    const uint64_t size = reader.number(8);
    if (size > total) reader.refuse("its list of memory is damaged");
    total -= size;
    if (block == main_memory) main_size = size;
  }
  if (main_size == 0) reader.refuse("it has no pc.ram, so it is not of an x86 PC with plain -m memory");
  if (main_size > most_memory) reader.refuse("the machine has more than 2 GiB of memory");
  return main_size;
}

void read_memory_section(Reader& reader, StreamOutline& outline, std::string_view& block,
                         const std::function<void(uint64_t, std::string_view)>& take) {
  for (;;) {
    const uint64_t word = reader.number(8), offset = page_of(word), kind = (word - offset) & ~SameBlock;
    if (kind == LastOfSection) return;
    if (kind == Flush) continue;
    if (kind == Blocks) {
      outline.memory_size = read_blocks(reader, offset);
      continue;
    }
    if (kind != Filled && kind != Whole)
      reader.refuse("its pages are damaged or compressed; migrate with no capability turned on");
    if (!(word & SameBlock)) block = reader.name();
    const std::string_view bytes = reader.take(kind == Whole ? page_size : 1);
    if (block != main_memory) continue;
    if (offset >= outline.memory_size) reader.refuse("a page lies outside the memory");
    take(offset, kind == Whole ? bytes : bytes[0] == 0 ? std::string() : std::string(page_size, bytes[0]));
  }
}

const Json& list_in(const Json& layout, const char* key) {
  static const Json none = Json::array();
  return layout.contains(key) ? layout[key] : none;
}

void read_fields(Reader& reader, const Json& layout, const std::string& prefix, SavedDevice& device) {
  constexpr size_t longest_name = 1000;
  for (const Json& field : list_in(layout, "fields")) {
    reader.count_field();
    const std::string name = prefix + field.at("name").get<std::string>();
    if (name.size() > longest_name) reader.refuse("a field of its layout has too long a name");
    const auto number = [&](const char* key) { return field.at(key).get_ref<const uint64_t&>(); };
    const uint64_t size = number("size"), count = field.contains("array_len") ? number("array_len") : 1;
    for (uint64_t i = 0; i < count && size != 0; ++i) {
      reader.count_field();
      const uint64_t start = reader.at;
      if (field.contains("struct")) read_fields(reader, field["struct"], name + '/', device);
      reader.at = start;
      device.fields[name].push_back(reader.take(size));
    }
  }
  for (const Json& part : list_in(layout, "subsections")) {
    reader.count_field();
    if (reader.number(1) != Subsection) reader.refuse("a device does not match its layout");
    reader.name();
    reader.take(4);
    read_fields(reader, part, prefix, device);
  }
}

} // namespace

uint64_t big_endian(std::string_view bytes) {
  uint64_t number = 0;
  for (const char byte : bytes) number = number << 8 | static_cast<uint8_t>(byte);
  return number;
}

StreamOutline read_pages(const Blob& stream, std::string_view name,
                         const std::function<void(uint64_t, std::string_view)>& take) {
  Reader reader(stream, name, 0);
  if (stream.text().starts_with("\x7f"
                                "ELF"))
    throw UserError(
        "{} is an ELF dump, which lacks registers such as LSTAR; save with QEMU's migrate command",
        escaped(name));
  if (!stream.text().starts_with("QEVM"))
    throw UserError("{} is not what QEMU's migrate command writes; if it is compressed, unpack it",
                    escaped(name));
  reader.take(4);
  if (reader.number(4) != 3) reader.refuse("only version 3 of QEMU's format is known");
  if (reader.number(1) != Configuration) reader.refuse("it does not name its machine");
  StreamOutline outline{std::string(reader.take(reader.number(4)))};
  if (!outline.machine.starts_with("pc-i440fx-"))
    throw UserError(
        "{} is of the machine {}, which is unsupported; start qemu-system-x86_64 with -machine pc",
        escaped(name), escaped(outline.machine));
  for (std::string_view block; reader.next() != Full; reader.skip_footer()) {
    const uint64_t section = reader.number(1);
    if (section < Start || section > End) reader.refuse("it has a section of an unknown kind");
    reader.take(4);
    if (section == Start) {
      if (const std::string_view part = reader.name(); part != "ram")
        reader.refuse(fmt::format("it holds {}, where only memory is supported", escaped(part)));
      reader.take(8);
    }
    read_memory_section(reader, outline, block, take);
  }
  if (outline.memory_size == 0) reader.refuse("it has no memory");
  outline.devices_at = reader.at;
  return outline;
}

std::vector<SavedDevice> read_devices(const Blob& stream, std::string_view name, uint64_t devices_at) {
  const std::string_view text = stream.text();
  const size_t layout_at = text.rfind("{\"page_size\"");
  if (layout_at == std::string_view::npos || layout_at < 4 || layout_at - 4 < devices_at ||
      big_endian(text.substr(layout_at - 4, 4)) > text.size() - layout_at)
    throw UserError("{} is truncated: it ends before the description of its devices does", escaped(name));
  Reader reader(stream, name, devices_at);
  std::vector<SavedDevice> devices;
  const std::string_view described = text.substr(layout_at, big_endian(text.substr(layout_at - 4, 4)));
  check_json_depth(described, name);
  try {
    const Json layout = Json::parse(described);
    for (const Json& entry : layout.at("devices")) {
      if (reader.number(1) != Full) reader.refuse("a device does not match its layout");
      reader.take(4);
      SavedDevice& device = devices.emplace_back();
      device.name = reader.name();
      device.instance = reader.number(4);
      reader.take(4);
      read_fields(reader, entry, "", device);
      reader.skip_footer();
    }
  } catch (const Json::exception& error) {
    reader.refuse(escaped(error.what()));
  }
  return devices;
}

std::string_view SavedDevice::bytes(std::string_view field, size_t index) const {
  const auto found = fields.find(field);
  if (found == fields.end() || index >= found->second.size())
    throw UserError("the snapshot's {} lacks {}", escaped(name), field);
  return found->second[index];
}

uint64_t SavedDevice::number(std::string_view field, size_t index) const {
  return big_endian(bytes(field, index));
}

} // namespace clew::vm
