// A state's registers, memory, files and calls.
#include "analysis/script/access.h"
#include "analysis/script/files.h"
#include "bindings/claripy/parts.h"
#include "bindings/script/handles.h"
#include "cpu/calling.h"
#include "os/linux/abi/abi.h"
#include "term/walk.h"

namespace clew::python {
namespace {

using namespace script;

/// A state may go on any thread, and in the middle of a step, where no Python code may run. So its notes wait
/// here until new ones are kept.
struct Dropped {
  std::mutex mutex;
  std::vector<PyObject*> notes;
};

std::shared_ptr<void> keep(nb::object notes) {
  static Dropped& dropped = *new Dropped;
  std::unique_lock lock(dropped.mutex);
  const std::vector<PyObject*> old = std::exchange(dropped.notes, {});
  lock.unlock();
  for (PyObject* each : old) Py_DECREF(each);
  return {notes.release().ptr(), [](PyObject* held) {
            const std::lock_guard guard(dropped.mutex);
            dropped.notes.push_back(held);
          }};
}

nb::object notes_of(const Path& path) {
  void* notes = trail_of(*path.state).notes.get();
  return notes ? nb::borrow(static_cast<PyObject*>(notes)) : nb::none();
}

void set_notes(Path& path, nb::object notes) {
  std::shared_ptr<void> kept = keep(std::move(notes));
  edit_trail(*path.state).notes = std::move(kept);
  path.owns_notes = true;
}

void configure(const Path& path, bool is_strict, bool zeroes_memory, bool zeroes_registers, bool is_swift,
               bool makes_files) {
  Machine& machine = path.machine();
  edit_trail(*path.state).is_strict = is_strict;
  if (zeroes_memory && !trail_of(*path.state).fills_zeros) zero_memory(machine);
  edit_trail(*path.state).fills_zeros = zeroes_memory;
  edit_trail(*path.state).is_swift = is_swift;
  edit_trail(*path.state).makes_files = makes_files;
  if (zeroes_registers) zero_registers(machine);
}

std::optional<Ast> get_register(const Path& path, const std::string& name) {
  std::optional<BitVector> bits = read_register(path.machine(), path.project->register_names(), name);
  return bits ? std::optional(bit_vector(std::move(*bits))) : std::nullopt;
}

bool set_register(const Path& path, const std::string& name, nb::handle value) {
  const std::optional<Ast> old = get_register(path, name);
  if (!old) return false;
  const unsigned width = old->bits.width();
  const BitVector bits = to_bits(value, width);
  if (bits.width() > width)
    fail(errors.operation, "{} bits do not fit in the register {}", bits.width(), name);
  write_register(path.machine(), path.project->register_names(), name, resize(bits, width));
  return true;
}

Ast load_bytes(const Path& path, nb::handle address, size_t size, bool big_endian) {
  checked_width(static_cast<int64_t>(8 * std::min<size_t>(size, widest)));
  const Value place = to_word(path.project->arch(), address);
  BitVector bytes = load(path.machine(), place, size);
  if (!big_endian || size <= 1) return bit_vector(std::move(bytes));
  // Turning symbols round costs far more than loading them, and predicates load the same at every step.
  static auto& recent = *new std::array<std::pair<BitVector, BitVector>, 64>;
  auto& [little, big] = recent[mix(bytes.value().number(), size) % recent.size()];
  if (little != bytes) big = reverse_bytes(bytes), little = std::move(bytes);
  return bit_vector(big);
}

void store_bytes(const Path& path, nb::handle address, nb::handle value, bool big_endian) {
  const Value place = to_word(path.project->arch(), address);
  const BitVector bits = to_byte_bits(value);
  store(path.machine(), place, bits, big_endian);
}

/// Of the bytes that depend on the symbol.
std::vector<uint64_t> addresses_of(const Path& path, const std::string& name) {
  std::vector<uint64_t> found;
  const AddressSpace& memory = path.state->memory();
  static TermNotes<bool> depends;
  depends.clear();
  for (const uint64_t address : symbolic_addresses(memory)) {
    const Value byte = memory.read(address, 1);
    if (byte.is_concrete()) continue;
    walk(
        byte.term(), [](Term term) { return depends.has(term); },
        [&](Term term) {
          depends.set(term, term->is_variable() ? name_of_variable(term->variable) == name
                                                : std::ranges::any_of(term->children(), [](Term part) {
                                                    return depends[part];
                                                  }));
        });
    if (depends[byte.term()]) found.push_back(address);
  }
  return found;
}

std::optional<uint8_t> protection(const Path& path, uint64_t address, std::optional<uint8_t> wanted) {
  AddressSpace& memory = path.machine().memory();
  const Mapping* mapping = memory.mappings().find(address);
  if (!mapping) return std::nullopt;
  const uint8_t old = mapping->protection;
  if (wanted) memory.protect(page_of(address), page_of(address) + page_size, *wanted & 7);
  return old;
}

void map_region(const Path& path, uint64_t address, uint64_t size, std::optional<uint8_t> allowed) {
  const uint64_t start = page_of(address), end = align_up(address + size, page_size);
  if (end <= start || end - 1 > low_mask(path.project->arch().word_bits))
    fail(PyExc_ValueError, "{} bytes at {:#x} are no region of memory", size, address);
  AddressSpace& memory = path.machine().memory();
  allowed ? memory.map({start, end, static_cast<uint8_t>(*allowed & 7)}) : memory.unmap(start, end);
}

std::vector<Value> to_words(const Path& path, const nb::list& objects) {
  std::vector<Value> words;
  for (const nb::handle object : objects) words.push_back(to_word(path.project->arch(), object));
  return words;
}

/// Runs what may fork, on a state that then follows its model.
template <class Work>
auto alone(const Path& path, Work&& work) {
  Machine& machine = path.machine();
  const ForkDropper dropper{machine};
  return work(machine);
}

void begin(const Path& path, uint64_t function, const nb::list& arguments, uint64_t back) {
  const std::vector<Value> words = to_words(path, arguments);
  path.state->thread().pending_jump.reset();
  alone(path, [&](Machine& machine) { begin_call(machine, function, words, back); });
}

void finish_call(const Path& path, const std::optional<Ast>& result) {
  if (result && (result->bits.width() == 0 || result->bits.width() > 64))
    fail(errors.operation, "a function cannot return {} bits", result->bits.width());
  alone(path, [&](Machine& machine) {
    const Value old = machine.registers().get(machine.arch().calls.result);
    CallFrame(machine).finish(result ? result->bits.value() : old);
  });
}

/// Puts the stack pointer and the link register back, after a call that a procedure has made.
void restore_frame(const Path& path, nb::handle top, nb::handle back) {
  const Arch& arch = path.project->arch();
  const Value stack_pointer = to_word(arch, top), link = to_word(arch, back);
  path.machine().registers().set(arch.stack_pointer, stack_pointer);
  if (arch.calls.link) path.machine().registers().set(*arch.calls.link, link);
}

std::optional<Ast> call_stand_in(Path& path, const std::string& name, const nb::list& arguments) {
  const std::vector<Value> words = to_words(path, arguments);
  const Interruptible interruptible(*path.project);
  checked_path(path.machine());
  const std::optional<Value> result = path.project->call_stand_in(path.state, name, words);
  return result ? std::optional(bit_vector(*result)) : std::nullopt;
}

/// Of the call that the registers ask for.
nb::object system_call_name(const Path& path) {
  const Value number = path.state->thread().registers.get(path.project->arch().system_calls.number);
  for (const auto& [known, name] : numbered_calls(*path.project->program().system().abi))
    if (number.is(known)) return to_name(name);
  return nb::none();
}

void bind_calls(nb::class_<Path>& path) {
  path.def("begin_call", begin)
      .def("finish_call", finish_call, "result"_a.none())
      .def("call_stand_in", call_stand_in)
      .def("argument",
           [](const Path& self, uint8_t index) {
             return bit_vector(
                 alone(self, [&](Machine& machine) { return CallFrame(machine).argument(index); }));
           })
      .def("return_address",
           [](const Path& self) {
             return bit_vector(
                 alone(self, [](Machine& machine) { return CallFrame(machine).return_address(); }));
           })
      .def("result",
           [](const Path& self, bool is_wide) {
             return bit_vector(call_result(self.machine(), is_wide ? 64 : self.project->arch().word_bits));
           })
      .def("system_call_name", system_call_name)
      .def("restore_frame", restore_frame)
      .def("set_exited", [](const Path& self, bool has_exited) {
        self.state->ending.reset();
        if (has_exited) self.state->ending = {Ending::Kind::Exited, Value(0, 8)};
      });
}

nb::bytes output(const Path& path, int stream) {
  const Output& written = *path.state->components.find<Output>();
  if (!written.is_concrete()) checked_path(path.machine());
  return to_bytes(written.text(stream, path.state->path.model()));
}

void bind_files(nb::class_<Path>& path) {
  static constexpr auto system = [](const Path& self) -> const System& {
    return self.project->program().system();
  };
  path.def("output", output)
      .def("set_stdin",
           [](const Path& self, const Ast& text) { set_standard_input(self.machine(), text.bits); })
      .def(
          "add_file",
          [](const Path& self, const nb::bytes& name, const std::optional<Ast>& text) {
            add_file(self.machine(), system(self), to_string(name),
                     text ? std::optional(text->bits) : std::nullopt);
          },
          "name"_a, "contents"_a.none())
      .def("remove_file",
           [](const Path& self, const nb::bytes& name) {
             return remove_file(self.machine(), system(self), to_string(name));
           })
      .def("inode_at",
           [](const Path& self, const nb::bytes& name) {
             return inode_at(*self.state, system(self), to_string(name));
           })
      .def("inode_of", [](const Path& self, int descriptor) { return inode_of(*self.state, descriptor); })
      .def("set_size",
           [](const Path& self, uint32_t inode, nb::handle size) {
             set_size(self.machine(), inode, to_word(self.project->arch(), size));
           })
      .def("descriptors", [](const Path& self) { return open_descriptors(*self.state); })
      .def("contents", [](const Path& self, uint32_t inode, bool pins) {
        return bit_vector(contents_of(self.machine(), inode, pins));
      });
}

nb::object ending_of(const Path& path) {
  const std::optional<Ending>& ending = path.state->ending;
  if (!ending) return nb::none();
  const bool is_fine = ending->kind == Ending::Kind::Exited || ending->kind == Ending::Kind::Stuck ||
                       (ending->kind == Ending::Kind::Crashed && ending->code.is(SIGABRT));
  return nb::make_tuple(is_fine, ending->kind == Ending::Kind::Crashed ? ending->code.number() : 0,
                        to_name(ending->detail));
}

} // namespace

std::unique_ptr<State> Path::fork() const {
  std::shared_ptr<void> notes = owns_notes ? keep(notes_of(*this).attr("copy")()) : nullptr;
  auto copy = std::make_unique<State>(*state);
  if (notes) edit_trail(*copy).notes = std::move(notes);
  if (trail_of(*copy).is_sprinting) edit_trail(*copy).is_sprinting = false;
  return copy;
}

void bind_path(nb::class_<Path>& path) {
  path.def("copy", [](const Path& self) { return Path(self.project, self.fork()); })
      .def_prop_rw("notes", notes_of, set_notes)
      .def("configure", configure)
      .def("set_inspected", [](const Path& self, bool is) { edit_trail(*self.state).is_inspected = is; })
      .def_prop_ro("is_inspected", [](const Path& self) { return trail_of(*self.state).is_inspected; })
      .def_prop_ro("has_other_number",
                   [](const Path& self) { return trail_of(*self.state).has_other_number; })
      .def_prop_ro("pc",
                   [](const Path& self) {
                     const Thread& thread = self.state->thread();
                     return thread.pending_jump ? std::nullopt : std::optional(thread.pc);
                   })
      .def_prop_ro("ending", ending_of)
      .def_prop_ro("stack_start", [](const Path& self) { return trail_of(*self.state).first_stack_pointer; })
      .def("get_register", get_register)
      .def("set_register", set_register)
      .def("load", load_bytes)
      .def("store", store_bytes)
      .def("addresses_of", addresses_of)
      .def("protection", protection, "address"_a, "wanted"_a.none())
      .def("map_region", map_region, "address"_a, "size"_a, "protection"_a.none());
  bind_calls(path);
  bind_files(path);
}

} // namespace clew::python
