#include "analysis/script/program.h"

#include "analysis/script/stepper.h"
#include "os/libc/file.h"

namespace clew::script {
namespace {

constexpr uint64_t below_libraries = 256 << 20, extern_size = 1 << 20;

/// Those that stand-ins have not built in.
const libc::Summary* shortcut_for(std::string_view name) {
  using namespace libc;
  static const auto all = summaries_of({reading_summaries, scanning_summaries, printing_summaries});
  const auto found = std::ranges::find(all, name, &Summary::name);
  return found == all.end() ? nullptr : *found;
}

/// Puts the stand-ins' standard streams in place of a real library's.
void swap_streams(Machine& machine, const StandIns& stand_ins) {
  constexpr unsigned most_arguments = 4;
  const CallFrame frame(machine);
  for (unsigned index = 0; index < most_arguments; ++index) {
    const Value argument = frame.argument(index);
    const auto file = argument.is_concrete() ? libc::File::at(machine, argument.number()) : std::nullopt;
    if (!file || static_cast<unsigned>(file->descriptor()) > 2) continue;
    const uint64_t variable = stand_ins.variable(std::array{"stdin", "stdout", "stderr"}[file->descriptor()]);
    frame.set_argument(index, machine.load(machine.word(variable), machine.arch().word_bytes()));
  }
}

} // namespace

Program::Program(Launch given, const std::string& cache_folder)
    : launch(std::move(given)), kernel(launch), translator(kernel.arch(), cache_folder), resolvers(hooks),
      summaries(kernel.system(), hooks, resolvers, true) {
  kernel.add_hooks(hooks);
}

AddressRange Program::extern_range() const {
  return {align_down(system().layout.mapping_end - below_libraries, extern_size), extern_size};
}

void Program::need_stand_ins() {
  if (stand_ins()) return;
  detached_ = std::make_unique<StandIns>(system(), extern_range().start);
  detached_->add_hooks(hooks);
}

void Program::call_stand_in(Machine& machine, const std::string& name) const {
  const StandIns& served = *stand_ins();
  if (detached_ && !trail_of(machine.state()).has_stand_ins) {
    detached_->link(machine, trail_of(machine.state()).first_stack_pointer);
    stop_buffering(machine, served.variable("stdout"));
    edit_trail(machine.state()).has_stand_ins = true;
  }
  if (detached_ &&
      (name.starts_with('f') || name.ends_with('c') || name.starts_with("set") || name.starts_with("get")))
    swap_streams(machine, served);
  if (const libc::Summary* summary = shortcut_for(name)) {
    const libc::Library library{.stdin_place = served.variable("stdin"),
                                .stdout_place = served.variable("stdout"),
                                .may_write_early = true};
    const libc::Function function(*summary, machine.pc());
    libc::Call call(machine, library, function);
    if (const libc::Result result = summary->run(call)) return call.finish(*result);
  }
  served.enter(machine, name);
}

void Program::watch(uint64_t address) {
  if (!watched_.insert(address).second) return;
  hooks.add({address, [](Machine& machine) { static_cast<Stepper*>(machine.setup().steward)->at_watched(); },
             true});
}

void stop_buffering(Machine& machine, uint64_t place) {
  if (const auto file = libc::File::named_by(machine, place); file && !file->is_musl())
    file->set(libc::File::unbuffered, true);
}

} // namespace clew::script
