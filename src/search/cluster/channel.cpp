#include "search/cluster/channel.h"

#include "base/error.h"

#include <cerrno>
#include <poll.h>
#include <sys/socket.h>

namespace clew {
namespace {

[[noreturn]] void fail() { throw UserError("the connection to the cluster is lost"); }

} // namespace

void Channel::send(std::string_view message) const {
  const auto size = static_cast<uint32_t>(message.size());
  const std::string bytes = std::string(reinterpret_cast<const char*>(&size), sizeof size).append(message);
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t count = ::send(descriptor_, &bytes[done], bytes.size() - done, MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) fail();
    done += std::max<ssize_t>(count, 0);
  }
}

bool Channel::fill(void* into, size_t size, const StopFlag& stop) const {
  constexpr int patience = 50; // milliseconds
  for (size_t done = 0; done < size;) {
    if (stop.raised()) return false;
    if (pollfd wanted{descriptor_, POLLIN, 0}; poll(&wanted, 1, patience) != 1) continue;
    const ssize_t count = recv(descriptor_, static_cast<char*>(into) + done, size - done, 0);
    if (count <= 0) fail();
    done += count;
  }
  return true;
}

std::optional<std::string> Channel::receive(const StopFlag& stop) const {
  uint32_t size = 0;
  if (!fill(&size, sizeof size, stop)) return std::nullopt;
  std::string message(size, 0);
  return fill(message.data(), size, stop) ? std::optional(std::move(message)) : std::nullopt;
}

} // namespace clew
