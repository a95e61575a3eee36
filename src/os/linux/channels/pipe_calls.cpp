// Pipes, and the counters of eventfd and timerfd.
#include "os/linux/channels/channels.h"
#include "os/linux/tasks/tasks.h"

#include <fcntl.h>
#include <sys/eventfd.h>

namespace clew {
namespace {

using Kind = FileNode::Kind;

Result make_pipe(Call& call) {
  const bool is_result = call.name == "pipe" && call.abi.returns_pipe;
  const uint64_t address = is_result ? 0 : call.number(0);
  const int flags = call.name == "pipe2" ? call.open_flags(1) : 0;
  if ((flags & ~(O_CLOEXEC | O_NONBLOCK)) != 0) return call.unsupported("a pipe of packets", EINVAL);
  if (!is_result) call.machine.check_access(address, 8, Write);
  const auto end = [&](int access) {
    return OpenFile{
        .node = kernel_node(Kind::Pipe), .flags = flags | access, .endpoint = Shared<Endpoint>::make()};
  };
  const auto [reader, writer] = add_pair(call.state(), end(O_RDONLY), end(O_WRONLY));
  if (reader < 0) return reader;
  if (!is_result) return Record().field(4, reader).field(4, writer).store(call, address);
  call.machine.registers().set(call.system.arch.calls.second_result, writer);
  return reader;
}

/// The node of one that counts down by ones has this number; a timer's has its clock.
constexpr int semaphore = -1;

Result make_counter(Call& call) {
  const uint32_t count = call.integer(0);
  const int flags = call.name == "eventfd2" ? call.open_flags(1) : 0;
  return add_descriptor(call.state(),
                        {.node = kernel_node(Kind::Counter, (flags & EFD_SEMAPHORE) != 0 ? semaphore : 0),
                         .flags = O_RDWR | (flags & ~EFD_SEMAPHORE),
                         .offset = count});
}

} // namespace

Result read_counter(Call& call, int descriptor, const Buffers& buffers) {
  const OpenFile& file = *open_file(call.state(), descriptor);
  if (buffers.empty() || buffers[0].size < 8) return -EINVAL;
  if (file.offset == 0) return wait_for_file(call, descriptor, 0);
  const uint64_t taken = file.node->number == semaphore ? 1 : file.offset;
  Record().field(8, taken).store(call, buffers[0].address);
  edit_open_file(call.state(), descriptor).offset -= taken;
  notify(call.state(), file_index(call.state(), descriptor));
  return 8;
}

Result write_counter(Call& call, int descriptor, const Buffers& buffers) {
  if (buffers.empty() || buffers[0].size < 8) return -EINVAL;
  const uint64_t added = call.load(buffers[0].address, 8);
  if (added == ~uint64_t{0}) return -EINVAL;
  if (added >= ~open_file(call.state(), descriptor)->offset) return wait_for_file(call, descriptor, 0);
  edit_open_file(call.state(), descriptor).offset += added;
  notify(call.state(), file_index(call.state(), descriptor));
  return 8;
}

uint64_t fire_file_timers(State& state) {
  uint64_t next = ~uint64_t{0};
  for (int file = 0; file < file_count(state); ++file) {
    Timer timer = file_at(state, file).timer;
    if (const uint64_t count = timer.expire(nanoseconds(state)); count != 0) {
      edit_file_at(state, file).timer = timer;
      edit_file_at(state, file).offset += count;
      notify(state, file);
    }
    next = std::min(next, timer.due.value_or(next));
  }
  return next;
}

std::vector<SystemCall> pipe_calls() {
  return {{"pipe", make_pipe}, {"pipe2", make_pipe}, {"eventfd", make_counter}, {"eventfd2", make_counter}};
}

} // namespace clew
