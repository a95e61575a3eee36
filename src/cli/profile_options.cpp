#include "cli/option_parts.h"

namespace clew {
namespace {

std::vector<std::string> fields_of(const std::string& text) {
  std::vector<std::string> fields(1);
  for (const char byte : text) byte == ',' ? void(fields.emplace_back()) : fields.back().push_back(byte);
  return fields;
}

void set_cache(Hardware& hardware, const std::string& text) {
  const size_t sign = text.find('=');
  const std::vector<std::string> fields = fields_of(text.substr(sign + 1));
  if (sign == std::string::npos || fields.size() != 3)
    throw UserError("--cache takes LEVEL=SIZE,WAYS,LINE, such as D1=32K,8,64, not \"{}\"", escaped(text));
  const CacheShape shape{parse_size(fields[0]), parse_number(fields[1], "WAYS of --cache", 1U, 1U << 30),
                         parse_number(fields[2], "LINE of --cache", 1U, 1U << 30)};
  const std::string level = text.substr(0, sign);
  if (level == "I1")
    hardware.i1 = shape;
  else if (level == "D1")
    hardware.d1 = shape;
  else if (level == "L2" || level == "L3")
    (level == "L2" ? hardware.l2 : hardware.l3) = shape;
  else if (level == "LL")
    hardware.ll = shape;
  else
    throw UserError("a level of --cache is I1, D1, L2, L3 or LL, not \"{}\"", escaped(level));
}

void add_hardware_options(CLI::App& app, Hardware& hardware) {
  app.option_defaults()->group("Hardware (default: I1=32K,8,64 D1=32K,8,64 LL=8M,16,64)");
  add_repeatable(app, "--cache", "LEVEL=SHAPE", "I1, D1, L2, L3 or LL has this SIZE,WAYS,LINE",
                 [&](const std::string& text) { set_cache(hardware, text); });
  add_repeatable(app, "--tlb", "ENTRIES,WAYS", "The TLB for code, and that for data (default: 64,4)",
                 [&](const std::string& text) {
                   const std::vector<std::string> fields = fields_of(text);
                   if (fields.size() != 2)
                     throw UserError("--tlb takes ENTRIES,WAYS, such as 64,4, not \"{}\"", escaped(text));
                   hardware.tlb_entries = parse_number(fields[0], "--tlb", 1U, 1U << 20);
                   hardware.tlb_ways = parse_number(fields[1], "--tlb", 1U, 1U << 20);
                 });
  add_repeatable(app, "--page-size", "SIZE", "For the TLBs and page faults (default: 4K)",
                 [&](const std::string& text) {
                   if (parse_size(text) > 1 << 30)
                     throw UserError("--page-size is at most 1G, not {}", escaped(text));
                   hardware.page_size = parse_size(text);
                 });
}

} // namespace

void add_profile_options(CLI::App& app, Invocation& into) {
  ProfileOptions& wanted = into.profiling;
  app.option_defaults()->group("What to count (default: the whole run)");
  app.add_option("--function", wanted.function, "Only the calls of this function, with all that they call")
      ->type_name("PLACE");
  add_repeatable(app, "--calls", "N", "Paths end once N of those calls have returned",
                 [&](const std::string& text) { wanted.calls = parse_number(text, "--calls", 1U, ~0U); });
  add_repeatable(app, "--end", "PLACE", "Paths end there", append_to(wanted.end_places));
  add_choice(app, "--metric", {std::begin(metric_names), std::end(metric_names)},
             "The cost whose bounds are to be proved: {} (default: instructions)",
             [&](size_t index) { wanted.metric = static_cast<Metric>(index); });
  add_repeatable(app, "--secret", "INPUT",
                 "Fail if a branch or an address depends on INPUT: stdin, arg1, file:PATH, param1, ...",
                 append_to(wanted.secrets));
  add_hardware_options(app, wanted.hardware);
  app.option_defaults()->group("Output");
  app.add_option("--html", into.page, "Write a page with the distribution and the hot code")
      ->type_name("FILE");
  app.add_option("--callgrind", into.callgrind, "Write the worst case in callgrind's format")
      ->type_name("FILE");
  app.add_flag("--allow-incomplete", into.allows_incomplete,
               "Exit with 0 if nothing is proved and nothing leaks");
}

} // namespace clew
