// Making, naming and connecting sockets.
#include "os/linux/channels/network.h"
#include "os/linux/tasks/tasks.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <netinet/in.h>

namespace clew {
namespace {

using Kind = FileNode::Kind;

/// What the arguments of `socket` and `socketpair` describe, or nothing if the sandbox has no such thing.
std::optional<OpenFile> described_socket(const Call& call) {
  constexpr int type_bits = 0xf;
  const int family = call.integer(0), given = call.integer(1), protocol = call.integer(2);
  const int type = call.abi.socket_types.to_host(given & type_bits);
  const bool is_internet = family == AF_INET || family == AF_INET6;
  const bool has_type = type == SOCK_STREAM || type == SOCK_DGRAM || (type == SOCK_SEQPACKET && !is_internet);
  const bool has_protocol = protocol == 0 || protocol == (!is_internet          ? PF_UNIX
                                                          : type == SOCK_STREAM ? int{IPPROTO_TCP}
                                                                                : IPPROTO_UDP);
  if (!(is_internet || family == AF_UNIX) || !has_type || !has_protocol) return std::nullopt;
  return new_socket(family, type, static_cast<int>(call.abi.open_flags.flags_to_host(given & ~type_bits)));
}

Result refuse_socket(const Call& call) {
  return call.unsupported(fmt::format("sockets of family {}, type {} and protocol {}", call.integer(0),
                                      call.integer(1) & 0xf, call.integer(2)),
                          EAFNOSUPPORT);
}

Result make_socket(Call& call) {
  const std::optional<OpenFile> file = described_socket(call);
  return file ? add_descriptor(call.state(), *file) : refuse_socket(call);
}

Result make_pair(Call& call) {
  const uint64_t address = call.number(3);
  const std::optional<OpenFile> file = described_socket(call);
  if (!file || file->endpoint->is_internet()) return file ? -EOPNOTSUPP : refuse_socket(call);
  call.machine.check_access(address, 8, Write);
  const auto [first, second] = add_pair(call.state(), *file, *file);
  return first < 0 ? first : Record().field(4, first).field(4, second).store(call, address);
}

/// A socket that is a call's first argument, as it was at the start of the call.
struct Socket : Endpoint {
  explicit Socket(const Call& call)
      : Endpoint(*endpoint_of(call.state(), call.integer(0))), descriptor(call.integer(0)),
        file(file_index(call.state(), descriptor)) {}
  int descriptor, file;
};

std::optional<SocketAddress> given_address(const Call& call, const Socket& socket) {
  const uint64_t address = call.number(1);
  return load_address(call, socket.family, address, call.integer(2));
}

Result refuse_address(const Call& call, const Socket& socket) {
  const uint32_t size = call.integer(2);
  if (!socket.is_internet() && size == sizeof(sa_family_t))
    return call.unsupported("a name that the kernel chooses for a socket", EINVAL);
  const size_t least = socket.family == AF_INET ? sizeof(sockaddr_in) : offsetof(sockaddr_in6, sin6_scope_id);
  return socket.is_internet() && size >= least && size <= sizeof(sockaddr_storage) ? -EAFNOSUPPORT : -EINVAL;
}

Result bind_socket(Call& call, const Socket& socket) {
  State& state = call.state();
  const std::optional<SocketAddress> address = given_address(call, socket);
  if (!address) return refuse_address(call, socket);
  if (socket.local.family != AF_UNSPEC) return -EINVAL;
  if (address->host.starts_with('/') && !socket.is_internet()) {
    const FileNode place = find_path(call, AT_FDCWD, address->host, false, true);
    if (place.kind != Kind::Missing || place.path.empty())
      return place.kind == Kind::Missing ? -place.error : -EADDRINUSE;
    FileSystem(call.system, state).create(place.path, {.kind = Kind::Socket, .permissions = 0755});
  } else if ((address->port != 0 || !socket.is_internet()) && is_in_use(state, socket, *address)) {
    return -EADDRINUSE;
  }
  edit_endpoint(state, socket.file).local = *address;
  if (socket.is_internet()) give_port(state, socket.file);
  if (socket.type == SOCK_DGRAM) expose(state, socket.file);
  return 0;
}

Result listen_call(Call& call, const Socket& socket) {
  if (socket.type == SOCK_DGRAM) return -EOPNOTSUPP;
  if (socket.is_connected || (!socket.is_internet() && socket.local.family == AF_UNSPEC)) return -EINVAL;
  if (socket.is_internet()) give_port(call.state(), socket.file);
  edit_endpoint(call.state(), socket.file).is_listening = true;
  expose(call.state(), socket.file);
  return 0;
}

Result accept_call(Call& call, const Socket& socket) {
  State& state = call.state();
  const uint64_t address = call.number(1), size = address == 0 ? 0 : call.number(2);
  const int flags = call.name == "accept4" ? call.open_flags(3) : 0;
  if (!socket.is_listening) return -EINVAL;
  admit_connection(call, socket.file);
  if (file_at(state, socket.file).endpoint->backlog.empty())
    return wait_for_file(call, socket.descriptor, 0, socket.receive_timeout);
  const int file = file_at(state, socket.file).endpoint->backlog[0];
  store_address(call, socket.family, SocketAddress(file_at(state, file).endpoint->remote), address, size);
  const int descriptor = attach_descriptor(state, file, 0, (flags & O_CLOEXEC) != 0);
  if (descriptor < 0) return descriptor;
  edit_file_at(state, file).flags |= flags;
  std::erase(edit_endpoint(state, socket.file).backlog, file);
  release_file(state, file);
  return descriptor;
}

Result refuse_connection(const Call& call, const SocketAddress& address) {
  // glibc asks this daemon about every user and host, and does without it.
  if (address.host == "/var/run/nscd/socket") return -ENOENT;
  const FileNode node =
      address.host.starts_with('/') ? find_path(call, AT_FDCWD, address.host, true) : FileNode{Kind::Socket};
  return node.kind == Kind::Missing ? -node.error : -ECONNREFUSED;
}

Result connect_call(Call& call, const Socket& socket) {
  State& state = call.state();
  if (socket.type == SOCK_DGRAM && call.load(call.number(1), 2) == AF_UNSPEC)
    return edit_endpoint(state, socket.file).is_connected = false, 0;
  const std::optional<SocketAddress> address = given_address(call, socket);
  if (!address) return refuse_address(call, socket);
  if (socket.is_listening) return socket.is_internet() ? -EISCONN : -EINVAL;
  if (socket.is_connected && socket.type != SOCK_DGRAM) return -EISCONN;
  const int server = find_socket(state, *address, socket.type);
  if (server == Endpoint::nobody && !socket.is_internet()) return refuse_connection(call, *address);
  if (server == Endpoint::nobody && socket.type != SOCK_DGRAM &&
      !connect_outside(call, socket.file, *address))
    return is_local(*address) ? -ECONNREFUSED : -ENETUNREACH;
  if (socket.is_internet()) give_port(state, socket.file);
  Endpoint& own = edit_endpoint(state, socket.file);
  own.is_connected = true;
  own.remote = as_source(*address);
  const SocketAddress source = own.local = as_source(own.local);
  if (socket.type == SOCK_DGRAM) return own.is_outside = server == Endpoint::nobody, 0;
  if (server != Endpoint::nobody) {
    const int accepted = add_file(state, new_socket(file_at(state, server).endpoint->family, socket.type, 0));
    edit_endpoint(state, accepted).local = as_source(*address);
    edit_endpoint(state, accepted).remote = source;
    join_endpoints(state, socket.file, accepted);
    edit_endpoint(state, server).backlog.push_back(accepted);
    notify(state, server);
  }
  notify(state, socket.file);
  return socket.is_internet() && (file_at(state, socket.file).flags & O_NONBLOCK) != 0 ? -EINPROGRESS : 0;
}

Result get_name(Call& call, const Socket& socket) {
  const uint64_t address = call.number(1), size = call.number(2);
  const bool is_own = call.name == "getsockname";
  if (!is_own && !socket.is_connected) return -ENOTCONN;
  store_address(call, socket.family, is_own ? socket.local : socket.remote, address, size);
  return 0;
}

Result shut_down(Call& call, const Socket& socket) {
  State& state = call.state();
  const int how = call.integer(1);
  if (how < SHUT_RD || how > SHUT_RDWR) return -EINVAL;
  if (!socket.is_connected && !socket.is_listening) return -ENOTCONN;
  Endpoint& own = edit_endpoint(state, socket.file);
  own.has_input_ended = own.has_input_ended || how != SHUT_WR;
  own.has_output_ended = own.has_output_ended || how != SHUT_RD;
  own.is_listening = own.is_listening && how == SHUT_WR;
  if (how != SHUT_RD && socket.peer != Endpoint::nobody && socket.type != SOCK_DGRAM) {
    edit_endpoint(state, socket.peer).has_input_ended = true;
    notify(state, socket.peer);
  }
  notify(state, socket.file);
  return 0;
}

template <auto Handler>
Result on_socket(Call& call) {
  const int descriptor = call.integer(0);
  const OpenFile* file = open_file(call.state(), descriptor);
  if (!file || file->node->kind != Kind::Socket) return file ? -ENOTSOCK : -EBADF;
  if constexpr (std::is_invocable_v<decltype(Handler), Call&>)
    return Handler(call);
  else
    return Handler(call, Socket(call));
}

/// In the order of their numbers for `socketcall`, each with its count of arguments.
const std::pair<SystemCall, unsigned> listed_calls[] = {{{"socket", make_socket}, 3},
                                                        {{"bind", on_socket<bind_socket>}, 3},
                                                        {{"connect", on_socket<connect_call>}, 3},
                                                        {{"listen", on_socket<listen_call>}, 2},
                                                        {{"accept", on_socket<accept_call>}, 3},
                                                        {{"getsockname", on_socket<get_name>}, 3},
                                                        {{"getpeername", on_socket<get_name>}, 3},
                                                        {{"socketpair", make_pair}, 4},
                                                        {{"send", on_socket<send_to>}, 4},
                                                        {{"recv", on_socket<receive_from>}, 4},
                                                        {{"sendto", on_socket<send_to>}, 6},
                                                        {{"recvfrom", on_socket<receive_from>}, 6},
                                                        {{"shutdown", on_socket<shut_down>}, 2},
                                                        {{"setsockopt", on_socket<set_socket_option>}, 5},
                                                        {{"getsockopt", on_socket<get_socket_option>}, 5},
                                                        {{"sendmsg", on_socket<send_message>}, 3},
                                                        {{"recvmsg", on_socket<receive_message>}, 3},
                                                        {{"accept4", on_socket<accept_call>}, 4}};

Result call_by_number(Call& call) {
  const uint64_t index = call.number(0) - 1, list = call.number(1);
  if (index >= std::size(listed_calls))
    return call.unsupported("sending or receiving several messages at once");
  const auto& [entry, count] = listed_calls[index];
  std::vector<Value> arguments;
  for (unsigned i = 0; i < count; ++i)
    arguments.push_back(call.machine.load(call.machine.word(list + i * call.word()), call.word()));
  return entry.run(Call(call.machine, call.system, entry).with(std::move(arguments)));
}

} // namespace

OpenFile new_socket(int family, int type, int flags) {
  return {.node = kernel_node(Kind::Socket),
          .flags = O_RDWR | flags,
          .endpoint = Shared<Endpoint>::make(Endpoint{family, type})};
}

std::vector<SystemCall> socket_calls() {
  std::vector<SystemCall> calls = {{"socketcall", call_by_number}};
  for (const auto& [entry, count] : listed_calls) calls.push_back(entry);
  return calls;
}

} // namespace clew
