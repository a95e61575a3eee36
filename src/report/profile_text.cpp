#include "base/text.h"
#include "report/profile.h"
#include "report/text.h"

#include <fmt/format.h>
#include <utility>

namespace clew {
namespace {

std::string shape_text(std::string_view name, CacheShape shape) {
  return fmt::format("{}={},{},{} ", name,
                     shape.size % (1 << 20) == 0 ? fmt::format("{}M", shape.size >> 20)
                     : shape.size % 1024 == 0    ? fmt::format("{}K", shape.size >> 10)
                                                 : std::to_string(shape.size),
                     shape.ways, shape.line);
}

std::string ranges_text(const Profile& profile) {
  std::string text;
  if (!profile.is_concrete && !profile.ranges.empty())
    text = fmt::format("  {:18}{:>16}{:>16}\n", "", "best", "worst");
  for (const CostRange& range : profile.ranges) {
    text += fmt::format("  {:18}{:>16}", title_of(range.metric), grouped(range.best.costs[range.metric]));
    if (!profile.is_concrete)
      text +=
          fmt::format("{:>16}  {}", grouped(range.worst.costs[range.metric]), standing_of(profile, range));
    text += '\n';
  }
  return text;
}

std::string run_text(std::string_view title, const MeasuredRun& run) {
  return fmt::format("{}: the program {}\n{}", title, run.outcome.description, inputs_text(run.launch));
}

std::string functions_text(const Profile& profile) {
  constexpr size_t most = 5;
  const std::vector<HotCode::Function>& functions = profile.hot_code.functions;
  uint64_t total = 0;
  for (const HotCode::Function& function : functions) total += function.costs[profile.metric];
  std::string text;
  for (const HotCode::Function& function : std::span(functions).first(std::min(most, functions.size())))
    text += fmt::format("  {:5.1f}% {:>16}  {} ({})\n", share_of(function.costs[profile.metric], total),
                        grouped(function.costs[profile.metric]), function.name,
                        function.module.substr(function.module.rfind('/') + 1));
  return text.empty() ? "" : fmt::format("hot code, by {}:\n{}", title_of(profile.metric), text);
}

std::string_view verdict_text(Secrecy::Verdict verdict) {
  constexpr std::string_view texts[] = {"do not depend on it", "depend on it",
                                        "differ only once the branches have", "may or may not depend on it"};
  return texts[static_cast<int>(verdict)];
}

/// Callgrind's format spells a name out once, and then gives its number.
class Names {
public:
  std::string operator()(const std::string& name) {
    const auto [known, is_new] = numbers_.try_emplace(name, numbers_.size() + 1);
    return is_new ? fmt::format("({}) {}", known->second, name.empty() ? "???" : name)
                  : fmt::format("({})", known->second);
  }

private:
  std::map<std::string, size_t> numbers_;
};

} // namespace

std::string_view title_of(Metric metric) {
  constexpr std::string_view titles[] = {"instructions",      "L1 misses",  "L2 misses",  "L3 misses",
                                         "last-level misses", "TLB misses", "page faults"};
  return titles[static_cast<int>(metric)];
}

std::string grouped(uint64_t number) { return fmt::format("{}", fmt::group_digits(number)); }

double share_of(uint64_t part, uint64_t whole) {
  return whole == 0 ? 0 : 100.0 * static_cast<double>(part) / static_cast<double>(whole);
}

std::vector<Bucket> buckets_of(const CostRange& range) {
  constexpr uint64_t most_buckets = 48;
  std::vector<Bucket> buckets;
  if (range.paths.empty()) return buckets;
  const uint64_t least = range.paths.begin()->first, most = range.paths.rbegin()->first;
  const uint64_t width = (most - least) / most_buckets + 1;
  for (uint64_t first = least; first <= most; first += width)
    buckets.push_back({first, std::min(first + width - 1, most), 0});
  for (const auto& [cost, paths] : range.paths) buckets[(cost - least) / width].paths += paths;
  return buckets;
}

std::string verdict_of(const Profile& profile) {
  if (profile.ranges.empty()) return "incomplete: there is no count";
  if (profile.is_concrete)
    return profile.is_complete() ? "complete: one run, which " + profile.ranges[0].worst.outcome.description
                                 : "incomplete: these are the counts of a run so far";
  uint64_t paths = 0;
  for (const auto& [cost, count] : profile.ranges[0].paths) paths += count;
  const std::string followed = fmt::format("{} path{}", grouped(paths), paths == 1 ? "" : "s");
  return profile.is_complete() ? fmt::format("complete: the best and worst {} are proved, over {}",
                                             title_of(profile.metric), followed)
                               : fmt::format("incomplete: these are only the best and worst {} seen, on {}",
                                             title_of(profile.metric), followed);
}

std::string_view standing_of(const Profile& profile, const CostRange& range) {
  return profile.is_concrete ? "one run" : range.is_proved ? "proved" : "only seen";
}

std::string hardware_text(const Hardware& hardware) {
  return shape_text("I1", hardware.i1) + shape_text("D1", hardware.d1) +
         (hardware.l2 ? shape_text("L2", *hardware.l2) : "") +
         (hardware.l3 ? shape_text("L3", *hardware.l3) : "") + shape_text("LL", hardware.ll) +
         fmt::format("TLB={},{} page={}", hardware.tlb_entries, hardware.tlb_ways, hardware.page_size);
}

std::string secrecy_text(const Secrecy& secrecy) {
  std::string text =
      fmt::format("with {} as the secret: branches {}; addresses {}\n", fmt::join(secrecy.secrets, " and "),
                  verdict_text(secrecy.branches), verdict_text(secrecy.addresses));
  for (const Leak& leak : secrecy.leaks)
    text +=
        fmt::format("  {} at {}\n", leak.kind == Leak::Kind::Branch ? "a branch" : "an address", leak.place);
  if (!secrecy.leaks.empty())
    text += fmt::format("the first of these tells\n{}from\n{}", inputs_text(secrecy.leaks[0].inputs[0]),
                        inputs_text(secrecy.leaks[0].inputs[1]));
  return text + list("of the secret", secrecy.reasons);
}

std::string to_text(const Profile& profile) {
  std::string text = verdict_of(profile) + '\n' + ranges_text(profile);
  if (const CostRange* range = profile.range(profile.metric); range && !profile.is_concrete)
    text += run_text("best case", range->best) + run_text("worst case", range->worst);
  if (const std::optional<MeasuredRun>& run = profile.unfinished)
    text += fmt::format("this input has not ended after {} instructions:\n{}", grouped(run->costs[Event::Ir]),
                        inputs_text(run->launch));
  text += functions_text(profile);
  if (profile.secrecy) text += secrecy_text(*profile.secrecy);
  return text + list("not proved because", profile.reasons) + list("assuming", profile.assumptions);
}

std::string to_callgrind(const Profile& profile, const std::string& program) {
  const std::vector<Event> events = events_of(profile.hardware);
  const auto costs_text = [&](const Costs& costs) {
    std::string text;
    for (const Event event : events) text += fmt::format(" {}", costs[event]);
    return text + '\n';
  };
  const std::vector<HotCode::Function>& functions = profile.hot_code.functions;
  Costs total;
  for (const HotCode::Function& function : functions) total += function.costs;
  std::string text = fmt::format("# callgrind format\nversion: 1\ncreator: clew\ncmd: {}\ndesc: Caches: "
                                 "{}\npositions: instr line\nevents:",
                                 escaped(program), hardware_text(profile.hardware));
  for (const Event event : events) text += fmt::format(" {}", name_of(event));
  text += "\nsummary:" + costs_text(total);

  Names modules, files, names;
  for (const HotCode::Function& function : functions) {
    if (function.lines.empty()) continue;
    const std::string* file = &function.lines[0].file;
    const auto position = [&](const HotCode::Line& line) {
      if (*std::exchange(file, &line.file) != line.file) text += "fi=" + files(line.file) + '\n';
      return fmt::format("{:#x} {}", line.address, line.line);
    };
    text +=
        fmt::format("\nob={}\nfl={}\nfn={}\n", modules(function.module), files(*file), names(function.name));
    for (const HotCode::Line& line : function.lines) {
      const std::string place = position(line);
      text += place + costs_text(line.costs);
    }
    for (const HotCode::Call& call : function.calls) {
      const HotCode::Function& callee = functions[call.function];
      const std::string place = position(function.lines[call.line]);
      // callgrind_annotate would take a file that is named again here for another one.
      if (callee.lines[0].file != *file) text += "cfi=" + files(callee.lines[0].file) + '\n';
      text += fmt::format("cob={}\ncfn={}\ncalls={} {:#x} {}\n{}{}", modules(callee.module),
                          names(callee.name), call.count, callee.lines[0].address, callee.lines[0].line,
                          place, costs_text(call.costs));
    }
  }
  return text + "\ntotals:" + costs_text(total);
}

} // namespace clew
