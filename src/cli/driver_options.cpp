#include "cli/option_parts.h"

#include <bit>

namespace clew {
namespace {

drivers::Bar parse_bar(const std::string& text) {
  if (text == "none") return {};
  const size_t colon = text.find(':');
  const std::string kind = text.substr(0, colon);
  if (colon == std::string::npos || (kind != "ports" && kind != "memory"))
    throw UserError("--bar takes ports:SIZE, memory:SIZE or none, not \"{}\"", escaped(text));
  const bool has_ports = kind == "ports";
  const uint64_t size = parse_size(text.substr(colon + 1));
  if (!std::has_single_bit(size) || size < (has_ports ? 4 : 16) || size > (has_ports ? 256 : 256 << 20))
    throw UserError("the size of a BAR is a power of two, of 4 to 256 ports or 16 bytes to 256M, not \"{}\"",
                    escaped(text));
  return {has_ports, static_cast<uint32_t>(size)};
}

} // namespace

void add_driver_options(CLI::App& app, Invocation& into) {
  drivers::Options& options = into.driving;
  app.add_option("MODULE", options.modules,
                 "A .ko file, or the name of one of Debian's; several are studied together")
      ->required()
      ->type_name("");
  app.add_option("--snapshot", options.snapshot,
                 "The machine to load it in (default: one with Debian's kernel)")
      ->type_name("DIR");
  add_repeatable(app, "--bar", "KIND:SIZE",
                 "The device's next BAR: ports:SIZE, memory:SIZE or none (default: both kinds are tried)",
                 [&](const std::string& text) { options.bars.push_back(parse_bar(text)); });
  app.add_flag_callback(
      "--default-parameters", [&] { options.symbolic_parameters = false; },
      "Leave the module's parameters as they are");
  app.option_defaults()->group("Limits");
  add_repeatable(
      app, "--tries", "N", "Follow each side of a branch this often (default: 8)",
      [&](const std::string& text) { options.tries = parse_number(text, "--tries", 1U, 1'000'000U); });
  add_repeatable(app, "--coverage", "PERCENT", "Stop once this share of each module's blocks has run",
                 [&](const std::string& text) {
                   options.enough_coverage = parse_number(text, "--coverage", 0.0, 100.0);
                 });
  add_limit_options(app, into.options.limits);
  add_repeatable(app, "--jobs,-j", "N", "Has no effect: the search uses one core",
                 [](const std::string& text) { parse_number(text, "--jobs", 1U, 1024U); })
      ->group("");
  app.option_defaults()->group("Engine");
  add_repeatable(app, "--seed", "N", "Of the search's choices", [&](const std::string& text) {
    into.options.search.seed = parse_number<uint64_t>(text, "--seed", 0, ~uint64_t{0});
  });
  app.add_flag_callback(
      "--no-jit", [&] { into.options.jit = false; }, "Only interpret");
  app.option_defaults()->group("Output");
  app.add_option("--output,-o", into.output_folder,
                 "Where the results go (default: a new folder under clew-out)")
      ->type_name("DIR");
  app.add_flag("--allow-incomplete", into.allows_incomplete,
               "Exit with 0, not 3, if a limit ends the search");
  add_json_flag(app);
}

} // namespace clew
