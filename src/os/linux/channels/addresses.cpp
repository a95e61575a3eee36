#include "base/text.h"
#include "os/linux/channels/network.h"

#include <fmt/core.h>
#include <netinet/in.h>
#include <sys/un.h>

namespace clew {
namespace {

using namespace std::string_literals;

const std::string any_ipv6(16, '\0'),
    ipv4_prefix = "\0\0\0\0\0\0\0\0\0\0\xff\xff"s, any_ipv4 = ipv4_prefix + "\0\0\0\0"s,
    loopback_ipv4 = ipv4_prefix + "\x7f\0\0\1"s, loopback_ipv6 = any_ipv6.substr(1) + '\1';

std::string load_text(const Call& call, uint64_t address, size_t size) {
  std::string text;
  while (text.size() < size) text += static_cast<char>(call.load(address + text.size(), 1));
  return text;
}

bool is_set(const Endpoint& endpoint, int level, int name) {
  const auto found = endpoint.options.find(Endpoint::option_key(level, name));
  return found != endpoint.options.end() && found->second != 0;
}

/// Whether the socket, if it were bound to `bound`, would get what is sent to `target`.
bool covers(const Endpoint& endpoint, const SocketAddress& bound, const SocketAddress& target) {
  if (bound.family == AF_UNSPEC || (bound.family == AF_UNIX) != (target.family == AF_UNIX) ||
      bound.port != target.port)
    return false;
  if (bound.host == target.host || bound.family == AF_UNIX) return bound.host == target.host;
  if (!target.host.starts_with(ipv4_prefix)) return bound.host == any_ipv6;
  return bound.host == any_ipv4 || (bound.host == any_ipv6 && !is_set(endpoint, IPPROTO_IPV6, IPV6_V6ONLY));
}

/// The first open socket that is not one end of a connection and passes `test`.
template <class Test>
int find_bound(const State& state, int type, Test&& test) {
  for (int file = 0; file < file_count(state); ++file)
    if (const Endpoint* endpoint = file_at(state, file).endpoint.get();
        endpoint && endpoint->type == type && (type == SOCK_DGRAM || !endpoint->is_connected) &&
        test(*endpoint))
      return file;
  return Endpoint::nobody;
}

} // namespace

std::optional<SocketAddress> load_address(const Call& call, int family, uint64_t address, uint32_t size) {
  if (size < 2 || size > sizeof(sockaddr_storage)) return std::nullopt;
  // Linux forgives programs that leave the family at 0.
  const auto given = static_cast<int>(call.load(address, 2));
  if (given != family && (given != AF_UNSPEC || family != AF_INET || call.name == "connect"))
    return std::nullopt;
  if (family == AF_UNIX) {
    if (size > sizeof(sockaddr_un)) return std::nullopt;
    std::string name;
    for (uint32_t at = 2; at < size; ++at) {
      const char byte = static_cast<char>(call.load(address + at, 1));
      if (byte == 0 && !name.empty() && name[0] != 0) break;
      name += byte;
    }
    if (name.empty()) return std::nullopt;
    const std::string& folder = call.state().process().components.find<DescriptorTable>()->working_folder;
    return SocketAddress{
        family, 0,
        name[0] == 0 ? name : call.system.sandbox.absolute(name[0] == '/' ? name : child_of(folder, name))};
  }
  if (size < (family == AF_INET ? sizeof(sockaddr_in) : offsetof(sockaddr_in6, sin6_scope_id)))
    return std::nullopt;
  const auto port = static_cast<uint16_t>(call.load(address + 2, 1) << 8 | call.load(address + 3, 1));
  return SocketAddress{family, port,
                       family == AF_INET ? ipv4_prefix + load_text(call, address + 4, 4)
                                         : load_text(call, address + 8, 16)};
}

void store_address(const Call& call, int family, const SocketAddress& stored, uint64_t address,
                   uint64_t size_address) {
  if (address == 0) return;
  const size_t room = call.load(size_address, 4);
  const std::string& host = stored.host.empty() && family != AF_UNIX ? any_ipv6 : stored.host;
  Record record;
  if (family != AF_UNSPEC) record.field(2, family);
  if (family == AF_INET || family == AF_INET6) record.field(1, stored.port >> 8).field(1, stored.port);
  if (family == AF_INET) record.text(12, host.substr(12));
  if (family == AF_INET6) record.field(4, 0).text(20, host);
  if (family == AF_UNIX) record.text(host.size() + host.starts_with('/'), host);
  Record().field(4, record.size()).store(call, size_address);
  record.pad_to(std::min(room, record.size())).store(call, address);
}

std::string describe(const SocketAddress& address) {
  return address.family == AF_UNIX ? escaped(address.host) : fmt::format("port {}", address.port);
}

bool is_local(const SocketAddress& address) {
  const std::string host = as_source(address).host;
  return host == loopback_ipv6 || host.starts_with(ipv4_prefix + '\x7f');
}

SocketAddress as_source(SocketAddress address) {
  if (address.host == any_ipv4) address.host = loopback_ipv4;
  if (address.host == any_ipv6 && address.family != AF_UNIX) address.host = loopback_ipv6;
  return address;
}

int find_socket(const State& state, const SocketAddress& address, int type) {
  const SocketAddress target = as_source(address);
  return find_bound(state, type, [&](const Endpoint& endpoint) {
    return (type == SOCK_DGRAM || endpoint.is_listening) &&
           (is_local(target) ? covers(endpoint, endpoint.local, target) : endpoint.local == target);
  });
}

bool is_in_use(const State& state, const Endpoint& binder, const SocketAddress& address) {
  return find_bound(state, binder.type, [&](const Endpoint& other) {
           const auto both_set = [&](int name) {
             return is_set(binder, SOL_SOCKET, name) && is_set(other, SOL_SOCKET, name);
           };
           const bool may_share = binder.is_internet() &&
                                  (both_set(SO_REUSEPORT) || (both_set(SO_REUSEADDR) && !other.is_listening));
           return !may_share && (covers(other, other.local, address) || covers(binder, address, other.local));
         }) != Endpoint::nobody;
}

void give_port(State& state, int file) {
  constexpr uint16_t first_ephemeral = 40000;
  SocketAddress address = file_at(state, file).endpoint->local;
  if (address.port != 0) return;
  const auto is_taken = [&](const OpenFile& other) {
    return other.endpoint && other.endpoint->local.port == address.port;
  };
  for (address.port = first_ephemeral;
       std::ranges::any_of(state.components.find<OpenFiles>()->files, is_taken);)
    ++address.port;
  address.family = file_at(state, file).endpoint->family;
  if (address.host.empty()) address.host = address.family == AF_INET ? any_ipv4 : any_ipv6;
  edit_endpoint(state, file).local = address;
}

} // namespace clew
