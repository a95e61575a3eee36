#include "analysis/rig.h"

#include "analysis/guest_reads.h"
#include "base/text.h"
#include "loader/disassembly.h"
#include "os/linux/system.h"

#include <fmt/format.h>

namespace clew {

std::string instruction_at_pc(Machine& machine) {
  const uint64_t address = machine.arch().code_address(machine.pc());
  std::array<uint8_t, 16> bytes{};
  const size_t size = machine.memory().read_bytes(
      address, {bytes.data(), machine.memory().accessible(address, bytes.size(), Execute)});
  const std::vector<Disassembled> listing = disassemble(machine.arch(), machine.pc(), {bytes.data(), size});
  return listing.empty() ? "" : fmt::format("\"{}\"", escaped(listing[0].text));
}

Rig::Rig(Engine& shared, const Launch& launch)
    : engine(shared), resolvers(hooks), places(engine.places, *engine.platform, hooks, resolvers),
      staging(launch, engine.places, *engine.platform, places, hooks), caveats(engine) {}

MachineSetup Rig::machine_setup(const std::vector<Observer*>& observers) {
  MachineSetup setup{.translator = engine.translator,
                     .kernel = engine.platform->kernel(),
                     .stop = engine.stop,
                     .hooks = &hooks,
                     .observers = {&places, &staging, &caveats},
                     .solver = engine.options.solver,
                     .jit = engine.options.jit,
                     .path_memory = engine.watchdog.memory_limit() / 4,
                     .disassemble = instruction_at_pc};
  setup.observers.insert(setup.observers.end(), observers.begin(), observers.end());
  of_platform_ = engine.platform->equip(setup, hooks);
  return setup;
}

std::vector<std::string> Rig::describe(Caveat::Kind kind, std::optional<Caveat::Cause> left_out) const {
  std::vector<std::string> sentences = caveats.describe(kind, left_out);
  if (kind != Caveat::Kind::Gap) return sentences;
  if (const std::optional<std::string> missed = staging.missed_start(); missed && !reached_.contains(""))
    sentences.push_back(*missed);
  for (const std::string& place : places.missing())
    if (!reached_.contains(place))
      sentences.push_back(
          fmt::format("no code that the program has loaded or unpacked has the place {}; check its spelling",
                      escaped(place)));
  return sentences;
}

void Rig::take_notes(Notes& notes) {
  if (Journal* const journal = engine.options.depot->journal(); journal && engine.platform->system())
    remember_reads(*journal, engine.platform->system()->sandbox);
  caveats.take_notes(notes);
  std::vector<std::string> found = places.found_late();
  if (!staging.missed_start()) found.emplace_back();
  for (const std::string& place : found)
    if (reached_.insert(place).second) notes.push_back({"reached", place});
}

bool Rig::on_note(const Note& note) {
  return note.kind == "reached" ? reached_.insert(note.body).second : caveats.on_note(note);
}

} // namespace clew
