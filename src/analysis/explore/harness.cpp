#include "analysis/explore/harness.h"

#include "analysis/explore/checks/library_calls.h"
#include "analysis/parameters.h"
#include "analysis/runtime_code.h"
#include "cpu/calling.h"
#include "os/guest_bytes.h"
#include "os/input/stream.h"

#include <fmt/core.h>

namespace clew {
namespace {

constexpr std::string_view objects_file = "test.ktest", objects_variable = "KTEST_FILE";
constexpr uint64_t largest_object = 1 << 20;

/// The state's component.
struct Objects {
  struct Made {
    std::string name;
    uint32_t size = 0;
    auto fields() { return std::tie(name, size); }
  };
  struct Seeded {
    std::string name, bytes;
    auto fields() { return std::tie(name, bytes); }
  };
  std::vector<Made> made;
  std::shared_ptr<const std::vector<Seeded>> seeds;
  std::vector<Value> preferences;
  enum class Target : uint8_t { Waiting, Initialising, Running } target = Target::Waiting;
  std::optional<Registers> caller; ///< while the target is being initialised
  auto fields() { return std::tie(made, seeds, preferences, target, caller); }
};

const Objects& objects_of(Machine& machine) {
  static const Objects none;
  const Objects* objects = machine.state().components.find<Objects>();
  return objects ? *objects : none;
}

Objects& edit_objects(Machine& machine) { return machine.state().components.edit<Objects>(); }

/// A launch has only one input of this kind, the first.
InputId id_of(size_t object) { return {InputId::Kind::Device, static_cast<uint32_t>(1 + object)}; }

/// The bytes of the one that has `earlier` namesakes before it, cut or padded to `size`.
template <class Listed>
std::string bytes_for(const Listed& objects, std::string_view name, size_t earlier, size_t size) {
  std::string bytes;
  for (const auto& object : objects)
    if (object.name == name && earlier-- == 0) bytes = object.bytes;
  bytes.resize(size);
  return bytes;
}

void give(Machine& machine, uint64_t result) { CallFrame(machine).finish(machine.word(result)); }

void assume(Machine& machine) {
  const Value holds = ne(CallFrame(machine).argument(0), 0);
  if (!is_possible(machine, holds)) {
    machine.report({Caveat::Kind::Assumption, "paths on which a klee_assume cannot hold are dropped", ""});
    return machine.end({Ending::Kind::Avoided, {}, "an assumption does not hold"});
  }
  machine.require(holds);
  give(machine, 0);
}

/// KLEE picks one value and drops the others, so this is the harness's wish and no gap.
void fix_value(Machine& machine) {
  const Value value = CallFrame(machine).argument(0);
  const uint64_t number = machine.state().path.model().evaluate(value);
  if (value.is_symbolic())
    machine.report({Caveat::Kind::Assumption, "klee_get_value keeps one value of each expression", ""});
  machine.assume(eq(value, number));
  give(machine, number);
}

void report_error(Machine& machine) {
  const CallFrame frame(machine);
  const std::string suffix = guest_text(machine, frame.argument(3));
  report_finding(machine, {suffix.starts_with("assert") ? BugKind::Assertion : BugKind::ReportedError,
                           guest_text(machine, frame.argument(2))});
}

constexpr std::pair<std::string_view, void (*)(Machine&)> plain_functions[] = {
    {"klee_assume", assume},
    {"klee_report_error", report_error},
    {"klee_get_valuel", fix_value},
    {"klee_silent_exit",
     [](Machine& machine) {
       machine.end({Ending::Kind::Avoided, {}, "it exits silently"});
     }},
    {"klee_abort",
     [](Machine& machine) {
       report_finding(machine, {BugKind::Abort, "klee_abort is called"});
     }},
    {"klee_assert_fail",
     [](Machine& machine) {
       report_finding(machine,
                      {BugKind::Assertion, fmt::format("the assertion `{}` fails",
                                                       guest_text(machine, CallFrame(machine).argument(0)))});
     }},
    {"klee_is_symbolic",
     [](Machine& machine) { give(machine, CallFrame(machine).argument(0).is_symbolic()); }},
    {"klee_prefer_cex", [](Machine& machine) {
       if (const Value wish = ne(CallFrame(machine).argument(1), 0); wish.is_symbolic())
         edit_objects(machine).preferences.push_back(wish);
       give(machine, 0);
     }}};

} // namespace

std::vector<KTest::Object> harness_objects(const Launch& launch) {
  const auto file = std::ranges::find(launch.files, objects_file, &NamedInput::name);
  if (file == launch.files.end() || file->input.is_symbolic() ||
      std::ranges::count(launch.environment, objects_variable, &NamedInput::name) == 0)
    return {};
  return read_ktest(file->input.bytes, objects_file).objects;
}

void set_harness_objects(Launch& launch, const std::vector<KTest::Object>& objects) {
  if (objects.empty()) return;
  launch.files.push_back({std::string(objects_file), {write_ktest({{launch.program}, objects})}});
  launch.environment.push_back({std::string(objects_variable), {std::string(objects_file)}});
}

Harness::Harness(Rig& rig, const Launch& launch, CodeMap& code, Checkers& checkers)
    : rig_(rig), launch_(launch), code_(code), checkers_(checkers) {
  read_given_objects();
  if (launch.call == fuzz_target && launch.parameters.empty())
    rig.places.add(launch.call, PlaceWatch::Role::Goal, [this](Machine& machine) { feed_target(machine); });
  else if (!launch.parameters.empty() && !launch.board && !launch.guest)
    rig.places.add(launch.call, PlaceWatch::Role::Goal,
                   [this](Machine& machine) { enclose_parameters(machine); });
}

void Harness::read_given_objects() {
  if (!launch_.has_symbolic_input()) given_ = harness_objects(launch_);
}

void Harness::make_symbolic(Machine& machine) const {
  const CallFrame frame(machine);
  const uint64_t address = machine.concretize(frame.argument(0)),
                 size = machine.concretize(frame.argument(1));
  checkers_.bounds(machine).check({machine.word(address), machine.word(size), Write, "klee_make_symbolic"});
  if (machine.state().ending) return;
  machine.check_access(address, size, Write);
  const Objects& objects = objects_of(machine);
  constexpr size_t most_objects = (1 << 14) - 1;
  if (size > largest_object || objects.made.size() == most_objects)
    return machine.end(
        {Ending::Kind::Unsupported, {}, "a harness can have up to 16,383 objects, of up to 1 MiB each"});
  std::string name = guest_text(machine, frame.argument(2));
  if (name.empty()) name = "unnamed";
  const size_t earlier = std::ranges::count(objects.made, name, &Objects::Made::name);
  GuestBytes bytes(given_ ? bytes_for(*given_, name, earlier, size) : "");
  if (!given_) {
    const InputId id = id_of(objects.made.size());
    if (objects.seeds) set_traced(machine, id, bytes_for(*objects.seeds, name, earlier, size));
    for (const Value byte : input_bytes(machine, id, 0, size)) bytes.append(byte);
  }
  bytes.restore(machine.memory(), address);
  edit_objects(machine).made.push_back({name, static_cast<uint32_t>(size)});
  give(machine, 0);
}

void Harness::check_memory(Machine& machine) const {
  const CallFrame frame(machine);
  checkers_.bounds(machine).check({frame.argument(0), frame.argument(1), Read, "klee_check_memory_access"});
  if (!machine.state().ending)
    machine.check_access(machine.concretize(frame.argument(0)), machine.concretize(frame.argument(1)), Read);
  if (!machine.state().ending) give(machine, 0);
}

void Harness::give_object_size(Machine& machine) const {
  const std::optional<MemoryObject> object =
      checkers_.bounds(machine).object_at(machine.concretize(CallFrame(machine).argument(0)));
  if (object && object->kind != MemoryObject::Kind::Frame) return CallFrame(machine).finish(object->size);
  machine.end({Ending::Kind::Unsupported,
               {},
               "klee_get_obj_size is asked about memory that is no known variable or block"});
}

void Harness::feed_target(Machine& machine) const {
  using Target = Objects::Target;
  if (objects_of(machine).target == Target::Running || !rig_.staging.since_start(machine.state())) return;
  const Module& program = code_.own_modules()[0];
  if (const std::vector<Symbol> initialiser = program.image->symbols_named("LLVMFuzzerInitialize");
      objects_of(machine).target == Target::Waiting && !initialiser.empty()) {
    // It gets a count of one argument, and a list with an empty string.
    const unsigned word = machine.arch().word_bytes();
    const uint64_t count = checkers_.allocator().allocate(machine, machine.word(5 * word)),
                   list = count + word;
    machine.store(machine.word(count), Value(1, 32));
    machine.store(machine.word(list), machine.word(list + word));
    machine.store(machine.word(list + word), machine.word(list + 3 * word));
    edit_objects(machine).target = Target::Initialising;
    edit_objects(machine).caller = machine.registers();
    return begin_call(machine, program.bias + initialiser[0].pointer,
                      std::array{machine.word(count), machine.word(list)}, machine.pc());
  }
  if (objects_of(machine).caller) machine.registers() = *std::exchange(edit_objects(machine).caller, {});

  GuestBytes bytes(launch_.standard_input.bytes);
  Value size = machine.word(bytes.size());
  if (is_declared(machine, {})) {
    StreamCursor cursor;
    const Chunk chunk = read_stream(machine, cursor, find_stream(machine, {}).bound + 1);
    for (const Value byte : chunk.bytes) bytes.append(byte);
    size = resize(chunk.count, machine.arch().word_bits);
  }
  const uint64_t data = checkers_.allocator().allocate(machine, size);
  if (machine.state().ending) return;
  bytes.resize(std::min<uint64_t>(bytes.size(), heap_blocks(machine).at(data)->slot_end - data));
  bytes.restore(machine.memory(), data);
  CallFrame(machine).set_argument(0, machine.word(data));
  CallFrame(machine).set_argument(1, size);
  edit_objects(machine).target = Target::Running;
  if (!is_direct_call(machine)) push_call(machine, 0);
}

void Harness::enclose_parameters(Machine& machine) const {
  using Kind = Parameter::Kind;
  if (objects_of(machine).target == Objects::Target::Running || !rig_.staging.since_start(machine.state()))
    return;
  const std::vector<Parameter>& parameters = launch_.parameters;
  const std::vector<unsigned> places = argument_places(machine.arch(), parameters);
  const CallFrame frame(machine);
  for (size_t i = 0; i < parameters.size(); ++i) {
    const auto& [kind, number, input, room, place] = parameters[i];
    if (kind != Kind::String && kind != Kind::Buffer && kind != Kind::Output) continue;
    const uint64_t old = machine.concretize(frame.argument(places[i])),
                   most = input.bound.value_or(input.bytes.size());
    // A fork has started this afresh.
    if (heap_blocks(machine).at(old)) continue;
    GuestBytes bytes = GuestBytes::copied(machine.memory(), old, most);
    Value size = machine.word(most + (kind == Kind::String));
    for (size_t at = most; kind == Kind::String && input.bound && at-- > 0;)
      size = ite(eq(machine.memory().read(old + at, 1), 0), machine.word(at + 1), size);
    for (size_t k = 0; kind == Kind::Buffer && k < parameters.size(); ++k)
      if (parameters[k].kind == Kind::Length && measured_parameter(launch_, k) == i)
        size = frame.argument(places[k]);
    const uint64_t block =
        checkers_.allocator().allocate(machine, ite(ult(size, room), machine.word(room), size));
    if (block == 0) return;
    bytes.resize(std::min(most, heap_blocks(machine).at(block)->slot_end - block));
    bytes.restore(machine.memory(), block);
    frame.set_argument(places[i], machine.word(block));
  }
  edit_objects(machine).target = Objects::Target::Running;
}

void Harness::start() {
  for (const Module& module : code_.own_modules()) {
    const auto hook = [&](std::string_view name, const std::function<void(Machine&)>& run) {
      for_function(rig_.resolvers, module, name, [this, run](uint64_t function) {
        rig_.hooks.add({function, run});
      });
    };
    for (const auto& [name, run] : plain_functions) hook(name, run);
    hook("klee_make_symbolic", [this](Machine& machine) { make_symbolic(machine); });
    hook("klee_check_memory_access", [this](Machine& machine) { check_memory(machine); });
    hook("klee_get_obj_size", [this](Machine& machine) { give_object_size(machine); });
    hook("klee_is_replay", [this](Machine& machine) { give(machine, given_.has_value()); });
  }
}

void Harness::on_new_code(Machine& machine, Arrival /*arrival*/) {
  if (has_started_ || !code_.update(machine)) return;
  has_started_ = true;
  start();
}

void Harness::seed(State& state, std::vector<KTest::Object> objects) {
  std::vector<Objects::Seeded> seeds;
  seeds.reserve(objects.size());
  for (KTest::Object& object : objects) seeds.push_back({std::move(object.name), std::move(object.bytes)});
  state.components.edit<Objects>().seeds =
      std::make_shared<const std::vector<Objects::Seeded>>(std::move(seeds));
}

void Harness::apply_preferences(Machine& machine) {
  constexpr uint64_t conflicts = 500;
  for (const Value wish : objects_of(machine).preferences)
    machine.solver().assume(machine.state().path, wish, conflicts);
  // What has the size of an integer is likely to be one, and reads best if it is small.
  constexpr size_t most_numbers = 64;
  const std::vector<Objects::Made>& made = objects_of(machine).made;
  for (size_t index = 0; index < std::min(made.size(), most_numbers); ++index) {
    if (made[index].size != 4 && made[index].size != 8) continue;
    std::optional<Value> bytes;
    for (const Value byte : input_bytes(machine, id_of(index), 0, made[index].size))
      bytes = bytes ? concat(byte, *bytes) : byte;
    const Value number = machine.in_byte_order(*bytes);
    for (const uint64_t reach : {0, 9, 999})
      if (machine.solver().assume(machine.state().path, ule(number + reach, 2 * reach), conflicts) ==
          Verdict::Sat)
        break;
  }
}

void Harness::add_objects(Machine& machine, Launch& launch) {
  std::vector<KTest::Object> objects;
  for (const Objects::Made& made : objects_of(machine).made) {
    std::string bytes;
    for (const Value byte : input_bytes(machine, id_of(objects.size()), 0, made.size))
      bytes += static_cast<char>(machine.state().path.model().evaluate(byte));
    objects.push_back({made.name, std::move(bytes)});
  }
  set_harness_objects(launch, objects);
}

} // namespace clew
