#include "os/firmware/cortex_m.h"

#include "base/bits.h"

#include <cstring>
#include <set>

namespace clew::cortex_m {
namespace {

template <class Number>
Number read(std::string_view image, uint64_t offset) {
  Number number = 0;
  if (offset < image.size() && sizeof number <= image.size() - offset)
    std::memcpy(&number, &image[offset], sizeof number);
  return number;
}

/// Functions start with a push or the load of a constant, and empty handlers loop or return.
bool looks_like_handler(std::string_view image, uint64_t offset) {
  const auto first = read<uint16_t>(image, offset);
  return first == 0xe7fe || first == 0x4770 || first == 0xe92d || first == 0xf8df ||
         (first & 0xfe00) == 0xb400 || (first & 0xf800) == 0x4800;
}

} // namespace

std::optional<VectorTable> vector_table(std::string_view image) {
  const VectorTable table{read<uint32_t>(image, 0), read<uint32_t>(image, 4)};
  const bool is_plausible = table.stack_top != 0 && table.stack_top % 4 == 0 &&
                            table.stack_top < core_registers.start && table.reset % 2 == 1 &&
                            table.reset < core_registers.start;
  return is_plausible ? std::optional(table) : std::nullopt;
}

uint64_t likely_base(std::string_view image) {
  constexpr uint64_t table_alignment = 128, core_vectors = 16;
  const uint64_t reset = read<uint32_t>(image, 4) - 1;
  std::set<uint64_t> handlers;
  for (uint64_t i = 1; i < core_vectors; ++i)
    if (const uint64_t vector = read<uint32_t>(image, 4 * i); vector % 2 == 1) handlers.insert(vector - 1);
  // Of bases that suit equally many handlers, the roundest is best.
  const auto merit = [&](uint64_t base) {
    return std::pair(
        std::ranges::count_if(handlers, [&](uint64_t at) { return looks_like_handler(image, at - base); }),
        std::countr_zero(base));
  };
  uint64_t best = align_down(reset, table_alignment);
  for (uint64_t base = best; base <= reset && reset - base < image.size(); base -= table_alignment)
    if (merit(base) > merit(best)) best = base;
  return best;
}

std::optional<Profile> profile_named(std::string_view arch) {
  if (!arch.starts_with(name)) return std::nullopt;
  arch.remove_prefix(name.size());
  if (arch.empty()) return Profile::Unknown;
  for (const char* core : {"0", "0+", "0plus", "1", "23"})
    if (arch == core) return Profile::Baseline;
  for (const char* core : {"3", "4", "7", "33", "55", "85"})
    if (arch == core) return Profile::Mainline;
  return std::nullopt;
}

Profile profile_in(std::string_view attributes) {
  enum : uint8_t { raw_name = 4, cpu_name, cpu_arch, conformance = 67 };
  enum : uint8_t { v7 = 10, v6_m, v6s_m, v7e_m, v8_m_baseline = 16, v8_m_mainline, v8_1_m_mainline = 21 };
  // A version, a length, "aeabi", and the tag and length of the file's attributes come first.
  constexpr size_t vendor = 5, first_tag = 16;
  if (attributes.size() < first_tag || attributes.substr(vendor, 5) != "aeabi") return Profile::Unknown;
  attributes.remove_prefix(first_tag);
  while (!attributes.empty() &&
         (attributes[0] == raw_name || attributes[0] == cpu_name || attributes[0] == conformance))
    attributes.remove_prefix(std::min(attributes.find('\0'), attributes.size() - 1) + 1);
  if (read<uint8_t>(attributes, 0) != cpu_arch) return Profile::Unknown;
  switch (read<uint8_t>(attributes, 1)) {
  case v6_m:
  case v6s_m:
  case v8_m_baseline: return Profile::Baseline;
  case v7:
  case v7e_m:
  case v8_m_mainline:
  case v8_1_m_mainline: return Profile::Mainline;
  default: return Profile::Unknown;
  }
}

} // namespace clew::cortex_m
