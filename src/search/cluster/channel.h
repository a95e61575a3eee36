#pragma once

#include "base/stop.h"

#include <optional>
#include <string>

namespace clew {

/// Messages over a stream socket, each after its size as four bytes. It does not own the descriptor.
class Channel {
public:
  explicit Channel(int descriptor) : descriptor_(descriptor) {}

  /// Throws `UserError` if the other end has gone, as does `receive`.
  void send(std::string_view message) const;
  /// Nothing if `stop` is raised first.
  std::optional<std::string> receive(const StopFlag& stop) const;

private:
  bool fill(void* into, size_t size, const StopFlag& stop) const;

  int descriptor_;
};

} // namespace clew
