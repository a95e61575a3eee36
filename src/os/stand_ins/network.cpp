// Sockets, waiting for descriptors, and addresses. Only numbers and "localhost" name a host.
#include "os/stand_ins/heap.h"

#include <arpa/inet.h>
#include <charconv>
#include <netdb.h>

namespace clew::stand_in {
namespace {

template <unsigned Count>
Value socket_call(Call& call, std::string_view name) {
  Call::Words words(6, 0);
  for (unsigned i = 0; i < Count; ++i) words[i] = call.argument(i);
  return call.checked_call(name, words);
}

Value receive_within(Call& call) {
  if (!call.machine.prefer(ule(call.argument(2), call.argument(3)))) libc::abort_for_overflow();
  const auto sender = [&](unsigned index) {
    return call.name == "__recv_chk" ? call.word(0) : call.argument(index);
  };
  return call.checked_call("recvfrom", {call.argument(0), call.argument(1), call.argument(2),
                                        call.argument(4), sender(5), sender(6)});
}

/// Puts a `timespec` in the first scratch area, unless that now holds what is left of it.
uint64_t time_limit(Call& call, Value seconds, Value nanoseconds) {
  call.once([&] {
    call.store_word(call.scratch(0), seconds),
        call.store_word(call.scratch(0) + call.word_bytes(), nanoseconds);
  });
  return call.scratch(0);
}

Value poll_descriptors(Call& call) {
  const int milliseconds = call.integer(2);
  const uint64_t limit = milliseconds < 0 ? 0
                                          : time_limit(call, int_of(milliseconds / 1000),
                                                       int_of(milliseconds % 1000 * 1'000'000));
  return call.checked_call("ppoll", {call.argument(0), call.argument(1), limit});
}

Value select_descriptors(Call& call) {
  const uint64_t given = call.pointer(4), word = call.word_bytes();
  const uint64_t limit = given == 0 ? 0
                                    : time_limit(call, call.word(call.load_word(given)),
                                                 call.word(call.load_word(given + word) * 1000));
  const Value result = call.checked_call(
      "pselect6", {call.argument(0), call.argument(1), call.argument(2), call.argument(3), limit, 0});
  if (given != 0)
    call.store_word(given, call.load_word(limit)),
        call.store_word(given + word, call.load_word(limit + word) / 1000);
  return result;
}

template <unsigned Width>
Value network_order(Call& call) {
  const Value given = resize(call.argument(0), Width);
  return call.unsigned_int(
      resize(call.machine.arch().big_endian ? given : apply(operation(Op::ByteSwap, Width), given), 32));
}

template <class Address>
GuestBytes bytes_of(const Address& address, size_t size = sizeof(Address)) {
  return GuestBytes(std::string(reinterpret_cast<const char*>(&address), size));
}

std::optional<in_addr> parse_address(const std::string& text) {
  in_addr address{};
  return inet_aton(text.c_str(), &address) != 0 ? std::optional(address) : std::nullopt;
}

std::optional<in_addr> host_address(const std::string& name) {
  return parse_address(name == "localhost" ? "127.0.0.1" : name);
}

Value text_to_address(Call& call) {
  const int family = call.integer(0);
  in6_addr address{};
  const int result = inet_pton(family, call.fixed_string(call.pointer(1)).c_str(), &address);
  if (result == 1) bytes_of(address, family == AF_INET ? 4 : 16).store(call.machine, call.pointer(2));
  return result < 0 ? call.fail(EAFNOSUPPORT) : int_of(result);
}

Value address_to_text(Call& call) {
  const int family = call.integer(0);
  std::string address(family == AF_INET ? 4 : 16, '\0');
  for (size_t i = 0; i < address.size(); ++i)
    address[i] = static_cast<char>(call.load(call.pointer(1) + i, 1));
  char text[INET6_ADDRSTRLEN];
  const auto room = std::min<socklen_t>(call.integer(3), sizeof text);
  return inet_ntop(family, address.data(), text, room) ? call.store_text(call.pointer(2), text)
                                                       : call.fail(errno, 0);
}

/// Its argument is a structure of four bytes, which each convention puts in another place.
Value describe_address(Call& call) {
  const ArchId id = call.machine.arch().id;
  const Value given = id == ArchId::PowerPc32 ? call.machine.load(call.argument(0), 4)
                      : id == ArchId::Mips64 && call.machine.arch().big_endian
                          ? extract(call.argument(0), 32, 32)
                          : call.int_argument(0);
  const auto address = static_cast<uint32_t>(call.machine.concretize(call.machine.in_byte_order(given)));
  char text[INET_ADDRSTRLEN];
  return call.store_text(call.lasting("address", sizeof text),
                         inet_ntop(AF_INET, &address, text, sizeof text));
}

Value find_host(Call& call) {
  const std::string name = call.fixed_string(call.pointer(0));
  const std::optional<in_addr> address = host_address(name);
  if (!address) call.give_up("the names of hosts");
  // A hostent, the list of its addresses, which ends as that of its aliases does, and the address.
  const uint64_t word = call.word_bytes(), host = call.lasting("host", 8 * word), list = host + 3 * word + 8;
  call.store_word(host, call.store_text(Heap(call).allocate(name.size() + 1), name)),
      call.store_word(host + word, list + word);
  call.store_int(host + 2 * word, AF_INET), call.store_int(host + 2 * word + 4, 4);
  call.store_word(host + 2 * word + 8, list), call.store_word(list, list + 2 * word);
  return bytes_of(*address).store(call.machine, list + 2 * word), call.word(host);
}

/// Gives one address of IPv4, for the type of socket that the hints name.
Value find_addresses(Call& call) {
  const uint64_t hints = call.pointer(2), word = call.word_bytes();
  const auto hint = [&](unsigned index) { return hints == 0 ? 0 : call.load(hints + 4 * index, 4); };
  const std::string service = call.pointer(1) == 0 ? "0" : call.fixed_string(call.pointer(1));
  const std::optional<in_addr> address =
      host_address(call.pointer(0) != 0   ? call.fixed_string(call.pointer(0))
                   : hint(0) & AI_PASSIVE ? "0.0.0.0"
                                          : "localhost");
  uint16_t port = 0;
  if (!address || hint(1) == AF_INET6 || hint(2) == 0 ||
      std::from_chars(service.data(), service.data() + service.size(), port).ptr !=
          service.data() + service.size())
    call.give_up("names, IPv6 or every type of socket");
  const uint64_t result_place = call.pointer(3), size = 16 + 4 * word,
                 entry = Heap(call).allocate(size + sizeof(sockaddr_in));
  const bool is_stream = call.runtime.abi.socket_types.to_host(static_cast<int>(hint(2))) == SOCK_STREAM;
  call.fill(entry, size + sizeof(sockaddr_in));
  call.store_int(entry, hint(0)), call.store_int(entry + 4, AF_INET), call.store_int(entry + 8, hint(2));
  call.store_int(entry + 12, int_of(is_stream ? IPPROTO_TCP : IPPROTO_UDP)),
      call.store_int(entry + 16, sizeof(sockaddr_in));
  call.store_word(entry + 16 + word, entry + size);
  bytes_of(sockaddr_in{0, htons(port), *address}).store(call.machine, entry + size);
  call.store(entry + size, Value(AF_INET, 16));
  return call.store_word(result_place, entry), int_of(0);
}

} // namespace

StandInList network_functions() {
  return {
      {"socket socketpair bind listen accept4 connect shutdown getsockname getpeername setsockopt getsockopt "
       "sendto recvfrom sendmsg recvmsg",
       [](Call& call) { return socket_call<6>(call, call.name); }},
      {"__setsockopt64", [](Call& call) { return socket_call<5>(call, "setsockopt"); }},
      {"accept", [](Call& call) { return socket_call<3>(call, "accept4"); }},
      {"send", [](Call& call) { return socket_call<4>(call, "sendto"); }},
      {"recv", [](Call& call) { return socket_call<4>(call, "recvfrom"); }},
      {"__recv_chk __recvfrom_chk", receive_within},
      {"epoll_create", [](Call& call) { return socket_call<0>(call, "epoll_create1"); }},
      {"epoll_wait", [](Call& call) { return socket_call<4>(call, "epoll_pwait"); }},
      {"poll __poll_chk", poll_descriptors},
      {"select", select_descriptors},
      {"__fdelt_chk",
       [](Call& call) {
         if (!call.machine.prefer(ult(call.argument(0), FD_SETSIZE))) libc::abort_for_overflow();
         return udiv(call.argument(0), call.word_bits());
       }},
      {"htons ntohs", network_order<16>},
      {"htonl ntohl", network_order<32>},
      {"inet_addr",
       [](Call& call) {
         const in_addr address =
             parse_address(call.fixed_string(call.pointer(0))).value_or(in_addr{INADDR_NONE});
         return call.unsigned_int(call.machine.in_byte_order(Value(address.s_addr, 32)));
       }},
      {"inet_aton",
       [](Call& call) {
         const std::optional<in_addr> address = parse_address(call.fixed_string(call.pointer(0)));
         if (address && call.pointer(1) != 0) bytes_of(*address).store(call.machine, call.pointer(1));
         return int_of(address.has_value());
       }},
      {"inet_pton", text_to_address},
      {"inet_ntop", address_to_text},
      {"inet_ntoa", describe_address},
      {"gethostbyname", find_host},
      {"getaddrinfo", find_addresses},
      {"freeaddrinfo", [](Call& call) { return Heap(call).free(call.pointer(0)), Value(); }},
  };
}

} // namespace clew::stand_in
