#include "cli/net.h"
#include "cli/option_parts.h"

namespace clew {
namespace {

void add_options(CLI::App& app, const std::string& command, NetInvocation& into) {
  const auto is = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::find(names, command) != names.end();
  };
  const auto add_text = [&](const char* name, const char* value_name, std::string& text, const char* help) {
    return app.add_option(name, text, help)->type_name(value_name);
  };
  add_text(is({"diff"}) ? "BEFORE" : "DIR", "", into.folder,
           "A folder of configurations, tables and models, or one file")
      ->required();
  if (is({"diff"})) add_text("AFTER", "", into.other, "The later snapshot")->required();
  if (is({"check"})) {
    add_text("POLICY", "", into.other, "A file with a policy on each line")->required();
  } else {
    add_text("--from", "PORT", into.from, "Where packets enter: DEVICE:PORT, DEVICE, or a pattern with *")
        ->required(is({"reach", "trace", "paths"}));
    if (!is({"loops"})) add_text("--to", "PORT", into.to, "Where they must leave");
    add_text("--where", "CONDITION", into.where, "Which packets, such as 'ip.dst == 8.8.8.8 && vlan == 2'");
    if (!is({"loops", "diff"}))
      add_text("--arrives", "CONDITION", into.arrives,
               "What they must be on leaving; in.FIELD is a field as it entered");
  }
  if (is({"trace", "paths"})) {
    app.add_flag_callback(
           "--reply", [&] { into.later_flows.emplace_back("reply"); },
           "Then send the reply from where the packet left")
        ->trigger_on_parse();
    add_repeatable(app, "--then", "FLOW",
                   "Then send another packet, such as 'from a:1 to b:2 where l4.dst == 53'",
                   append_to(into.later_flows));
  }
  if (is({"paths"})) app.add_flag("--arriving", into.only_arriving, "Leave out the paths that fail");
  if (is({"loops"})) app.add_flag("--endless", into.only_endless, "Only loops that no falling TTL ends");
  if (!is({"reach", "pairs"}))
    add_repeatable(app, "--max-paths", "N", "List no more than this (default: 1000)",
                   [&](const std::string& text) {
                     into.most_paths = parse_number<size_t>(text, "--max-paths", 1, 1'000'000'000);
                   });
  if (!is({"pairs"})) {
    add_text("--pcap", "FILE", into.pcap, "Write the example packets");
    add_text("--html", "FILE", into.page, "Write a page that draws the paths on the topology");
  }
  app.add_flag("--keep-going", into.keeps_going,
               "Go on without the lines that are not understood, and list them");
  app.add_flag("--allow-incomplete", into.allows_incomplete,
               "Exit with 0, not 3, if a limit cuts the answer short");
  add_limit_options(app, into.limits);
  add_repeatable(app, "--jobs,-j", "N", "Has no effect: a query uses one core", [](const std::string& text) {
    parse_number(text, "--jobs", 1U, 1024U);
  })->group("");
  app.add_flag("--json", into.json, "Print one JSON object and nothing else");
}

void set_up(CLI::App& app, std::span<const std::string> words, NetInvocation& into) {
  static constexpr std::array<const char*, 3> commands[]{
      {"reach", "List the ports that packets from one place leave by",
       "clew net reach ./configs --from r1:eth0 --where 'l4.dst == 22'"},
      {"pairs", "List every pair of ports that some packet gets between", "clew net pairs ./configs"},
      {"loops", "Find every forwarding loop", "clew net loops ./configs"},
      {"trace", "Follow one packet hop by hop, with the lines that decide",
       "clew net trace ./configs --from r1:eth0 --where 'ip.dst == 8.8.8.8'"},
      {"paths", "List every path with its constraints, and why each failed one fails",
       "clew net paths ./configs --from r1:eth0"},
      {"check", "Check whether the policies in a file hold", "clew net check ./configs policy.txt"},
      {"diff", "Find the packets that two snapshots treat differently", "clew net diff ./before ./after"}};
  app.name("clew net")->description(net_summary)->footer(commands[0][2])->require_subcommand(0, 1);
  for (const auto& [name, summary, example] : commands) {
    CLI::App* command = app.add_subcommand(name, summary)->footer(example);
    if (!words.empty() && words[0] == name) add_options(*command, into.command = name, into);
  }
}

} // namespace

CommandHelp net_help(std::span<const std::string> words) {
  NetInvocation unused;
  CLI::App app;
  set_up(app, words, unused);
  return help_of(app, words);
}

NetInvocation parse_net_options(const std::vector<std::string>& words) {
  NetInvocation invocation;
  CLI::App app;
  set_up(app, words, invocation);
  return parse_words(app, words) ? invocation : NetInvocation();
}

} // namespace clew
