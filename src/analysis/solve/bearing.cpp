#include "analysis/solve/bearing.h"

#include "base/error.h"

namespace clew {

std::optional<Bearing> bearing_of(const Goals& goals, const Engine& engine, const State& state) {
  // Paging hides most of a whole machine's code from a walk over it.
  if (state.memory().paging()) return {};
  std::vector<std::string> places = goals.find_places;
  for (const ConditionGoal& goal : goals.conditions) places.push_back(goal.place);
  if (places.size() + goals.find_output.size() < goals.count() || state.process().is_foreign) return {};

  const std::vector<Module> modules = engine.platform->modules(state);
  const Module& program = modules[0];
  const ImageLayout& layout = program.image->layout();
  Bearing bearing{program.bias + layout.start, program.bias + layout.end};
  bearing.texts = goals.find_output;
  for (const Symbol& symbol : program.image->symbols()) {
    if (symbol.kind != Symbol::Kind::Function) continue;
    bearing.functions.push_back(program.bias + symbol.pointer);
    if (symbol.name == "main") bearing.roots.push_back(bearing.functions.back());
  }
  bearing.roots.push_back(engine.platform->entry());
  try {
    for (const std::string& place : places)
      for (const CodeAddress& code : engine.places.find_code(place, modules)) {
        if (!program.holds(code.address)) return {};
        bearing.places.push_back(code.address);
      }
  } catch (const UserError&) {
    // The program is yet to load or unpack it.
    return {};
  }
  return bearing;
}

} // namespace clew
