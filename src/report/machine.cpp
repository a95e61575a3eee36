#include "report/machine.h"

#include "base/plural.h"
#include "base/text.h"
#include "report/json_parts.h"
#include "report/text.h"

namespace clew {

std::string to_json(const vm::Description& snapshot) {
  Json json = {{"snapshot", snapshot.folder},    {"machine", snapshot.machine}, {"memory", snapshot.memory},
               {"devices", snapshot.devices},    {"kernel", snapshot.kernel},   {"place", snapshot.place},
               {"waiting", snapshot.is_waiting}, {"modules", Json::array()},    {"processes", Json::array()}};
  json["symbolic_hardware"] = snapshot.has_symbolic_hardware;
  for (const auto& [name, start, size, symbols] : snapshot.modules)
    json["modules"].push_back(
        {{"name", name}, {"address", in_hex(start)}, {"size", size}, {"symbols", symbols}});
  for (const auto& [id, name, program, is_current] : snapshot.processes)
    json["processes"].push_back({{"pid", id}, {"name", name}, {"program", program}, {"current", is_current}});
  return dump(json);
}

std::string to_text(const vm::Description& snapshot, bool in_full) {
  std::vector<std::string> modules, processes, devices;
  for (const auto& [name, start, size, symbols] : snapshot.modules)
    modules.push_back(fmt::format("{:#018x}  {}, with {}", start, escaped(name), counted(symbols, "symbol")));
  for (const auto& [id, name, program, is_current] : snapshot.processes)
    processes.push_back(fmt::format("{:5}  {}{}", id,
                                    program.empty() ? '[' + escaped(name) + ']' : escaped(program),
                                    is_current ? ", which is running" : ""));
  std::ranges::transform(snapshot.devices, std::back_inserter(devices), escaped);
  return fmt::format("{}: {} in {} MiB, {}\n{}{}{}", escaped(snapshot.folder),
                     snapshot.kernel.empty() ? "an unknown system" : "Linux " + escaped(snapshot.kernel),
                     snapshot.memory >> 20,
                     snapshot.is_waiting ? "waiting for a command" : "stopped at " + snapshot.place,
                     list(snapshot.has_symbolic_hardware ? "symbolic devices" : "devices", devices),
                     list("modules", modules), in_full ? list("processes", processes) : "");
}

} // namespace clew
