#include "net/import/hassel.h"

#include "base/error.h"
#include "base/files.h"
#include "net/sefl/fields.h"
#include "net/sefl/scanner.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <filesystem>
#include <map>
#include <span>
#include <utility>

namespace clew::net {
namespace {

namespace fs = std::filesystem;

// A port's number is that of its router, a stage, and its own. The forwarding table is the router's port 0.
constexpr uint64_t per_router = 100'000, before_output = 10'000, leaving = 20'000;
constexpr unsigned deepest = 100;
constexpr size_t most_links = 1'000'000;

struct Pattern {
  Wide ones = 0, known = 0;
};

struct Column {
  const Field& field;
  unsigned shift;
};
const std::array<Column, 7> layout{{{vlan, 0},
                                    {ip::dst, 48},
                                    {ip::src, 16},
                                    {ip::proto, 80},
                                    {l4::dst, 104},
                                    {l4::src, 88},
                                    {tcp::flags, 120}}};
constexpr unsigned destination_shift = 48;
/// Hassel gives the VLAN sixteen bits.
constexpr Wide beyond_vlan = 0xf000;

std::optional<Pattern> parse_pattern(std::string_view text) {
  if (text.size() != 16 * 9 - 1) return {};
  Pattern pattern;
  for (size_t at = 0; at < text.size(); at += 9) {
    unsigned ones = 0, known = 0;
    if (text.compare(at, 8, "xxxxxxxx") != 0)
      for (const char c : text.substr(at, 8)) {
        if (c != '0' && c != '1' && c != 'x') return {};
        ones = ones << 1 | (c == '1' ? 1 : 0);
        known = known << 1 | (c != 'x' ? 1 : 0);
      }
    pattern = {pattern.ones << 8 | ones, pattern.known << 8 | known};
  }
  return pattern;
}

std::optional<std::vector<uint64_t>> parse_ports(std::string_view text) {
  if (!text.starts_with('[') || !text.ends_with(']')) return {};
  std::vector<uint64_t> ports;
  for (const char *at = text.data() + 1, *end = &text.back(); at < end;) {
    if (*at == ',' || *at == ' ') {
      ++at;
      continue;
    }
    const auto [next, error] = std::from_chars(at, end, ports.emplace_back());
    if (error != std::errc()) return {};
    at = next;
  }
  return ports;
}

struct Action {
  bool operator<(const Action& other) const {
    return std::tie(kept, written, outputs) < std::tie(other.kept, other.written, other.outputs);
  }
  Wide kept = ~Wide{0}, written = 0;
  std::vector<uint64_t> outputs;
};

struct Entry {
  Pattern match;
  std::pair<const Action, Code>* action;
  Source source;
  std::optional<Expr> condition;
};

class Importer {
public:
  explicit Importer(Network& network) : network_(network) {}

  void read_names(const fs::path& folder) {
    std::error_code ignored;
    if (const fs::path json = folder / "port_map.json"; fs::exists(json, ignored)) return read_json(json);
    for (const fs::path& table : {folder / "port_map.tsv", folder / ".." / "port_map.tsv"}) {
      if (!fs::exists(table, ignored)) continue;
      Scanner scan(read_file(table), table, 1);
      while (!scan.at_end()) {
        const std::string device = scan.label("a device"), port = scan.label("a port");
        name_port(device, port, scan);
      }
      return;
    }
  }

  void read(const std::string& path) {
    text_ = read_file(path, std::move(text_));
    Source source{network_.add_file(path), 0};
    std::string device = fs::path(path).stem();
    bool has_heading = false;
    for (std::string_view rest = text_; !rest.empty();) {
      std::string_view line = rest.substr(0, rest.find('\n'));
      rest.remove_prefix(std::min(rest.size(), line.size() + 1));
      ++source.line;
      line.remove_prefix(std::min(line.size(), line.find_first_not_of(" \t\r\xef\xbb\xbf")));
      if (line.empty() || line[0] == '#') continue;
      std::array<std::string_view, 8> columns;
      for (std::string_view& column : columns) {
        column = line.substr(0, line.find('$'));
        line.remove_prefix(std::min(line.size(), column.size() + 1));
      }
      if (!std::exchange(has_heading, true) && parse_number(columns[0]) && columns[7].empty()) {
        if (!columns[1].empty()) device = columns[1];
      } else if (const char* problem = add_rule(columns, device, source)) {
        network_.not_understood(source, problem);
      }
    }
  }

