#include "analysis/vm/linux/served_streams.h"

#include "analysis/vm/door.h"
#include "analysis/vm/guests/clew/guest.h"
#include "arch/x86.h"
#include "os/libc/file.h"
#include "os/linux/descriptors.h"

#include <fcntl.h>
#include <sys/syscall.h>

namespace clew::vm {
namespace {

constexpr int stream_count = 3;

/// The state's component: the kernel's files that the command has started with. The agent keeps them open, so
/// no other comes to lie there.
struct StandardFiles {
  std::vector<uint64_t> files;
  auto fields() { return std::tie(files); }
};

/// Their places in `OpenFiles` are their descriptors.
void open_streams(Machine& machine) {
  State& state = machine.state();
  if (ServedStreams::are_served(state)) return;
  state.components.edit<StandardFiles>();
  state.process().components.edit<DescriptorTable>().entries.resize(stream_count);
  OpenFile input{kernel_node(FileNode::Kind::File), O_RDONLY};
  if (is_declared(machine, {})) input.cursor = StreamCursor();
  add_file(state, std::move(input));
  for (int i = 1; i < stream_count; ++i)
    add_file(state, {kernel_node(FileNode::Kind::Terminal, 1), O_WRONLY});
}

} // namespace

bool ServedStreams::are_served(const State& state) {
  return state.components.find<StandardFiles>() != nullptr;
}

uint64_t ServedStreams::file_of(const State& state, uint32_t descriptor) const {
  const std::optional<LinuxKernel::Task> task = kernel_.current_task(state.memory());
  return task ? kernel_.file_of(state.memory(), *task, descriptor) : 0;
}

bool ServedStreams::add_hooks(HookTable& hooks) const {
  const std::optional<uint64_t> executed = kernel_.address("start_thread");
  if (!executed || !kernel_.offset("fdtable.fd")) return false;
  hooks.add({CLEW_DOOR, open_streams});
  hooks.add({*executed, [this](Machine& machine) {
               State& state = machine.state();
               if (!are_served(state) || !state.components.find<StandardFiles>()->files.empty()) return;
               for (int i = 0; i < stream_count; ++i)
                 state.components.edit<StandardFiles>().files.push_back(file_of(state, i));
               machine.report(
                   {Caveat::Kind::Gap, "summaries stand in for the C library",
                    "in a whole machine only a search without them, as with --no-summaries, is complete",
                    Caveat::Cause::Shortcut});
             }});
  return true;
}

void ServedStreams::update(State& state) const {
  const std::vector<uint64_t>& files = state.components.find<StandardFiles>()->files;
  for (int i = 0; i < std::ssize(files); ++i)
    if (const int file = file_of(state, i) == files[i] ? i : -1; file != file_index(state, i))
      state.process().components.edit<DescriptorTable>().entries[i].file = file;
}

bool ServedStreams::serve_system_call(Machine& machine) {
  State& state = machine.state();
  const StandardFiles* standard = state.components.find<StandardFiles>();
  if (!standard || standard->files.empty() || !machine.registers().get(x86_slot::ax).is(SYS_read))
    return false;
  std::optional<StreamCursor> cursor = file_at(state, 0).cursor;
  const uint64_t input = standard->files[0];
  const auto argument = [&](Slot slot) { return machine.concretize(machine.registers().get(slot)); };
  if (!cursor || file_of(state, argument(x86_slot::di)) != input) return false;

  const uint64_t buffer = argument(x86_slot::si),
                 wanted = std::min<uint64_t>(argument(x86_slot::dx), INT32_MAX);
  machine.check_access(buffer, std::min<uint64_t>(wanted, find_stream(machine, {}).bound), Write);
  const bool has_more = cursor->borrower == 0 || wanted == 0 || libc::settle_read_ahead(machine, *cursor);
  const Chunk chunk = read_stream(machine, *cursor, has_more ? wanted : 0);
  // A fork for another length reads the same bytes again, since the cursor has not moved.
  const Value count = machine.word(longest_first(machine, chunk));
  store_prefix(machine, buffer, chunk.bytes, count);
  edit_file_at(state, 0).cursor = cursor;
  machine.registers().set(x86_slot::ax, count);
  return true;
}

} // namespace clew::vm
