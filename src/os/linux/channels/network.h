// The sandbox's network: the guest's own sockets, and one peer outside, whose messages are input.
#pragma once

#include "os/linux/channels/channels.h"

namespace clew {

/// Nothing if it is too short, or of a family that the socket cannot use.
std::optional<SocketAddress> load_address(const Call& call, int family, uint64_t address, uint32_t size);
/// Stores as much as the length at `size_address` allows, as a socket of `family` sees it, and the length.
void store_address(const Call& call, int family, const SocketAddress& stored, uint64_t address,
                   uint64_t size_address);
std::string describe(const SocketAddress& address);
bool is_local(const SocketAddress& address);
/// With the loopback address in place of a wildcard.
SocketAddress as_source(SocketAddress address);

/// The open file that receives what is sent to `address`, or `Endpoint::nobody`.
int find_socket(const State& state, const SocketAddress& address, int type);
bool is_in_use(const State& state, const Endpoint& binder, const SocketAddress& address);
/// Binds an Internet socket to a free port, unless it has one.
void give_port(State& state, int file);
OpenFile new_socket(int family, int type, int flags);

/// Notes what the outside peer has to send.
void offer_network_input(State& state, const Launch& launch);
/// Makes a server's socket reachable from outside.
void expose(State& state, int file);
/// Puts the peer's connection into the listener's backlog, if that is empty and the time has come.
void admit_connection(Call& call, int file);
/// Connects a client to the peer. False if there is none.
bool connect_outside(Call& call, int file, const SocketAddress& address);
/// The guest sends on the connection.
void note_reply(State& state, int file);
/// Whether it has done so after reading from it.
bool has_replied(const State& state);
/// It has read `count` bytes from it. Reports it if a peer that waits for replies could have sent more.
void check_turn(const Call& call, Value count);
/// Whether the peer's next datagram waits for the socket.
bool expects_datagram(Call& call, int file);
/// If it does, puts it into the inbox. Of a symbolic one, little more is made than is `wanted`.
void admit_datagram(Call& call, int file, std::optional<size_t> wanted);

/// The state's component, once a socket has an option that shapes how data flows, such as a buffer's size.
struct FlowOptions {
  bool are_set = false;
  auto fields() { return std::tie(are_set); }
};

// Calls whose first argument is known to be a socket.
Result set_socket_option(Call& call);
Result get_socket_option(Call& call);
Result send_to(Call& call);
Result send_message(Call& call);
Result receive_from(Call& call);
Result receive_message(Call& call);

} // namespace clew
