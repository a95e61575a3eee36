#pragma once

#include "os/guest_bytes.h"

#include <sys/socket.h>

namespace clew {

struct SocketAddress {
  int family = AF_UNSPEC; ///< AF_UNSPEC if there is no address
  uint16_t port = 0;
  /// Sixteen bytes, with an IPv4 address mapped into IPv6; or a Unix socket's absolute path or abstract name.
  std::string host;
  bool operator==(const SocketAddress&) const = default;
  auto fields() { return std::tie(family, port, host); }
};

/// What one write has sent: the first `count` of `bytes`. In a stream, `count` is never 0.
struct Packet {
  GuestBytes bytes;
  Value count{0, 32};
  SocketAddress sender;
  auto fields() { return std::tie(bytes, count, sender); }
};

/// A socket, or an end of a pipe. It names others by their place among the open files.
struct Endpoint {
  static constexpr int nobody = -1;

  int family = AF_UNSPEC; ///< AF_UNSPEC for a pipe
  int type = SOCK_STREAM;
  std::vector<Packet> inbox;
  int peer = nobody;
  bool is_connected = false, is_listening = false;
  bool has_input_ended = false, has_output_ended = false;
  bool is_reset = false;   ///< whether its peer has closed with data unread, and it has yet to learn that
  bool is_outside = false; ///< whether it is connected, or has sent, to the peer outside the sandbox
  bool is_exposed = false; ///< whether it is a server's, which that peer can reach
  SocketAddress local, remote;
  std::vector<int> backlog;
  std::optional<uint64_t> receive_timeout;
  std::map<uint64_t, uint32_t> options; ///< by `option_key`

  static constexpr uint64_t option_key(uint32_t level, uint32_t name) { return uint64_t{level} << 32 | name; }
  bool is_internet() const { return family == AF_INET || family == AF_INET6; }
  /// The most that the inbox holds.
  size_t held() const;
  auto fields() {
    return std::tie(family, type, inbox, peer, is_connected, is_listening, has_input_ended, has_output_ended,
                    is_reset, is_outside, is_exposed, local, remote, backlog, receive_timeout, options);
  }
};

} // namespace clew
