// Waiting for any of several descriptors.
#include "os/linux/channels/channels.h"
#include "os/linux/settings.h"
#include "os/linux/tasks/signals.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/epoll.h>

namespace clew {
namespace {

using Kind = FileNode::Kind;

constexpr uint32_t always_reported = POLLERR | POLLHUP;

bool is_host_input(const OpenFile& file) { return file.node->kind == Kind::HostStream && file.is_readable(); }

/// One try of a call that watches descriptors.
class Watch {
public:
  explicit Watch(Call& call) : call_(call) {}

  uint32_t look(int file, uint32_t wanted) {
    has_host_input_ = has_host_input_ || is_host_input(file_at(call_.state(), file));
    const uint32_t events = readiness(call_, file);
    return (events | ((events & POLLIN) != 0 ? POLLRDNORM : 0) | ((events & POLLOUT) != 0 ? POLLWRNORM : 0)) &
           wanted;
  }

  void set_milliseconds(int count) {
    if (count >= 0) timeout_ = count * (billion / 1000);
  }
  /// False if the time that the argument points to is out of range.
  bool set_timeout(unsigned argument, bool in_microseconds = false) {
    const uint64_t address = call_.number(argument);
    return address == 0 || (timeout_ = load_time(call_, address, in_microseconds));
  }
  void set_mask(uint64_t address) const {
    if (address != 0) block_during_call(call_.state(), load_mask(call_, address));
  }
  uint64_t left() const { return time_left(call_.state(), timeout_.value_or(0)); }

