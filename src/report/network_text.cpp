#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "net/sefl/notation.h"
#include "report/network.h"
#include "report/text.h"

#include <algorithm>

namespace clew::net {
namespace {

constexpr size_t shown_rows = 4, most_values = 6, longest_quote = 200;

std::string counted(size_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", count, count == 1 ? one : many);
}

std::string name(const Network& network, PortId port) { return escaped(network.port_name(port)); }

std::string text_of(const Packet& packet, bool is_all = false) {
  std::string text;
  for (const FieldValue& field : packet)
    if (is_all || field.is_notable)
      text += fmt::format("{}{}={}", text.empty() ? "" : " ", escaped(field.name),
                          to_text(field.value, field.notation));
  return text;
}

std::string text_of(const Formulas& formulas) {
  std::string text;
  for (const auto& [field, value] : formulas)
    if (field != value && field != "eth.type" && field != "ip.version" && field != "ip.ihl")
      text += fmt::format("{}{} = {}", text.empty() ? "" : ", ", escaped(field), escaped(value));
  return text;
}

/// A long one is broken between its fields.
std::string text_of(const SetRow& row) {
  constexpr size_t widest = 100, indent = 13;
  std::string text;
  for (const auto& [field, values] : row) {
    std::string next = escaped(field) + ' ';
    for (size_t i = 0; i < std::min(values.size(), most_values); ++i)
      next += (i == 0 ? "" : ", ") + escaped(values[i]);
    if (values.size() > most_values) next += ", ...";
    const bool fits = text.size() - (text.rfind('\n') + 1) + next.size() <= widest;
    text += (text.empty() ? "" : fits ? "; " : ";\n" + std::string(indent, ' ')) + next;
  }
  return text.empty() ? "any" : text;
}

std::string line(std::string_view label, const std::string& text) {
  return text.empty() ? "" : fmt::format("  {:<9}{}\n", label, text);
}

std::string lines_of(const SetText& set) {
  std::string text;
  for (size_t i = 0; i < std::min(set.rows.size(), shown_rows); ++i)
    text += line(i == 0 ? "packets" : "or", text_of(set.rows[i]));
  return text + line("or", set.rows.size() > shown_rows || !set.is_whole ? "more" : "");
}

/// The verdict, the body, and all that qualifies them.
std::string framed(const Network& network, const Notes& notes, const std::string& verdict,
                   const std::string& body) {
  const auto safe = [](std::vector<std::string> items) {
    for (std::string& item : items) item = escaped(item);
    return items;
  };
  std::vector<std::string> skipped, assumptions = network.assumptions;
  for (const Skipped& each : network.skipped)
    skipped.push_back(network.place(each.source) + ": " + escaped(each.what));
  assumptions.insert(assumptions.end(), notes.assumptions.begin(), notes.assumptions.end());
  const std::string tail = list("Incomplete, because", safe(notes.gaps)) +
                           list("Faults in models", safe(notes.faults)) + list("Not understood", skipped) +
                           list("Assumptions", safe(assumptions));
  std::string text = verdict;
  if (!skipped.empty())
    text += fmt::format(", without {} not understood",
                        counted(skipped.size(), "line that was", "lines that were"));
  // The body can have millions of lines.
  text.reserve(text.size() + 1 + body.size() + tail.size());
  text.append("\n").append(body).append(tail);
  return text;
}

std::string ending_of(const Network& network, const Leg& leg) {
  if (leg.fate == Fate::Left) return "leaves by " + name(network, leg.hops.back().out);
  return fmt::format("{} at {}: {}", name_of(leg.fate),
                     escaped(network.boxes[network.ports[leg.hops.back().in].box].name), escaped(leg.reason));
}

std::string text_of(const Network& network, const Path& path, bool has_formulas, Quoter& quote) {
  std::string text;
  for (const Leg& leg : path.legs) {
    text += line(&leg == path.legs.data() ? "packet" : "then", text_of(leg.example));
    for (const Hop& hop : leg.hops) {
      text += fmt::format("  {}{}\n", name(network, hop.in),
                          hop.out == no_port ? "" : " -> " + escaped(network.ports[hop.out].name));
      for (const Source source : hop.decisions)
        text += fmt::format("      {}: {}\n", network.place(source), escaped(quote(source)));
      if (!hop.changes.empty()) text += fmt::format("      now {}\n", text_of(hop.changes, true));
    }
    text += fmt::format("  {}\n", ending_of(network, leg)) +
            line("with", has_formulas ? text_of(leg.values) : "");
  }
  return text;
}

} // namespace

std::string Quoter::operator()(Source source) {
  const auto [file, is_new] = files_.try_emplace(source.file);
  auto& [text, starts] = file->second;
  if (is_new && source.file < network_.files.size()) try {
      text = read_file(network_.files[source.file]);
      for (size_t at = 0; at < text.size(); at = std::min(text.find('\n', at), text.size()) + 1)
        starts.push_back(at);
    } catch (const UserError&) { // Text that came from a program has no file.
    }
  if (source.line == 0 || source.line > starts.size()) return "";
  const size_t start = starts[source.line - 1];
  std::string quoted;
  for (const char c : std::string_view(text).substr(start, text.find('\n', start) - start)) {
    if (quoted.size() == longest_quote) return quoted + "...";
    if (static_cast<unsigned char>(c) > ' ')
      quoted += c;
    else if (c != '\0' && !quoted.empty() && quoted.back() != ' ')
      quoted += ' ';
  }
  return quoted.substr(0, quoted.find_last_not_of(' ') + 1);
}

std::string_view name_of(Fate fate) {
  static constexpr std::string_view names[]{"left", "delivered", "dropped", "lost", "fault", "loops", "cut"};
  return names[static_cast<size_t>(fate)];
}

Notes notes_of(const Rulings& rulings) {
  Notes all;
  for (const auto& [policy, ruling] : rulings)
    for (const auto part : {&Notes::gaps, &Notes::faults, &Notes::assumptions})
      for (const std::string& item : ruling.*part)
        if (std::ranges::find(all.*part, item) == (all.*part).end()) (all.*part).push_back(item);
  return all;
}

std::string_view status_of(const Reach& reach) {
  return reach.is_reachable ? "reachable" : reach.gaps.empty() ? "unreachable" : "unknown";
}
std::string_view status_of(const Pairs& pairs) { return pairs.gaps.empty() ? "complete" : "incomplete"; }
std::string_view status_of(const Loops& loops) {
  return !loops.loops.empty() ? "loops" : loops.gaps.empty() ? "loop-free" : "unknown";
}
std::string_view status_of(const Paths& paths) {
  return std::ranges::any_of(paths.paths, &Path::arrives) ? "reachable"
         : paths.gaps.empty()                             ? "unreachable"
                                                          : "unknown";
}
std::string_view status_of(const Rulings& rulings) {
  const auto has = [&](Ruling::Status status) {
    return std::ranges::any_of(rulings, [&](const auto& each) { return each.second.status == status; });
  };
  return has(Ruling::Status::Violated) ? "violated" : has(Ruling::Status::Unknown) ? "unknown" : "holds";
}
std::string_view status_of(const Differences& differences) {
  return !differences.differences.empty() ? "different" : differences.gaps.empty() ? "same" : "unknown";
}

std::string to_text(const Network& network, const Reach& reach) {
  std::string body;
  for (const Exit& exit : reach.exits) {
    body +=
        fmt::format("\n{}\n", exit.port == no_port ? "delivered to " + escaped(network.boxes[exit.box].name)
                                                   : name(network, exit.port));
    body += lines_of(exit.packets);
    for (size_t i = 0; i < std::min(exit.changes.size(), shown_rows); ++i)
      body += line(i == 0 ? "with" : "or with", text_of(exit.changes[i]));
    body += line("or with", exit.changes.size() > shown_rows ? "more" : "") +
            line("example", text_of(exit.example));
  }
  const size_t ports =
      std::ranges::count_if(reach.exits, [](const Exit& exit) { return exit.port != no_port; });
  return framed(network, reach,
                ports > 0 ? "reachable: packets leave by " + counted(ports, "port", "ports")
                          : std::string(status_of(reach)),
                reach.exits.empty()
                    ? "`clew net trace` with the same options shows where such a packet ends.\n"
                    : body);
}

std::string to_text(const Network& network, const Pairs& pairs) {
  std::string body;
  std::vector<std::string> names;
  for (PortId port = 0; port < network.ports.size(); ++port) names.push_back(name(network, port));
  size_t size = 0;
  for (const auto& [from, to] : pairs.pairs) size += names[from].size() + names[to].size() + 5;
  body.reserve(size);
  for (const auto& [from, to] : pairs.pairs)
    body.append(names[from]).append(" -> ").append(names[to]) += '\n';
  return framed(network, pairs, counted(pairs.pairs.size(), "pair", "pairs"), body);
}

std::string to_text(const Network& network, const Loops& loops) {
  std::string body;
  for (const Loop& loop : loops.loops) {
    body += '\n';
    for (const PortId port : loop.ports) body += name(network, port) + " -> ";
    body +=
        name(network, loop.ports[0]) + '\n' + lines_of(loop.packets) + line("example", text_of(loop.example));
  }
  return framed(network, loops,
                loops.loops.empty() ? std::string(status_of(loops))
                                    : counted(loops.loops.size(), "loop", "loops"),
                body);
}

std::string to_text(const Network& network, const Path& path) {
  Quoter quote(network);
  return text_of(network, path, false, quote);
}

std::string to_text(const Network& network, const Paths& paths, bool is_trace) {
  Quoter quote(network);
  std::string body;
  size_t number = 0;
  for (const Path& path : paths.paths)
    body += (paths.paths.size() > 1 ? fmt::format("\npath {}\n", ++number) : "\n") +
            (is_trace ? "" : lines_of(path.constraints)) + text_of(network, path, !is_trace, quote);
  return framed(network, paths,
                fmt::format("{}: {}", status_of(paths), counted(paths.paths.size(), "path", "paths")), body);
}

std::string to_text(const Network& network, const Rulings& rulings) {
  static constexpr std::string_view marks[]{"holds", "VIOLATED", "unknown"};
  Quoter quote(network);
  std::string body;
  size_t holding = 0;
  for (const auto& [policy, ruling] : rulings) {
    holding += ruling.status == Ruling::Status::Holds ? 1 : 0;
    body += fmt::format("{:<9}{}: {}\n", marks[static_cast<size_t>(ruling.status)], policy.place,
                        escaped(policy.text));
    if (!ruling.why.empty()) body += fmt::format("  {}\n", escaped(ruling.why));
    for (const Path& path : ruling.witness) body += text_of(network, path, false, quote);
  }
  return framed(network, notes_of(rulings),
                fmt::format("{} of {}", holding, counted(rulings.size(), "policy holds", "policies hold")),
                '\n' + body);
}

std::string to_text(const Network& network, const Differences& differences) {
  static constexpr std::string_view verbs[]{"no longer reach", "now reach",
                                            "are rewritten differently on the way to"};
  std::string body;
  for (const Difference& each : differences.differences)
    body += fmt::format("\nfrom {}, these {} {}\n", escaped(each.from), verbs[static_cast<size_t>(each.kind)],
                        escaped(each.to)) +
            lines_of(each.packets) + line("example", text_of(each.example));
  return framed(network, differences,
                body.empty() ? std::string(status_of(differences))
                             : counted(differences.differences.size(), "difference", "differences"),
                body);
}

} // namespace clew::net