  void finish() {
    for (const auto& [number, entries] : tables_)
      if (is_output_stage(number)) {
        const Code code = table(number);
        network_.ports[port(number)].output = code;
      } else if (!is_internal(number)) {
        const Code code = table(number);
        network_.ports[port(number)].input = code;
      }
    for (const auto& [from, to] : links_) {
      const PortId source = port(from);
      network_.link(source, port(to));
    }
    const Code closed = fail("no rule admits it");
    for (const auto& [number, id] : ports_)
      if (!network_.ports[id].input) network_.ports[id].input = closed;
  }

private:
  void name_port(const std::string& device, const std::string& name, Scanner& scan) {
    const std::optional<Literal> number = scan.literal();
    if (!number) scan.fail("expected the number of a port");
    const BoxId box = box_named(device);
    boxes_.try_emplace(number->low / per_router, box);
    ports_[number->low] = network_.port(box, name);
  }

  /// `{"device": {"port": number, ...}, ...}`
  void read_json(const fs::path& path) {
    Scanner scan(read_file(path), path, 1);
    const auto members = [&](const auto& read_value) {
      for (scan.expect("{"); !scan.takes("}"); scan.takes(",")) {
        const std::string key = scan.quoted();
        scan.expect(":");
        read_value(key);
      }
    };
    members([&](const std::string& device) {
      members([&](const std::string& name) { name_port(device, name, scan); });
    });
  }

  BoxId box_named(const std::string& name) {
    const BoxId box = network_.box(name, "router");
    network_.boxes[box].hairpins = false;
    return box;
  }

  /// Returns what is wrong with it, if anything.
  const char* add_rule(const std::array<std::string_view, 8>& columns, const std::string& device,
                       Source source) {
    const auto inputs = parse_ports(columns[1]), outputs = parse_ports(columns[7]);
    if (columns[0] != "fwd" && columns[0] != "rw" && columns[0] != "link") return "a rule is fwd, rw or link";
    if (!inputs || !outputs) return "a list of ports is like [1, 2]";
    if (columns[0] == "link") {
      if (links_.size() + inputs->size() * outputs->size() > most_links) return "over a million links";
      for (const uint64_t from : *inputs)
        for (const uint64_t to : *outputs) links_.emplace_back(from, to);
      return nullptr;
    }
    Action action{.outputs = *outputs};
    const std::optional<Pattern> match = parse_pattern(columns[2]);
    if (!match) return "a pattern is 16 bytes of 0, 1 and x";
    if (columns[0] == "rw") {
      const std::optional<Pattern> mask = parse_pattern(columns[3]), written = parse_pattern(columns[4]);
      if (!mask || !written || ~mask->known != 0 || ~written->known != 0)
        return "a mask or a rewrite is 16 bytes of 0 and 1";
      action.kept = mask->ones;
      action.written = written->ones;
    }
    if (((match->ones | action.written) & beyond_vlan) != 0) return "a VLAN above 4095";
    for (const uint64_t number : *inputs) {
      tables_[number].push_back(entries_.size());
      if (!boxes_.contains(number / per_router)) boxes_[number / per_router] = box_named(device);
      if (number < per_router && !ports_.contains(number))
        ports_[number] = network_.port(box_named(device), std::to_string(number));
    }
    for (const uint64_t number : *outputs)
      if (number < per_router && !ports_.contains(number))
        ports_[number] = network_.port(box_named(device), std::to_string(number));
    entries_.push_back({*match, &*actions_.try_emplace(std::move(action)).first, source});
    return nullptr;
  }

  static uint64_t stage_of(uint64_t number) {
    return number < per_router ? 0 : number % per_router / before_output * before_output;
  }
  static bool is_internal(uint64_t number) {
    return number >= per_router && (number % per_router == 0 || stage_of(number) == before_output);
  }

  /// Whether the table only filters and rewrites what leaves by its port.
  bool is_output_stage(uint64_t number) {
    const auto found = tables_.find(number);
    if (stage_of(number) != before_output || found == tables_.end()) return false;
    const auto [known, is_new] = output_stages_.try_emplace(number);
    if (is_new)
      known->second = std::ranges::all_of(found->second, [&](uint32_t index) {
        const std::vector<uint64_t>& outputs = entries_[index].action->first.outputs;
        return outputs.empty() || (outputs.size() == 1 && outputs[0] == number - before_output + leaving);
      });
    return known->second;
  }

  PortId port(uint64_t number) {
    number -= stage_of(number);
    if (const auto found = ports_.find(number); found != ports_.end()) return found->second;
    const auto box = boxes_.find(number / per_router);
    return ports_[number] = network_.port(
               box != boxes_.end() ? box->second : box_named(std::to_string(number / per_router)),
               std::to_string(number));
  }

  static Code rewrite(const Action& action) {
    std::vector<Code> steps;
    for (const auto& [field, shift] : layout) {
      const Wide all = wide_mask(field.width), kept = action.kept >> shift & all,
                 written = action.written >> shift & all;
      if (kept != all || written != 0)
        steps.push_back(assign(field, kept == 0 ? Expr(written) : (field & kept) | written));
    }
    return block(std::move(steps));
  }