  Result finish(size_t ready) {
    report_race(call_.machine);
    return ready != 0
               ? ready
               : block(call_, {has_host_input_ ? Wait::For::HostInput : Wait::For::Descriptor, timeout_});
  }

private:
  Call& call_;
  std::optional<uint64_t> timeout_;
  bool has_host_input_ = false;
};

Result poll_call(Call& call) {
  const uint64_t list = call.number(0), count = static_cast<uint32_t>(call.integer(1));
  Watch watch(call);
  if (count > limit_of(call.state(), RLIMIT_NOFILE).soft || (call.name != "poll" && !watch.set_timeout(2)))
    return -EINVAL;
  if (call.name == "poll")
    watch.set_milliseconds(call.integer(2));
  else
    watch.set_mask(call.number(3));
  size_t ready = 0;
  for (uint64_t entry = list; entry < list + 8 * count; entry += 8) {
    const auto descriptor = static_cast<int32_t>(call.load(entry, 4));
    const uint32_t wanted = call.load(entry + 4, 2) | always_reported;
    const uint32_t events = descriptor < 0 ? 0
                            : open_file(call.state(), descriptor)
                                ? watch.look(file_index(call.state(), descriptor), wanted)
                                : POLLNVAL;
    Record().field(2, events).store(call, entry + 6);
    ready += events != 0;
  }
  return watch.finish(ready);
}

Result select_call(Call& call) {
  if (call.name == "select" && call.system.arch.id == ArchId::X86)
    return call.unsupported("the oldest form of select");
  constexpr uint32_t wanted[] = {POLLIN | always_reported, POLLOUT | POLLERR, POLLPRI};
  const int known =
      static_cast<int>(call.state().process().components.find<DescriptorTable>()->entries.size());
  const int count = std::min(call.integer(0), std::max(known, DescriptorTable::limit)),
            bits = call.system.arch.word_bits;
  const bool in_microseconds = !call.name.starts_with('p');
  const uint64_t sets[] = {call.number(1), call.number(2), call.number(3)}, timeout = call.number(4);
  Watch watch(call);
  if (count < 0 || !watch.set_timeout(4, in_microseconds)) return -EINVAL;
  if (!in_microseconds && call.number(5) != 0) watch.set_mask(call.load(call.number(5), call.word()));
  Record answers[3];
  size_t ready = 0;
  for (size_t set = 0; set < std::size(sets); ++set)
    for (int first = 0; sets[set] != 0 && first < count; first += bits) {
      const uint64_t asked = call.load(sets[set] + first / 8, call.word());
      uint64_t answer = 0;
      for (int bit = 0; bit < std::min(bits, count - first); ++bit) {
        if ((asked >> bit & 1) == 0) continue;
        if (!open_file(call.state(), first + bit)) return -EBADF;
        if (watch.look(file_index(call.state(), first + bit), wanted[set]) != 0)
          answer |= uint64_t{1} << bit, ++ready;
      }
      answers[set].field(call.word(), answer);
    }
  const Result result = watch.finish(ready);
  if (!result.value) return result;
  if (call.machine.memory().accessible(timeout, 1, Write) != 0)
    time_record(call, watch.left(), in_microseconds).store(call, timeout);
  for (size_t set = 0; set < std::size(sets) && result.value->is(ready); ++set)
    answers[set].store_unless_null(call, sets[set]);
  return result;
}

Result create_poller(Call& call) {
  if (call.name == "epoll_create" ? call.integer(0) <= 0 : (call.open_flags(0) & ~O_CLOEXEC) != 0)
    return -EINVAL;
  return add_descriptor(call.state(), {kernel_node(Kind::Poller),
                                       O_RDWR | (call.name == "epoll_create1" ? call.open_flags(0) : 0)});
}

Result control_poller(Call& call) {
  State& state = call.state();
  const int poller = call.integer(0), operation = call.integer(1), descriptor = call.integer(2);
  Interest fresh{descriptor};
  if (const uint64_t event = operation == EPOLL_CTL_DEL ? 0 : call.number(3); operation != EPOLL_CTL_DEL) {
    fresh.events = call.load(event, 4) | always_reported;
    fresh.data = call.machine.load(call.machine.word(event + call.abi.poll_event_size - 8), 8);
  }
  if (!open_file(state, poller) || !open_file(state, descriptor)) return -EBADF;
  if (node_of(call, poller).kind != Kind::Poller || poller == descriptor || operation < EPOLL_CTL_ADD ||
      operation > EPOLL_CTL_MOD)
    return -EINVAL;
  const Kind kind = node_of(call, descriptor).kind;
  if (kind == Kind::Poller) return call.unsupported("an epoll instance inside another", ELOOP);
  if (kind == Kind::File || kind == Kind::Folder || kind == Kind::Null || kind == Kind::Zero) return -EPERM;
  fresh.file = file_index(state, descriptor);
  std::vector<Interest>& interests = edit_open_file(state, poller).interests;
  const auto found = std::ranges::find_if(
      interests, [&](const Interest& one) { return one.descriptor == descriptor && one.file == fresh.file; });
  if ((found == interests.end()) != (operation == EPOLL_CTL_ADD))
    return operation == EPOLL_CTL_ADD ? -EEXIST : -ENOENT;
  if (found != interests.end()) interests.erase(found);
  if (operation != EPOLL_CTL_DEL) interests.push_back(fresh);
  notify(state, file_index(state, poller));
  return 0;
}

uint32_t events_of(Watch& watch, const State& state, const Interest& interest) {
  const uint32_t events = watch.look(interest.file, interest.events);
  const OpenFile& file = file_at(state, interest.file);
  return (interest.events & EPOLLET) != 0 && interest.seen == file.changes && !is_host_input(file) ? 0
                                                                                                   : events;
}

Result wait_for_poller(Call& call) {
  State& state = call.state();
  const int poller = call.integer(0), most = call.integer(2);
  const uint64_t list = call.number(1);
  Watch watch(call);
  if (!open_file(state, poller)) return -EBADF;
  if (node_of(call, poller).kind != Kind::Poller || most <= 0 ||
      (call.name == "epoll_pwait2" && !watch.set_timeout(3)))
    return -EINVAL;
  if (call.name != "epoll_pwait2") watch.set_milliseconds(call.integer(3));
  if (call.name != "epoll_wait") watch.set_mask(call.number(4));
  // Those that are reported go last, so that each has its turn.
  std::vector<Interest> quiet, reported;
  Record events;
  for (Interest interest : std::vector(open_file(state, poller)->interests)) {
    const uint32_t ready = std::ssize(reported) < most ? events_of(watch, state, interest) : 0;
    if (ready != 0) {
      events.field(4, ready).pad_to(events.size() + call.abi.poll_event_size - 12).field(8, interest.data);
      interest.seen = file_at(state, interest.file).changes;
      if ((interest.events & EPOLLONESHOT) != 0) interest.events = 0;
    }
    (ready != 0 ? reported : quiet).push_back(interest);
  }
  events.store(call, list);
  quiet.insert(quiet.end(), reported.begin(), reported.end());
  edit_open_file(state, poller).interests = std::move(quiet);
  return watch.finish(reported.size());
}

} // namespace

uint32_t readiness(Call& call, int file) {
  const OpenFile& opened = file_at(call.state(), file);
  if (opened.endpoint) return endpoint_readiness(call, file);
  switch (opened.node->kind) {
  case Kind::Counter: return (opened.offset != 0 ? POLLIN : 0) | (opened.is_writable() ? POLLOUT : 0);
  case Kind::Terminal: return POLLOUT;
  case Kind::HostStream: {
    pollfd input{opened.node->number, POLLIN, 0};
    return !opened.is_readable() ? POLLOUT : poll(&input, 1, 0) > 0 ? input.revents : 0;
  }
  case Kind::Poller: {
    Watch watch(call);
    const std::vector<Interest> interests = opened.interests;
    return std::ranges::any_of(interests,
                               [&](const Interest& one) { return events_of(watch, call.state(), one) != 0; })
               ? POLLIN
               : 0;
  }
  default: return POLLIN | POLLOUT;
  }
}

std::vector<SystemCall> poll_calls() {
  std::vector<SystemCall> calls = {
      {"epoll_create", create_poller}, {"epoll_create1", create_poller}, {"epoll_ctl", control_poller}};
  add_calls(calls, poll_call, {"poll", "ppoll", "ppoll_time64"});
  add_calls(calls, select_call, {"select", "_newselect", "pselect6", "pselect6_time64"});
  add_calls(calls, wait_for_poller, {"epoll_wait", "epoll_pwait", "epoll_pwait2"});
  return calls;
}

} // namespace clew
