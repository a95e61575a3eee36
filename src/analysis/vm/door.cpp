#include "analysis/vm/door.h"

#include "analysis/vm/guests/clew/guest.h"
#include "analysis/vm/guests/job.h"
#include "analysis/vm/linux/memory.h"
#include "analysis/vm/linux/served_streams.h"
#include "base/text.h"
#include "cpu/calling.h"
#include "os/input/inputs.h"

#include <fmt/core.h>

namespace clew::vm {
namespace {

/// The state's components.
struct Job {
  std::vector<Item> items;
  std::vector<std::string> marked_names, marked_bytes;
  bool has_symbolic_marks = false;
  std::vector<std::string> traced_marks; ///< the values that a follower's model gives them, in order
  auto fields() { return std::tie(items, marked_names, marked_bytes, has_symbolic_marks, traced_marks); }
};

/// The symbolic bytes of each item that is yet to be fetched.
struct Pending {
  std::vector<Chunk> chunks;
  auto fields() { return std::tie(chunks); }
};

constexpr uint64_t largest_mark = 1 << 20, most_marks = 1 << 14;

const Job& job_of(Machine& machine) { return *machine.state().components.find<Job>(); }

bool is_string(const Item& item) { return item.kind == CLEW_ARGUMENT || item.kind == CLEW_VARIABLE; }

void write(Machine& machine, uint64_t address, std::string_view bytes) {
  machine.check_access(address, bytes.size(), Write);
  machine.memory().write_bytes(address, {reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()});
}

void write(Machine& machine, uint64_t address, std::span<const Value> bytes) {
  for (const Value byte : bytes) machine.memory().write(address++, byte);
}

/// The kernel copies by lengths, so each gets a path of its own, and the longest comes first.
uint64_t choose_length(Machine& machine, const Item& item, const Chunk& chunk) {
  if (!is_string(item)) return longest_first(machine, chunk);
  uint64_t length = 0;
  while (length < chunk.bytes.size() && machine.prefer(ne(chunk.bytes[length], 0))) ++length;
  return length;
}

void mark(Machine& machine, uint64_t address, uint64_t size, const std::string& name) {
  if (size <= largest_mark) machine.check_access(address, size, Write);
  write(machine, address, take_mark(machine, name, size));
  if (job_of(machine).has_symbolic_marks)
    machine.report(
        {Caveat::Kind::Assumption, fmt::format("the guest marks {} bytes as {}", size, escaped(name)), ""});
}

/// `status` is what `wait` gives.
void end(Machine& machine, Value status) {
  if (const uint64_t signal = machine.concretize(status & 0x7f))
    return machine.end({Ending::Kind::Crashed, Value(signal, 8), signal_text(static_cast<int>(signal))});
  machine.end({Ending::Kind::Exited, machine.simplify(extract(status, 8, 8)), ""});
}

} // namespace

uint64_t longest_first(Machine& machine, const Chunk& chunk) {
  machine.prefer(eq(chunk.count, chunk.bytes.size()));
  return machine.concretize(chunk.count);
}

std::vector<Value> take_mark(Machine& machine, const std::string& name, uint64_t size) {
  const Marks* marks = machine.state().components.find<Marks>();
  const std::span<const std::string> earlier = marks ? marks->names : std::span<const std::string>();
  if (size > largest_mark || earlier.size() == most_marks) {
    machine.end({Ending::Kind::Unsupported,
                 {},
                 "a path can have 16,384 marks and answers of devices, of up to 1 MiB each"});
    return {};
  }
  const Job& job = job_of(machine);
  const InputId id{InputId::Kind::Marked, static_cast<uint32_t>(earlier.size())};
  std::vector<Value> bytes;
  if (job.has_symbolic_marks) {
    Input input{.bound = size};
    if (id.index < job.traced_marks.size()) input.traced = job.traced_marks[id.index];
    bytes = declare_bytes(machine, id, input, Extent::Whole).bytes;
  } else if (const std::optional<size_t> given = marked_input(job.marked_names, earlier, name)) {
    for (const uint8_t byte : std::string_view(job.marked_bytes[*given]).substr(0, size))
      bytes.emplace_back(byte, 8);
  }
  machine.state().components.edit<Marks>().names.push_back(name);
  return bytes;
}

Door::Door(const Launch& launch, const Snapshot& snapshot)
    : snapshot_(snapshot), host_items_(host_items(launch, snapshot)) {}

void Door::begin(Machine& machine, const Launch& launch) const {
  Job job{.items = input_items(launch, snapshot_), .has_symbolic_marks = launch.guest->has_symbolic_marks};
  for (const auto& [name, input] : launch.guest->marked) {
    job.marked_names.push_back(name);
    job.marked_bytes.push_back(input.bytes);
    if (input.traced) job.has_symbolic_marks = true, job.traced_marks.push_back(*input.traced);
  }
  Pending pending{std::vector<Chunk>(job.items.size(), {{}, {0, 32}})};
  for (size_t i = 0; i < job.items.size(); ++i)
    if (const Item& item = job.items[i]; item.symbolic && is_string(item))
      pending.chunks[i].bytes = declare_string(machine, *item.symbolic, *find_input(launch, *item.symbolic));
    else if (item.symbolic)
      declare_stream(machine, *item.symbolic, *find_input(launch, *item.symbolic));
  if (const Input& input = launch.standard_input; input.default_bound)
    machine.report({Caveat::Kind::Gap,
                    fmt::format("standard input has the default bound of {} bytes", *input.bound),
                    "give one with --stdin"});
  machine.state().components.edit<Job>() = std::move(job);
  machine.state().components.edit<Pending>() = std::move(pending);
}

uint64_t Door::describe(Machine& machine, uint64_t index, uint64_t address) const {
  const uint64_t own = index - host_items_.size();
  if (index >= host_items_.size() && own >= job_of(machine).items.size()) {
    machine.state().components.erase<Pending>();
    return 0;
  }
  const Item& item = index < host_items_.size() ? host_items_[index] : job_of(machine).items[own];
  write(machine, address, item.description());
  if (item.symbolic && !is_string(item)) {
    StreamCursor cursor{*item.symbolic};
    const bool stays_empty = item.kind == CLEW_INPUT && ServedStreams::are_served(machine.state());
    Chunk chunk = read_stream(machine, cursor, stays_empty ? 0 : item.room);
    Pending& pending = machine.state().components.edit<Pending>();
    pending.chunks.resize(job_of(machine).items.size(), chunk);
    pending.chunks[own] = std::move(chunk);
  }
  return 1;
}

uint64_t Door::fetch(Machine& machine, uint64_t index, uint64_t address) const {
  const uint64_t own = index - host_items_.size();
  const Pending* pending = machine.state().components.find<Pending>();
  if (!pending || (index >= host_items_.size() && own >= job_of(machine).items.size())) return 0;
  const Item& item = index < host_items_.size() ? host_items_[index] : job_of(machine).items[own];
  if (!item.symbolic) return write(machine, address, item.bytes), item.bytes.size();
  machine.check_access(address, item.room, Write);
  const Chunk chunk = pending->chunks[own];
  const uint64_t length = choose_length(machine, item, chunk);
  write(machine, address, std::span(chunk.bytes).first(length));
  return length;
}

void Door::answer(Machine& machine) const {
  const CallFrame frame(machine);
  const auto argument = [&](unsigned index) { return machine.concretize(frame.argument(index)); };
  const uint64_t request = argument(0);
  if (request == CLEW_END) return end(machine, frame.argument(1));
  const uint64_t first = argument(1), second = argument(2);
  if (request == CLEW_SYMBOLIC)
    mark(machine, first, second,
         bytes_at(machine.memory(), argument(3), std::min(argument(4), longest_mark_name)));
  const uint64_t result = request == CLEW_DESCRIBE ? describe(machine, first, second)
                          : request == CLEW_FETCH  ? fetch(machine, first, second)
                                                   : 1;
  machine.registers().set(machine.arch().calls.result, machine.word(result));
  machine.jump(CLEW_DOOR_RETURN);
}

} // namespace clew::vm