  Code action_of(const Entry& entry, bool is_on_output) {
    auto& [action, code] = *entry.action;
    if (action.outputs.empty()) return denied_;
    if (is_on_output) return rewrite(action);
    if (code) return code;
    std::vector<Code> copies;
    for (const uint64_t number : action.outputs)
      copies.push_back(is_internal(number) && !is_output_stage(number) ? table(number) : send(port(number)));
    return code = block({rewrite(action), copies.size() == 1 ? copies[0] : fork(std::move(copies))});
  }

  static const Expr& condition_of(Entry& entry) {
    if (entry.condition) return *entry.condition;
    static const std::array<Expr, 7> reads{layout[0].field, layout[1].field, layout[2].field, layout[3].field,
                                           layout[4].field, layout[5].field, layout[6].field};
    std::vector<Expr> tests;
    for (size_t i = 0; i < layout.size(); ++i)
      if (const Wide known = entry.match.known >> layout[i].shift & wide_mask(layout[i].field.width);
          known != 0)
        tests.push_back(masked(reads[i], entry.match.ones >> layout[i].shift, known));
    return entry.condition.emplace(all_of(tests));
  }

  /// The length of the destination prefix, if the rule tests nothing else.
  static std::optional<unsigned> prefix_length(const Pattern& match) {
    const auto known = static_cast<uint32_t>(match.known >> destination_shift);
    if (Wide{known} << destination_shift != match.known || (~known & (~known + 1)) != 0) return {};
    return std::popcount(known);
  }

  Code prefix_table(std::span<const uint32_t> indices, bool is_on_output, const Code& otherwise) {
    PrefixTable rows{.key = ip::dst, .first_wins = true};
    std::unordered_map<const void*, uint32_t> numbers;
    for (const uint32_t index : indices) {
      const Entry& entry = entries_[index];
      const auto [known, is_new] = numbers.try_emplace(entry.action, rows.actions.size());
      if (is_new) rows.actions.push_back(action_of(entry, is_on_output));
      rows.add(entry.match.ones >> destination_shift, *prefix_length(entry.match), known->second,
               entry.source);
    }
    return lookup(std::move(rows), otherwise);
  }

  /// Ports with the same rules share their code.
  Code table(uint64_t number) {
    const auto listed = tables_.find(number);
    Code code = number % per_router == 0 ? unrouted_ : unmatched_;
    if (listed == tables_.end()) return code;
    const auto [known, is_new] = codes_.try_emplace(listed->second);
    if (!is_new && !known->second)
      throw UserError("{}: the tables of this device send packets round in a circle",
                      network_.place(entries_[listed->second[0]].source));
    if (!is_new) return known->second;
    if (++depth_ > deepest)
      throw UserError("{}: a packet passes more than {} tables in one device",
                      network_.place(entries_[listed->second[0]].source), deepest);
    const bool is_on_output = is_output_stage(number);
    const std::span<const uint32_t> all = listed->second;
    const size_t general = all.rend() - std::find_if(all.rbegin(), all.rend(), [&](uint32_t index) {
                             return !prefix_length(entries_[index].match);
                           });
    const size_t ruled = all.size() - general > 1 ? general : all.size();
    if (ruled < all.size()) code = prefix_table(all.subspan(ruled), is_on_output, code);
    std::vector<Rule> rules;
    for (const uint32_t index : all.first(ruled))
      rules.push_back(
          {condition_of(entries_[index]), action_of(entries_[index], is_on_output), entries_[index].source});
    --depth_;
    return known->second = rules.empty() ? code : first_match(std::move(rules), code);
  }

  Network& network_;
  std::string text_;
  unsigned depth_ = 0;              ///< of tables that lead to others
  std::map<uint64_t, BoxId> boxes_; ///< by router
  std::map<uint64_t, PortId> ports_;
  std::vector<Entry> entries_;
  std::map<Action, Code> actions_;
  std::map<uint64_t, std::vector<uint32_t>> tables_; ///< the entries for each input port
  std::map<uint64_t, bool> output_stages_;
  std::map<std::vector<uint32_t>, Code> codes_;
  std::vector<std::pair<uint64_t, uint64_t>> links_;
  const Code denied_ = fail("a rule drops it"), unmatched_ = fail("no rule admits it"),
             unrouted_ = lose("there is no route");
};

} // namespace

void import_hassel(Network& network, const std::vector<std::string>& paths) {
  if (paths.empty()) return;
  Importer importer(network);
  importer.read_names(fs::absolute(paths[0]).parent_path());
  for (const std::string& path : paths) importer.read(path);
  importer.finish();
}

} // namespace clew::net
