#include "loader/intel_hex.h"

#include "base/error.h"
#include "base/text.h"
#include "loader/text_file.h"

#include <algorithm>
#include <numeric>

namespace clew {
namespace {

constexpr std::string_view hex_digits = "0123456789abcdefABCDEF";
/// A count, an offset, a type and a checksum.
constexpr size_t framing = 5;
enum RecordType : uint8_t { data, end_of_file, segment_base, segment_start, linear_base, linear_start };

uint64_t big_endian(std::string_view bytes) {
  return std::accumulate(bytes.begin(), bytes.end(), uint64_t{0},
                         [](uint64_t high, uint8_t low) { return high << 8 | low; });
}

bool is_comment(std::string_view line) {
  return line.empty() || line.starts_with('#') || line.starts_with(';') || line.starts_with("//");
}

class HexReader {
public:
  /// What is wrong with the line, if anything.
  std::string_view read(std::string_view line, size_t number) {
    line_ = number;
    if (!line.starts_with(':')) return "it does not start with a colon";
    line.remove_prefix(1);
    if (line.find_first_not_of(hex_digits) != std::string_view::npos || line.size() % 2 != 0)
      return "it is not pairs of hex digits";
    const std::string record = from_hex(line);
    if (record.size() < framing || record.size() != framing + static_cast<uint8_t>(record[0]))
      return "its length is not what it says";
    if (std::accumulate(record.begin(), record.end(), 0) % 256 != 0) return "its checksum is wrong";
    return apply(record[3], big_endian(record.substr(1, 2)), record.substr(4, record.size() - framing));
  }

  struct Part {
    uint64_t address;
    std::string bytes;
    size_t line;
  };
  std::vector<Part> parts;
  std::optional<uint64_t> entry;
  bool has_ended = false;

private:
  std::string_view apply(uint8_t type, uint64_t offset, std::string_view bytes) {
    constexpr size_t sizes[] = {0, 0, 2, 4, 2, 4};
    if (type > linear_start) return "its type is unknown";
    if (type != data && bytes.size() != sizes[type]) return "its length does not suit its type";
    // Files that were joined have an end in the middle.
    has_ended = type == end_of_file;
    if (type == data) {
      const size_t unwrapped =
          is_segmented_ ? std::min<size_t>(bytes.size(), 0x10000 - offset) : bytes.size();
      parts.push_back({base_ + offset, std::string(bytes.substr(0, unwrapped)), line_});
      if (unwrapped < bytes.size()) parts.push_back({base_, std::string(bytes.substr(unwrapped)), line_});
      return "";
    }
    const uint64_t number = big_endian(bytes);
    if (type == segment_start || type == linear_start) {
      entry = type == linear_start ? number : (number >> 16 << 4) + (number & 0xffff);
    } else {
      is_segmented_ = type == segment_base;
      base_ = number << (is_segmented_ ? 4 : 16);
    }
    return "";
  }

  size_t line_ = 0;
  uint64_t base_ = 0;
  bool is_segmented_ = false;
};

} // namespace

bool MemoryContents::add(uint64_t address, std::string_view bytes) {
  if (bytes.empty()) return true;
  auto run = runs.upper_bound(address);
  if (run != runs.begin() && std::prev(run)->first + std::prev(run)->second.size() >= address)
    --run;
  else
    run = runs.emplace(address, "").first;
  const auto extend = [&](uint64_t start, std::string_view more) {
    const std::string_view shared = std::string_view(run->second).substr(start - run->first, more.size());
    if (!more.starts_with(shared)) return false;
    run->second += more.substr(shared.size());
    return true;
  };
  if (!extend(address, bytes)) return false;
  for (auto next = std::next(run); next != runs.end() && next->first <= run->first + run->second.size();
       next = runs.erase(next))
    if (!extend(next->first, next->second)) return false;
  return true;
}

bool is_intel_hex(std::string_view text, std::string_view name) {
  const std::string_view start = text.substr(0, 1024);
  if (start.starts_with("\x7f"
                        "ELF"))
    return false;
  for (const std::string_view ending : {".hex", ".HEX", ".ihex", ".ihx"})
    if (name.ends_with(ending)) return true;
  return start.find('\0') == std::string_view::npos &&
         std::ranges::any_of(lines_of(start, name), [](std::string_view line) {
           return line.starts_with(':') && line.size() > 2 * framing &&
                  line.find_first_not_of(hex_digits, 1) > 2 * framing;
         });
}

MemoryContents read_intel_hex(std::string_view text, std::string_view name) {
  HexReader reader;
  size_t number = 0;
  for (const std::string_view line : lines_of(text, name))
    if (const std::string_view fault = (++number, is_comment(line)) ? "" : reader.read(line, number);
        !fault.empty())
      throw UserError("line {} of {} is no Intel HEX record: {}", number, escaped(name), fault);
  // Adding bytes just before a run would copy all of it.
  std::ranges::stable_sort(reader.parts, {}, &HexReader::Part::address);
  MemoryContents contents{.entry = reader.entry};
  for (const auto& [address, bytes, line] : reader.parts)
    if (!contents.add(address, bytes))
      throw UserError("line {} of {} and another line have different bytes for the same address", line,
                      escaped(name));
  if (contents.runs.empty()) throw UserError("{} has no data records", escaped(name));
  if (!reader.has_ended)
    throw UserError("{} is truncated: it lacks the last record, :00000001FF", escaped(name));
  return contents;
}

} // namespace clew
