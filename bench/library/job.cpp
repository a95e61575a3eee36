// Does one job of the table through the C++ library. Its argument is the job as JSON.
#include <clew/clew.h>
#include <clew/net.h>
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>
#include <sstream>

namespace {

using namespace clew;

struct Job {
  std::string command;
  std::vector<std::string> subjects;
  nlohmann::json options;
  std::vector<std::string> arguments;

  std::string text(const char* option, const char* otherwise = "") const {
    return options.value(option, otherwise);
  }

  Launch launch() const {
    Launch made{.program = subjects.back()};
    for (const std::string& argument : arguments) made.arguments.push_back({.bytes = argument});
    if (options.contains("stdin")) made.standard_input.bound = options["stdin"].get<size_t>();
    return made;
  }
};

std::string ask_network(const Job& job) {
  const net::Network network = net::load_network(job.subjects[0]);
  const net::Flow flow{.from = job.text("from_", "*"), .to = job.text("to")};
  if (job.command == "net reach") return to_text(network, reach(network, flow));
  if (job.command == "net pairs") return to_text(network, pairs(network));
  if (job.command == "net loops") return to_text(network, loops(network));
  if (job.command == "net trace") return to_text(network, net::trace(network, {flow}), true);
  if (job.command == "net paths") return to_text(network, paths(network, {flow}));
  if (job.command == "net diff")
    return to_text(network, diff(network, net::load_network(job.subjects[1]), flow));
  std::stringstream policies;
  policies << std::ifstream(job.subjects[1]).rdbuf();
  net::Rulings rulings;
  for (const net::Policy& policy : parse_policies(policies.str(), network))
    rulings.emplace_back(policy, check(network, policy));
  return to_text(network, rulings);
}

std::string perform(const Job& job) {
  if (job.command.starts_with("net ")) return ask_network(job);
  const EngineOptions engine{
      .search = {.jobs = 1}, .frees_states = false, .cache_folder = default_cache_folder()};
  StopFlag stop;
  if (job.command == "solve")
    return to_text(solve(job.launch(), {.find_output = {job.text("find_output")}}, engine, stop),
                   std::nullopt);
  if (job.command == "explore")
    return to_text(explore_into(job.text("output"), false, job.launch(), {}, engine, stop));
  if (job.command == "run") return run_program(job.launch(), engine, stop).output;
  if (job.command == "profile") return to_text(profile(job.launch(), {}, engine, stop));
  if (job.command == "stability") return to_text(stability(job.launch(), {}, engine, stop));
  if (job.command == "compare") return to_text(compare_traces({.traces = job.subjects}, engine, stop));
  if (job.command == "trace") {
    const auto format =
        TraceFormat(std::ranges::find(trace_format_names, job.text("format")) - trace_format_names);
    return to_text(trace(job.launch(), {.format = format, .output = job.text("output")}, engine, stop));
  }
  if (job.command == "vm run") {
    Launch launch = vm::in_machine(vm::default_snapshot(engine.cache_folder, stop));
    launch.guest.value().command = job.text("command");
    return run_program(launch, engine, stop).output;
  }
  if (job.command == "driver" || job.command == "reverse") {
    const drivers::Options module{.modules = job.subjects, .enough_coverage = job.options.at("coverage")};
    return to_text((job.command == "driver" ? drivers::test : drivers::reverse)(module, engine, stop));
  }
  const SavedResult saved = load_result(job.subjects[0]);
  return job.command == "replay" ? to_text(replay(saved.launch, saved.goals, engine, stop))
                                 : to_text(explain(saved.launch, saved.goals, engine, stop));
}

} // namespace

int main(int count, char** words) try {
  const nlohmann::json given = nlohmann::json::parse(words[count - 1]);
  std::cout << perform({given[0], given[1], given[2], given[3]});
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
