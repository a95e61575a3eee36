// QEMU's migration stream: the pages of memory, each device's fields, and at its end their layout in JSON.
#pragma once

#include "base/blob.h"

#include <functional>
#include <map>
#include <vector>

namespace clew::vm {

struct StreamOutline {
  std::string machine; ///< such as "pc-i440fx-7.2"
  uint64_t memory_size = 0;
  uint64_t devices_at = 0;
};

/// Hands over each page of RAM; a later version replaces an earlier one, and an empty one is all zeros.
/// Throws `UserError`, which calls the file `name`.
StreamOutline read_pages(const Blob& stream, std::string_view name,
                         const std::function<void(uint64_t offset, std::string_view bytes)>& take);

/// The fields of one device. Those of a nested structure are named as in "env.segs/base", and have one entry
/// for each element of the arrays that they lie in.
struct SavedDevice {
  std::string name;
  uint32_t instance = 0;
  std::map<std::string, std::vector<std::string_view>, std::less<>> fields;

  bool has(std::string_view field) const { return fields.contains(field); }
  /// These throw `UserError` if there is no such entry.
  std::string_view bytes(std::string_view field, size_t index = 0) const;
  uint64_t number(std::string_view field, size_t index = 0) const;
};

/// They refer to the stream.
std::vector<SavedDevice> read_devices(const Blob& stream, std::string_view name, uint64_t devices_at);

uint64_t big_endian(std::string_view bytes);

} // namespace clew::vm
