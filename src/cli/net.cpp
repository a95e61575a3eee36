#include "cli/net.h"

#include "base/files.h"
#include "formats/streams.h"
#include "net/import/folder.h"
#include "net/import/policy.h"
#include "net/query/pcap.h"
#include "net/sefl/expr_parser.h"
#include "report/network.h"
#include "search/watchdog.h"

namespace clew {
namespace {

using net::Network;
using net::Packet;
using net::Path;

constexpr size_t most_figures = 24;

class Command {
public:
  Command(const NetInvocation& options, StopFlag& stop)
      : options_(options), watchdog_(options.limits, stop),
        network_(net::load_network(options.folder, options.keeps_going)), limits_{&stop,
                                                                                  watchdog_.memory_limit(),
                                                                                  options.most_paths} {}

  Report perform() {
    const std::string& name = options_.command;
    protect({options_.other});
    protect(network_.files);
    if (name == "check") return check();
    if (name == "diff") return diff();
    read_flows(network_);
    if (name == "reach") return reach();
    if (name == "pairs") return finish(net::pairs(network_, flows_[0], limits_));
    return name == "loops" ? loops() : paths(name == "trace");
  }

private:
  void protect(const std::vector<std::string>& read) const {
    for (const std::string& output : {options_.page, options_.pcap}) refuse_to_replace(output, read);
  }

  void read_flows(const Network& names) {
    net::Flow& first = flows_.emplace_back(net::Flow{options_.from, options_.to});
    if (!options_.where.empty()) first.where = net::parse_condition(options_.where, names, "--where");
    if (!options_.arrives.empty()) first.arrives = net::parse_condition(options_.arrives, names, "--arrives");
    for (const std::string& text : options_.later_flows)
      for (const net::Flow& flow : net::parse_flows(text, names, "--then")) flows_.push_back(flow);
  }

  bool wants_figure() const { return !options_.page.empty() && figures_.size() < most_figures; }

  void show(std::string caption, const Path& path) {
    for (const net::Leg& leg : path.legs) examples_.push_back(leg.example);
    if (wants_figure()) figures_.emplace_back(std::move(caption), path);
  }

  /// Draws a path of the example, to `to` if there is one.
  void show_example(const std::string& caption, const Packet& example, const std::string& from,
                    const std::string& to) {
    examples_.push_back(example);
    if (!wants_figure()) return;
    const net::Flow flow{from, to, flows_[0].where && net::is_packet(network_, example), flows_[0].arrives};
    const net::Paths found = net::paths(network_, {flow}, true, {limits_.stop, limits_.memory, 1});
    if (!found.paths.empty()) figures_.emplace_back(caption, found.paths[0]);
  }

  Report reach() {
    const net::Reach result = net::reach(network_, flows_[0], limits_);
    for (const net::Exit& exit : result.exits) {
      const std::string end =
          exit.port == net::no_port ? network_.boxes[exit.box].name : network_.port_name(exit.port);
      show_example("To " + end, exit.example, options_.from, end);
    }
    return finish(result);
  }

  Report loops() {
    const net::Loops result = net::loops(network_, flows_[0], options_.only_endless, limits_);
    for (size_t i = 0; i < result.loops.size(); ++i)
      show(fmt::format("Loop {}", i + 1), net::path_of(result.loops[i]));
    return finish(result);
  }

  Report paths(bool is_trace) {
    const net::Paths result = is_trace ? net::trace(network_, flows_, limits_)
                                       : net::paths(network_, flows_, options_.only_arriving, limits_);
    for (size_t i = 0; i < result.paths.size(); ++i) show(fmt::format("Path {}", i + 1), result.paths[i]);
    if (is_trace && !result.paths.empty()) examples_.resize(result.paths[0].legs.size());
    return finish(result, is_trace);
  }

  Report check() {
    net::Rulings rulings;
    for (const net::Policy& policy :
         net::parse_policies(read_file(options_.other), network_, options_.other)) {
      try {
        rulings.emplace_back(policy, net::check(network_, policy, limits_));
      } catch (const UserError& error) {
        throw UserError("{}: {}", policy.place, error.what());
      }
      for (const Path& path : rulings.back().second.witness) show("Violates: " + policy.text, path);
    }
    return finish(rulings);
  }

  Report diff() {
    Network after = net::load_network(options_.other, options_.keeps_going);
    protect(after.files);
    read_flows(after);
    const net::Differences result = net::diff(network_, after, flows_[0], limits_);
    // A page has one topology, the later. The verdict also owns up to what the earlier left out.
    std::swap(network_, after);
    for (const net::Difference& each : result.differences)
      if (each.kind == net::Difference::Kind::OnlyBefore)
        examples_.push_back(each.example);
      else
        show_example(fmt::format("Now from {} to {}", each.from, each.to), each.example, each.from, each.to);
    for (const net::Skipped& each : after.skipped)
      network_.skipped.push_back(
          {{network_.add_file(after.files[each.source.file]), each.source.line}, each.what});
    for (const std::string& assumption : after.assumptions) network_.assume(assumption);
    return finish(result);
  }

  template <class Result, class... Style>
  Report finish(const Result& result, Style... style) {
    const std::string_view status = net::status_of(result);
    Report report;
    if (status == "unreachable" || status == "loops" || status == "violated" || status == "different")
      report.status = negative;
    if ((status == "unknown" || status == "incomplete") && !options_.allows_incomplete)
      report.status = incomplete;
    if (options_.needs_json) report.json = net::to_json(network_, result);
    if (!options_.json || !options_.page.empty()) report.text = net::to_text(network_, result, style...);
    if (!options_.pcap.empty()) write_file(options_.pcap, net::to_pcap(examples_));
    if (!options_.page.empty())
      write_file(options_.page,
                 net::to_html(network_, options_.command + ' ' + options_.folder, report.text, figures_));
    return report;
  }

  const NetInvocation& options_;
  Watchdog watchdog_;
  Network network_;
  net::Limits limits_;
  std::vector<net::Flow> flows_;
  std::vector<Packet> examples_;
  std::vector<std::pair<std::string, Path>> figures_;
};

} // namespace

Report perform_net(const std::vector<std::string>& words, bool needs_json, StopFlag& stop) {
  NetInvocation options = parse_net_options(words);
  options.needs_json = needs_json;
  if (!options.command.empty()) return Command(options, stop).perform();
  const std::string help = to_text(net_help(words));
  return {.json = help, .text = help};
}

} // namespace clew
