// Descriptors on which a thread can wait: pipes, sockets and counters. None of them reaches the host.
#pragma once

#include "os/linux/buffers.h"
#include "os/linux/descriptors.h"

namespace clew {

/// Null unless the descriptor is a pipe's or a socket's. A fork or any change ends the life of these.
const Endpoint* endpoint_of(const State& state, int descriptor);
Endpoint& edit_endpoint(State& state, int file);
/// Joins two open files.
void join_endpoints(State& state, int first, int second);
/// Opens two that are joined, and gives their descriptors; or -EMFILE as the first.
std::array<int, 2> add_pair(State& state, OpenFile first, OpenFile second);
/// The file is about to be closed for the last time.
void hang_up(State& state, int file);
/// The file may have become ready.
void notify(State& state, int file);
/// Waits for that, unless the descriptor or `flags` say not to.
Result wait_for_file(Call& call, int descriptor, int flags, std::optional<uint64_t> timeout = {});

/// What `receive` tells besides the bytes.
struct Envelope {
  SocketAddress sender;
  Value was_cut = Value::truth(false);
};
/// `flags` are those of `recv` and `send`. A datagram goes `to` that address, or else to the socket's peer.
Result receive(Call& call, int descriptor, const Buffers& buffers, int flags, Envelope* envelope = nullptr);
Result send(Call& call, int descriptor, Packet packet, int flags, const SocketAddress& to = {});
/// The bytes that a read could take now.
Value waiting_bytes(const Endpoint& endpoint);

Result read_counter(Call& call, int descriptor, const Buffers& buffers);
Result write_counter(Call& call, int descriptor, const Buffers& buffers);
/// Returns when the next is due.
uint64_t fire_file_timers(State& state);

/// The events of `poll` that hold for an open file.
uint32_t readiness(Call& call, int file);
uint32_t endpoint_readiness(Call& call, int file);

/// Whether a server's socket is open.
bool awaits_outside(const State& state);

} // namespace clew
