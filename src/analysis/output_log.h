#pragma once

#include "cpu/events.h"

namespace clew {

/// Keeps what one concrete run writes to its terminal.
struct OutputLog final : Observer {
  static constexpr size_t capacity = 16 << 20;

  void on_output(Machine& /*machine*/, int /*stream*/, std::span<const Value> bytes,
                 Value /*count*/) override {
    for (const Value byte : bytes.first(std::min(bytes.size(), capacity - text.size())))
      text += static_cast<char>(byte.number());
  }

  std::string text;
};

} // namespace clew
