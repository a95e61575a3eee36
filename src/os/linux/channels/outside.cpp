// The peer outside the sandbox.
#include "os/linux/channels/network.h"
#include "os/linux/tasks/tasks.h"

#include <fmt/core.h>

namespace clew {
namespace {

/// An input that the guest has not met yet.
struct Offer : Input {
  bool is_declared = false;
  auto fields() {
    return std::tie(bytes, bound, default_bound, shape.prefix, shape.suffix, shape.alphabet, traced,
                    is_declared);
  }
};

/// The state's component.
struct Outside {
  std::optional<Offer> connection;
  std::optional<SocketAddress> connected; ///< where that went
  std::vector<Offer> datagrams;
  uint32_t datagrams_taken = 0;
  bool has_replied = false;
  auto fields() { return std::tie(connection, connected, datagrams, datagrams_taken, has_replied); }
};

const Outside& outside_of(const State& state) { return *state.components.find<Outside>(); }

void declare(Machine& machine, Offer& offer, InputId id) {
  if (offer.bound && !std::exchange(offer.is_declared, true)) declare_stream(machine, id, offer);
}

SocketAddress peer_address(const SocketAddress& server) {
  constexpr uint16_t port = 50000;
  return server.family == AF_UNIX ? SocketAddress{} : as_source({server.family, port, server.host});
}

/// The guest's own clients get a head start.
bool has_time_come(const State& state, int file) {
  return live_threads(state) == 1 || !file_at(state, file).timer.due;
}

void take_connection(Call& call, int file, const SocketAddress& address) {
  State& state = call.state();
  Outside& outside = state.components.edit<Outside>();
  outside.connected = address;
  declare(call.machine, *outside.connection, {InputId::Kind::Connection});
  const Offer& offer = *outside_of(state).connection;
  Endpoint& endpoint = edit_endpoint(state, file);
  endpoint.is_connected = endpoint.is_outside = true;
  if (offer.bound)
    edit_file_at(state, file).cursor = StreamCursor{{InputId::Kind::Connection}};
  else if (!offer.bytes.empty())
    endpoint.inbox = {{GuestBytes(offer.bytes), Value(offer.bytes.size(), 32)}};
  call.machine.report(
      {Caveat::Kind::Assumption,
       fmt::format("the peer on {} is on this machine, comes at once, sends all its input together, and then "
                   "ends its side of the connection",
                   describe(address)),
       ""});
}

/// The guest looks for a message after all that were given.
void report_silence(Call& call, bool is_bounded_by_user, std::string what, std::string advice) {
  limit_lingering(call.state());
  call.machine.report({is_bounded_by_user ? Caveat::Kind::Assumption : Caveat::Kind::Gap, std::move(what),
                       is_bounded_by_user ? "" : std::move(advice)});
}

} // namespace

void offer_network_input(State& state, const Launch& launch) {
  Outside& outside = state.components.edit<Outside>();
  if (launch.connection) outside.connection = Offer{*launch.connection};
  outside.datagrams.clear();
  for (const Input& datagram : launch.datagrams) outside.datagrams.push_back({datagram});
}

void expose(State& state, int file) {
  constexpr uint64_t head_start = billion * 3 / 2;
  edit_endpoint(state, file).is_exposed = true;
  edit_file_at(state, file).timer.due = nanoseconds(state) + head_start;
  reschedule(state);
}

bool awaits_outside(const State& state) {
  return std::ranges::any_of(state.components.find<OpenFiles>()->files, [](const OpenFile& file) {
    return file.endpoint && (file.endpoint->is_exposed || file.endpoint->is_outside);
  });
}

void admit_connection(Call& call, int file) {
  State& state = call.state();
  const Endpoint& listener = *file_at(state, file).endpoint;
  const Outside& outside = outside_of(state);
  const SocketAddress address = listener.local;
  if (!listener.backlog.empty()) return;
  if (!outside.connection)
    return report_silence(call, false, fmt::format("nothing connects to {} from outside", describe(address)),
                          "give it a peer with --connection N");
  if (outside.connected && describe(*outside.connected) != describe(address))
    return report_silence(call, false,
                          fmt::format("nothing connects to {}, as the one connection went to {}",
                                      describe(address), describe(*outside.connected)),
                          "");
  if (outside.connected)
    return report_silence(call, !outside.connection->default_bound, "no second connection comes",
                          "to ask about one connection only, give --connection N");
  if (!has_time_come(state, file)) return;
  const int accepted = add_file(state, new_socket(listener.family, listener.type, 0));
  edit_endpoint(state, accepted).local = as_source(address);
  edit_endpoint(state, accepted).remote = peer_address(address);
  edit_endpoint(state, file).backlog.push_back(accepted);
  take_connection(call, accepted, address);
  notify(state, file);
}

bool connect_outside(Call& call, int file, const SocketAddress& address) {
  const Outside& outside = outside_of(call.state());
  const bool has_peer = outside.connection && !outside.connection->default_bound && !outside.connected;
  if (has_peer)
    take_connection(call, file, address);
  else
    call.machine.report({Caveat::Kind::Gap,
                         fmt::format("the program's connection to {} finds no peer", describe(address)),
                         outside.connected ? "" : "give it one with --connection N"});
  return has_peer;
}

bool has_replied(const State& state) { return outside_of(state).has_replied; }

void note_reply(State& state, int file) {
  const std::optional<StreamCursor>& cursor = file_at(state, file).cursor;
  if (cursor && !cursor->offset.is(0) && !has_replied(state))
    state.components.edit<Outside>().has_replied = true;
}

void check_turn(const Call& call, Value count) {
  if (!has_replied(call.state()) || call.machine.simplify(eq(count, 0)).is(0)) return;
  call.machine.report(
      {Caveat::Kind::Gap,
       "the program reads on after its reply, and a peer that waits for replies was not tried",
       "give a larger --connection N, so that padding can fill each read"});
}

bool expects_datagram(Call& call, int file) {
  State& state = call.state();
  const Endpoint& own = *file_at(state, file).endpoint;
  const Outside& outside = outside_of(state);
  const bool has_inner_peer = own.is_connected && !own.is_outside;
  if (!own.inbox.empty() || has_inner_peer || !(own.is_exposed || own.is_outside)) return false;
  const uint32_t next = outside.datagrams_taken;
  const bool by_default = !outside.datagrams.empty() && outside.datagrams[0].default_bound;
  if (next == outside.datagrams.size() || (by_default && !own.is_exposed)) {
    report_silence(call, next != 0 && !by_default,
                   fmt::format("no {}datagram comes from outside", next == 0 ? "" : "further "),
                   "give --datagram N for each one");
    return false;
  }
  if (!own.is_outside && !has_time_come(state, file)) return false;
  call.machine.report({Caveat::Kind::Assumption,
                       "the datagrams from outside are there at once, for the first socket that looks", ""});
  declare(call.machine, state.components.edit<Outside>().datagrams[next], {InputId::Kind::Datagram, next});
  return true;
}

void admit_datagram(Call& call, int file, std::optional<size_t> wanted) {
  if (!expects_datagram(call, file)) return;
  State& state = call.state();
  const uint32_t index = outside_of(state).datagrams_taken;
  const Offer offer = outside_of(state).datagrams[index];
  Packet packet{GuestBytes(offer.bytes), Value(offer.bytes.size(), 32)};
  if (offer.bound) {
    StreamCursor cursor{{InputId::Kind::Datagram, index}};
    // One byte more shows that a datagram was too long.
    const Chunk chunk = read_stream(call.machine, cursor, wanted.value_or(*offer.bound) + 1);
    for (const Value byte : chunk.bytes) packet.bytes.append(byte);
    packet.count = chunk.count;
  }
  ++state.components.edit<Outside>().datagrams_taken;
  Endpoint& own = edit_endpoint(state, file);
  packet.sender = own.is_outside ? own.remote : peer_address(own.local);
  own.inbox.push_back(std::move(packet));
}

} // namespace clew
