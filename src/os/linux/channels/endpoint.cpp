// Moving bytes through pipes and sockets.
#include "os/linux/channels/network.h"
#include "os/linux/settings.h"
#include "os/linux/streams.h"
#include "os/linux/tasks/signals.h"

#include <climits>
#include <csignal>
#include <fcntl.h>
#include <poll.h>

namespace clew {
namespace {

constexpr int peer_stream = 3;

size_t capacity_of(const Endpoint& endpoint) {
  return endpoint.family == AF_UNSPEC                             ? 64 << 10
         : endpoint.is_internet() && endpoint.type == SOCK_STREAM ? 2 << 20
                                                                  : 208 << 10;
}

size_t room_in(const Endpoint& endpoint) {
  return capacity_of(endpoint) - std::min(capacity_of(endpoint), endpoint.held());
}

void make_count_concrete(Machine& machine, Packet& packet) {
  packet.bytes.resize(machine.concretize(packet.count));
  packet.count = Value(packet.bytes.size(), 32);
}

/// Takes the first packet. What does not fit is lost.
Result take_packet(Call& call, int file, const Buffers& buffers, int flags, Envelope* envelope) {
  const Packet packet = file_at(call.state(), file).endpoint->inbox.front();
  const size_t wanted = writable_size(call, buffers);
  const Value was_cut = ult(Value(wanted, 32), packet.count),
              count = ite(was_cut, Value(wanted, 32), packet.count);
  if (count.is_concrete())
    scatter(call, buffers, packet.bytes.slice(0, count.number()));
  else
    scatter(call, buffers, Chunk{packet.bytes.slice(0, wanted).values(), count});
  if (envelope) *envelope = {packet.sender, was_cut};
  if ((flags & MSG_PEEK) == 0) {
    std::vector<Packet>& inbox = edit_endpoint(call.state(), file).inbox;
    inbox.erase(inbox.begin());
  }
  return (flags & MSG_TRUNC) != 0 ? packet.count : count;
}

/// Makes one packet of a stream's inbox. Its count stays symbolic only if a read of `wanted` takes it whole.
void join_packets(Machine& machine, int file, size_t wanted) {
  std::vector<Packet> packets = file_at(machine.state(), file).endpoint->inbox;
  if (packets.size() == 1 && (packets[0].count.is_concrete() || packets[0].bytes.size() <= wanted)) return;
  Packet joined;
  for (Packet& packet : packets) {
    const bool is_last_and_fits =
        &packet == &packets.back() && joined.bytes.size() + packet.bytes.size() <= wanted;
    if (!is_last_and_fits) make_count_concrete(machine, packet);
    joined.bytes.append(packet.bytes);
    joined.count = joined.count + packet.count;
  }
  edit_endpoint(machine.state(), file).inbox = {std::move(joined)};
}

Result take_bytes(Call& call, int file, const Buffers& buffers, int flags) {
  const size_t wanted = writable_size(call, buffers);
  join_packets(call.machine, file, wanted);
  const GuestBytes rest =
      file_at(call.state(), file).endpoint->inbox[0].bytes.slice(wanted, std::string::npos);
  const Result count = take_packet(call, file, buffers, flags & ~MSG_TRUNC, nullptr);
  if (rest.size() != 0 && (flags & MSG_PEEK) == 0)
    edit_endpoint(call.state(), file).inbox = {{rest, Value(rest.size(), 32)}};
  return count;
}

Result break_pipe(Call& call, int flags) {
  if ((flags & MSG_NOSIGNAL) == 0)
    send_signal(call.state(), call.state().process(), {SIGPIPE}, &call.state().thread());
  return -EPIPE;
}

Result tell_of_reset(State& state, int file) {
  edit_endpoint(state, file).is_reset = false;
  return -ECONNRESET;
}

void deliver(const Call& call, int file, Packet packet) {
  State& state = call.state();
  if (state.components.find<FlowOptions>() && file_at(state, file).endpoint->family != AF_UNSPEC)
    ignore(call, "an option for a socket's buffers, lingering or time to send");
  edit_endpoint(state, file).inbox.push_back(std::move(packet));
  notify(state, file);
}

Result send_outside(Call& call, const Packet& packet) {
  call.machine.report_output(peer_stream, packet.bytes.values(), packet.count);
  return packet.count;
}

Result send_bytes(Call& call, int descriptor, int peer, Packet packet, int flags) {
  State& state = call.state();
  const size_t room = room_in(*file_at(state, peer).endpoint), done = info_of(state.thread()).wait.written;
  if (packet.bytes.size() > room) make_count_concrete(call.machine, packet);
  if (call.machine.branch(eq(packet.count, 0))) return 0;
  const Value count = packet.count;
  const size_t left = packet.bytes.size() - done, part = left <= room                 ? left
                                                         : count.number() <= PIPE_BUF ? 0
                                                                                      : room;
  if (part < packet.bytes.size()) packet = {packet.bytes.slice(done, part), Value(part, 32)};
  if (part != 0) deliver(call, peer, std::move(packet));
  if (part == left) return count;
  edit_info(state.thread()).wait.written = done + part;
  const Result result = wait_for_file(call, descriptor, flags);
  return result.value && done + part != 0 ? Result(done + part) : result;
}

Result send_datagram(Call& call, int descriptor, Packet packet, int flags, const SocketAddress& to) {
  constexpr size_t largest_udp = 65507;
  State& state = call.state();
  const int file = file_index(state, descriptor);
  const Endpoint own = *endpoint_of(state, descriptor);
  const bool is_addressed = to.family != AF_UNSPEC;
  if ((flags & MSG_MORE) != 0 && own.is_internet()) ignore(call, "MSG_MORE on a datagram");
  if (!is_addressed && !own.is_connected) return own.is_internet() ? -EDESTADDRREQ : -ENOTCONN;
  if (call.machine.branch(ult(Value(own.is_internet() ? largest_udp : capacity_of(own), 32), packet.count)))
    return -EMSGSIZE;
  const SocketAddress target = is_addressed ? to : own.remote;
  const int peer = target.family == AF_UNSPEC || own.type != SOCK_DGRAM
                       ? own.peer
                       : find_socket(state, target, SOCK_DGRAM);
  if (own.is_internet()) give_port(state, file);
  if (peer == Endpoint::nobody && own.is_internet()) {
    edit_endpoint(state, file).is_outside = true;
    edit_endpoint(state, file).remote = own.is_connected ? own.remote : target;
    notify(state, file);
    return send_outside(call, packet);
  }
  if (peer == Endpoint::nobody) return own.type == SOCK_DGRAM ? -ECONNREFUSED : -EPIPE;
  const Value count = packet.count;
  packet.sender = as_source(endpoint_of(state, descriptor)->local);
  const Endpoint& receiver = *file_at(state, peer).endpoint;
  const bool is_full = room_in(receiver) == 0;
  if (is_full && !own.is_internet()) return wait_for_file(call, descriptor, flags);
  const bool is_stranger =
      own.is_internet() && receiver.is_connected && receiver.remote.port != packet.sender.port;
  if (!is_full && !is_stranger) deliver(call, peer, std::move(packet));
  return count;
}

} // namespace

size_t Endpoint::held() const {
  size_t total = 0;
  for (const Packet& packet : inbox) total += std::max<size_t>(packet.bytes.size(), 1);
  return total;
}

const Endpoint* endpoint_of(const State& state, int descriptor) {
  const OpenFile* file = open_file(state, descriptor);
  return file ? file->endpoint.get() : nullptr;
}

Endpoint& edit_endpoint(State& state, int file) { return edit_file_at(state, file).endpoint.edit(); }

void join_endpoints(State& state, int first, int second) {
  for (const auto& [file, peer] : {std::pair(first, second), std::pair(second, first)}) {
    edit_endpoint(state, file).peer = peer;
    edit_endpoint(state, file).is_connected = true;
  }
}

std::array<int, 2> add_pair(State& state, OpenFile first, OpenFile second) {
  const int one = add_descriptor(state, std::move(first)), other = add_descriptor(state, std::move(second));
  if (one >= 0 && other < 0) close_descriptor(state, one);
  if (other < 0) return {other, other};
  join_endpoints(state, file_index(state, one), file_index(state, other));
  return {one, other};
}

void hang_up(State& state, int file) {
  const Endpoint closed = std::move(edit_endpoint(state, file));
  for (const int waiting : closed.backlog) release_file(state, waiting);
  if (closed.peer == Endpoint::nobody) return;
  Endpoint& peer = edit_endpoint(state, closed.peer);
  peer.peer = Endpoint::nobody;
  peer.has_input_ended = peer.type != SOCK_DGRAM;
  peer.is_reset = peer.family != AF_UNSPEC && peer.type != SOCK_DGRAM && !closed.inbox.empty();
  peer.has_output_ended = peer.has_output_ended || peer.is_reset;
  notify(state, closed.peer);
}

void notify(State& state, int file) {
  ++edit_file_at(state, file).changes;
  wake_all(state, Wait::For::Descriptor);
  wake_all(state, Wait::For::HostInput);
}

Result wait_for_file(Call& call, int descriptor, int flags, std::optional<uint64_t> timeout) {
  const bool is_impatient =
      (flags & MSG_DONTWAIT) != 0 || (open_file(call.state(), descriptor)->flags & O_NONBLOCK) != 0;
  return is_impatient ? -EAGAIN : block(call, {Wait::For::Descriptor, timeout, -EAGAIN, !timeout});
}

Result receive(Call& call, int descriptor, const Buffers& buffers, int flags, Envelope* envelope) {
  State& state = call.state();
  const int file = file_index(state, descriptor);
  if ((flags & (MSG_OOB | MSG_ERRQUEUE)) != 0)
    return call.unsupported("a socket's urgent data or errors", EINVAL);
  if (std::optional<StreamCursor> cursor = file_at(state, file).cursor) {
    const Value count = read_symbolic(call, *cursor, buffers);
    check_turn(call, count);
    if ((flags & MSG_PEEK) == 0) set_stream_cursor(state, descriptor, *cursor);
    notify(state, file);
    return count;
  }
  const size_t wanted = total_size(buffers);
  if (endpoint_of(state, descriptor)->type == SOCK_DGRAM)
    admit_datagram(call, file, (flags & (MSG_TRUNC | MSG_PEEK)) != 0 ? std::nullopt : std::optional(wanted));
  const Endpoint& own = *endpoint_of(state, descriptor);
  const bool is_stream = own.type == SOCK_STREAM,
             is_over = own.has_input_ended || (is_stream && own.is_outside);
  if (own.type != SOCK_DGRAM && !own.is_connected) return -ENOTCONN;
  if (own.is_reset && own.inbox.empty() && wanted != 0) return tell_of_reset(state, file);
  if ((is_stream && wanted == 0) || (own.inbox.empty() && is_over)) {
    if (own.is_outside) notify(state, file);
    return 0;
  }
  const int peer = own.peer;
  const std::optional<uint64_t> timeout = own.receive_timeout;
  const bool needs_all = is_stream && (flags & MSG_WAITALL) != 0 && !is_over && room_in(own) != 0;
  if (own.inbox.empty() || (needs_all && call.machine.branch(ult(waiting_bytes(own), wanted))))
    return wait_for_file(call, descriptor, flags, timeout);
  const Result count =
      is_stream ? take_bytes(call, file, buffers, flags) : take_packet(call, file, buffers, flags, envelope);
  notify(state, peer == Endpoint::nobody ? file : peer);
  return count;
}

Result send(Call& call, int descriptor, Packet packet, int flags, const SocketAddress& to) {
  const Endpoint& own = *endpoint_of(call.state(), descriptor);
  if ((flags & MSG_OOB) != 0) return call.unsupported("a socket's urgent data", EOPNOTSUPP);
  if (own.is_reset && own.is_internet())
    return tell_of_reset(call.state(), file_index(call.state(), descriptor));
  if (own.has_output_ended) return break_pipe(call, flags);
  if (own.type != SOCK_STREAM) return send_datagram(call, descriptor, std::move(packet), flags, to);
  if (!own.is_connected) return own.is_internet() ? break_pipe(call, flags) : -ENOTCONN;
  if (own.is_outside) {
    note_reply(call.state(), file_index(call.state(), descriptor));
    return send_outside(call, packet);
  }
  if (own.peer != Endpoint::nobody) return send_bytes(call, descriptor, own.peer, std::move(packet), flags);
  if (!own.is_internet()) return break_pipe(call, flags);
  // TCP learns that its peer is gone only by sending.
  edit_endpoint(call.state(), file_index(call.state(), descriptor)).has_output_ended = true;
  return packet.count;
}

Value waiting_bytes(const Endpoint& endpoint) {
  Value total(0, 32);
  for (const Packet& packet : endpoint.inbox) {
    total = total + packet.count;
    if (endpoint.type != SOCK_STREAM) break;
  }
  return total;
}

uint32_t endpoint_readiness(Call& call, int file) {
  const State& state = call.state();
  if (file_at(state, file).endpoint->is_listening) {
    admit_connection(call, file);
    return file_at(state, file).endpoint->backlog.empty() ? 0 : POLLIN;
  }
  const bool has_datagram = file_at(state, file).endpoint->type == SOCK_DGRAM && expects_datagram(call, file);
  const Endpoint& own = *file_at(state, file).endpoint;
  const bool is_alone = own.peer == Endpoint::nobody;
  const uint32_t in = !own.inbox.empty() || has_datagram ? POLLIN : 0;
  const uint32_t out = is_alone || room_in(*file_at(state, own.peer).endpoint) >= PIPE_BUF ? POLLOUT : 0;
  if (own.family == AF_UNSPEC)
    return file_at(state, file).is_readable() ? in | (is_alone ? POLLHUP : 0)
                                              : out | (is_alone ? POLLERR : 0);
  if (own.type == SOCK_DGRAM) return in | out;
  if (own.is_outside) return POLLIN | POLLOUT;
  const bool has_hung_up =
      !own.is_connected || (own.has_input_ended && own.has_output_ended) || (is_alone && !own.is_internet());
  return in | out | (own.has_input_ended ? POLLIN | POLLRDHUP : 0) | (has_hung_up ? POLLHUP : 0) |
         (own.is_reset ? POLLERR : 0);
}

} // namespace clew
