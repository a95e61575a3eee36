// The calls that only sockets have for moving data, and their options.
#include "os/linux/channels/network.h"
#include "os/linux/settings.h"
#include "os/linux/tasks/tasks.h"

#include <algorithm>
#include <fmt/core.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

namespace clew {
namespace {

/// The members of a `msghdr`, which each take a word.
enum Header : uint8_t { Name, NameSize, List, ListSize, Control, ControlSize, Flags };

const Endpoint& socket_of(const Call& call) {
  const int descriptor = call.integer(0);
  return *endpoint_of(call.state(), descriptor);
}

Result send_packet(Call& call, Packet packet, int flags, uint64_t address, uint32_t size) {
  std::optional<SocketAddress> to = SocketAddress{};
  if (address != 0 && socket_of(call).type == SOCK_DGRAM)
    to = load_address(call, socket_of(call).family, address, size);
  return to ? send(call, call.integer(0), std::move(packet), flags, *to) : -EINVAL;
}

/// Nothing may fork or fault once the data has been taken, so the length's word is read first.
Result receive_with_sender(Call& call, const Buffers& buffers, int flags, uint64_t address,
                           uint64_t size_address, Envelope& envelope) {
  if (address != 0) call.load(size_address, 4);
  const Result result = receive(call, call.integer(0), buffers, flags, &envelope);
  if (result.has_succeeded())
    store_address(call, envelope.sender.family == AF_UNSPEC ? AF_UNSPEC : socket_of(call).family,
                  envelope.sender, address, size_address);
  return result;
}

uint64_t option_of(const Call& call) {
  const int level = call.abi.socket_levels.to_host(call.integer(1)), name = call.integer(2);
  return Endpoint::option_key(level, level == SOL_SOCKET ? call.abi.socket_options.to_host(name) : name);
}

constexpr uint64_t general(int name) { return Endpoint::option_key(SOL_SOCKET, name); }

std::optional<uint32_t> option_value(const Endpoint& socket, const Abi& abi, uint64_t option) {
  if (const auto found = socket.options.find(option); found != socket.options.end()) return found->second;
  switch (option) {
  case general(SO_TYPE): return abi.socket_types.to_guest(socket.type);
  case general(SO_DOMAIN): return socket.family;
  case general(SO_ACCEPTCONN): return socket.is_listening;
  case general(SO_SNDBUF):
  case general(SO_RCVBUF): return 208 << 10;
  case general(SO_ERROR):
  case general(SO_REUSEADDR):
  case general(SO_REUSEPORT):
  case general(SO_KEEPALIVE):
  case general(SO_BROADCAST):
  case Endpoint::option_key(IPPROTO_TCP, TCP_NODELAY):
  case Endpoint::option_key(IPPROTO_IPV6, IPV6_V6ONLY): return 0;
  default: return std::nullopt;
  }
}

constexpr uint64_t of_tcp(int name) { return Endpoint::option_key(IPPROTO_TCP, name); }
constexpr uint64_t of_ipv4(int name) { return Endpoint::option_key(IPPROTO_IP, name); }
constexpr uint64_t of_ipv6(int name) { return Endpoint::option_key(IPPROTO_IPV6, name); }

constexpr int wide_receive_timeout = 66, wide_send_timeout = 67;

/// Those that work, that report for themselves once they matter, or that only tune a real network.
constexpr uint64_t faithful_options[] = {general(SO_REUSEADDR),
                                         general(SO_REUSEPORT),
                                         general(SO_KEEPALIVE),
                                         general(SO_BROADCAST),
                                         general(SO_PRIORITY),
                                         general(SO_RCVTIMEO),
                                         general(wide_receive_timeout),
                                         general(SO_RCVLOWAT),
                                         general(SO_OOBINLINE),
                                         general(SO_TIMESTAMP),
                                         general(SO_PASSCRED),
                                         of_tcp(TCP_NODELAY),
                                         of_tcp(TCP_KEEPIDLE),
                                         of_tcp(TCP_KEEPINTVL),
                                         of_tcp(TCP_KEEPCNT),
                                         of_tcp(TCP_QUICKACK),
                                         of_tcp(TCP_FASTOPEN),
                                         of_tcp(TCP_USER_TIMEOUT),
                                         of_ipv4(IP_TOS),
                                         of_ipv4(IP_TTL),
                                         of_ipv4(IP_RECVERR),
                                         of_ipv4(IP_PKTINFO),
                                         of_ipv4(IP_MTU_DISCOVER),
                                         of_ipv6(IPV6_V6ONLY),
                                         of_ipv6(IPV6_TCLASS),
                                         of_ipv6(IPV6_RECVERR),
                                         of_ipv6(IPV6_RECVPKTINFO)};
/// Those that only show between two of the guest's own sockets.
constexpr uint64_t flow_options[] = {general(SO_SNDBUF),         general(SO_RCVBUF), general(SO_SNDTIMEO),
                                     general(wide_send_timeout), general(SO_LINGER), of_tcp(TCP_CORK),
                                     of_tcp(TCP_DEFER_ACCEPT)};

} // namespace

Result send_to(Call& call) {
  const int flags = call.integer(3);
  const uint64_t address = call.name == "send" ? 0 : call.number(4);
  const uint32_t size = address == 0 ? 0 : call.integer(5);
  auto [bytes, count] = gather_counted(call);
  return send_packet(call, {std::move(bytes), count}, flags, address, size);
}

Result send_message(Call& call) {
  const uint64_t header = call.number(1);
  const auto member = [&](Header place) {
    return call.load(header + place * call.word(), place == NameSize ? 4 : call.word());
  };
  const int flags = call.integer(2);
  if (member(ControlSize) != 0) return call.unsupported("sending a socket's control messages", EINVAL);
  const uint64_t list = member(List), address = member(Name), size = member(NameSize);
  const GuestBytes bytes = gather(call, load_buffers(call, list, member(ListSize)));
  return send_packet(call, {bytes, Value(bytes.size(), 32)}, flags, address, size);
}

Result receive_from(Call& call) {
  const int flags = call.integer(3);
  const uint64_t address = call.name == "recv" ? 0 : call.number(4), size = address == 0 ? 0 : call.number(5);
  Envelope envelope;
  return receive_with_sender(call, single_buffer(call), flags, address, size, envelope);
}

Result receive_message(Call& call) {
  const uint64_t header = call.number(1);
  const auto place = [&](Header member) { return header + member * call.word(); };
  const int flags = call.integer(2);
  const uint64_t list = call.load(place(List), call.word()), address = call.load(place(Name), call.word());
  const Buffers buffers = load_buffers(call, list, call.load(place(ListSize), call.word()));
  if (call.load(place(ControlSize), call.word()) != 0 && !socket_of(call).options.empty())
    call.unsupported("the control messages that a socket's options may ask for");
  Envelope envelope;
  const Result result = receive_with_sender(call, buffers, flags, address, place(NameSize), envelope);
  if (result.has_succeeded())
    Record()
        .field(call.word(), 0)
        .field(4, ite(envelope.was_cut, Value(MSG_TRUNC, 32), Value(0, 32)))
        .store(call, place(ControlSize));
  return result;
}

// Nothing is lost or delayed inside the sandbox, so few options have an effect.
Result set_socket_option(Call& call) {
  const uint64_t option = option_of(call), address = call.number(3);
  const uint32_t size = call.integer(4), value = size == 0 ? 0 : call.load(address, size < 4 ? 1 : 4);
  std::optional<uint64_t> timeout = socket_of(call).receive_timeout;
  if (option == general(SO_RCVTIMEO) || option == general(wide_receive_timeout)) {
    const unsigned field = option == general(SO_RCVTIMEO) ? call.word() : 8;
    const uint64_t seconds = std::min(call.load(address, field), low_mask(32));
    timeout = seconds * billion + call.load(address + field, field) * 1000;
    if (timeout == 0) timeout.reset();
  }
  if (option == general(SO_RCVLOWAT) && value > 1)
    return call.unsupported("a socket's low-water mark", ENOPROTOOPT);
  if (std::ranges::count(flow_options, option) != 0)
    call.state().components.edit<FlowOptions>().are_set = true;
  else if (std::ranges::count(faithful_options, option) == 0)
    ignore(call, fmt::format("the socket option {} of level {}", call.integer(2), call.integer(1)));
  Endpoint& socket = edit_endpoint(call.state(), file_index(call.state(), call.integer(0)));
  socket.receive_timeout = timeout;
  if (size <= 4)
    socket.options[option] = option == general(SO_SNDBUF) || option == general(SO_RCVBUF) ? 2 * value : value;
  return 0;
}

Result get_socket_option(Call& call) {
  const uint64_t option = option_of(call), address = call.number(3), size_address = call.number(4);
  const size_t room = call.load(size_address, 4);
  Record record;
  if (const std::optional<uint32_t> value = option_value(socket_of(call), call.abi, option))
    record.field(4, *value);
  else if (option != Endpoint::option_key(IPPROTO_IP, IP_OPTIONS))
    return call.unsupported(fmt::format("the socket option {} of level {}", call.integer(2), call.integer(1)),
                            ENOPROTOOPT);
  record.pad_to(std::min(room, record.size())).store(call, address);
  return Record().field(4, record.size()).store(call, size_address);
}

} // namespace clew
