// Comparing calls in traces that were recorded elsewhere.
#include "analysis/stability/trace_file.h"
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "search/watchdog.h"

#include <fmt/format.h>

namespace clew {
namespace {

using namespace tracing;

class Comparison {
public:
  Comparison(const CompareOptions& wanted, const StopFlag& stop) : wanted_(wanted), stop_(stop) {}
  Stability run();

private:
  void read(const std::string& path);
  size_t end_of_call(const Flow& flow, size_t start) const;
  void add(Flow call, std::string name, const TraceFile& file);
  void write(const Flow& call, const TraceFile& file);
  std::vector<CodeLine> list(Stretch stretch) const;

  const CompareOptions& wanted_;
  const StopFlag& stop_;
  std::deque<TraceFile> files_;
  EdgeTable edges_;
  Tally tally_{edges_};
  size_t calls_ = 0;
  Stability result_;
};

/// The place of the edge that leaves it, or the size of the flow.
size_t Comparison::end_of_call(const Flow& flow, size_t start) const {
  CallDepth calls;
  size_t starts = 1;
  for (size_t at = start + 1; at < flow.size(); ++at) {
    const Edge& edge = edges_[flow[at]];
    if (wanted_.end) {
      if (edge.from == *wanted_.end && --starts == 0) return at;
      starts += edge.kind == Transfer::Call && edge.to == *wanted_.start;
    }
    // A function may have other ways out than the end.
    const bool is_function = !wanted_.end || edges_[flow[start]].kind == Transfer::Call;
    if (is_function && edge.kind == Transfer::Return && calls.depth() == 0) return at;
    calls.pass(edge);
  }
  return flow.size();
}

void Comparison::write(const Flow& call, const TraceFile& file) {
  make_folder(wanted_.output);
  const std::string& path =
      result_.files.emplace_back(fmt::format("{}/call{}.instrace", wanted_.output, calls_));
  refuse_to_replace(path, wanted_.traces);
  OutputStream out(path);
  out.put(fmt::format("{}\n", instrace_heading));
  std::unordered_map<uint64_t, std::string> texts;
  for (size_t at = 0; at + 1 < call.size(); ++at) {
    std::string& text = texts[uint64_t{call[at]} << 32 | call[at + 1]];
    if (text.empty())
      for (const CodeLine& line : file.list({edges_[call[at]].to, edges_[call[at + 1]].from}))
        text += fmt::format("{:#x},{}\n", line.address, line.text);
    out.put(text);
  }
  out.close();
}

void Comparison::add(Flow call, std::string name, const TraceFile& file) {
  ++calls_;
  if (!wanted_.output.empty()) write(call, file);
  Recording recording{std::move(name)};
  recording.threads.push_back(std::move(call));
  calls_ == 1 ? tally_.start("", std::move(recording)) : tally_.add_call(std::move(recording));
}

void Comparison::read(const std::string& path) {
  TraceFile& file = files_.emplace_back(path, wanted_, stop_);
  if (stop_.raised()) return;
  if (files_.size() > 1) file.move_onto(files_[0]);
  result_.stats.instructions += file.instructions;
  result_.notes.insert(result_.notes.end(), file.notes.begin(), file.notes.end());
  Flow flow = file.take_flow(edges_);
  if (!wanted_.start) return add(std::move(flow), escaped(path), file);

  for (const std::optional<uint64_t> address : {wanted_.start, wanted_.end})
    if (address && !file.has(*address) && (files_.size() == 1 || address == wanted_.start)) {
      const std::vector<uint64_t> others = file.namesakes_of(*address);
      throw UserError("{} never comes to {:#x}{}", escaped(path), *address,
                      others.empty() ? ""
                                     : fmt::format("; if its module was loaded elsewhere, try {:#x}",
                                                   fmt::join(others, " or ")));
    }
  for (size_t at = 0, number = 1; at < flow.size() && !stop_.raised(); ++at) {
    if (edges_[flow[at]].to != *wanted_.start) continue;
    const std::string name = fmt::format(
        "call {}{}", number++, wanted_.traces.size() > 1 ? fmt::format(" of trace {}", files_.size()) : "");
    const size_t end = end_of_call(flow, at);
    if (end == flow.size())
      return result_.notes.push_back(name + " does not end in the trace, and is left out");
    // The last call needs no copy, which halves the memory for a trace of one.
    const bool is_last = std::none_of(flow.begin() + end, flow.end(),
                                      [&](uint32_t edge) { return edges_[edge].to == *wanted_.start; });
    Flow call = is_last ? std::exchange(flow, {}) : Flow(flow.begin() + at, flow.begin() + end + 1);
    if (is_last) call.resize(end + 1), call.erase(call.begin(), call.begin() + at);
    call.front() = edges_.number(0, *wanted_.start, Transfer::Jump, false, true);
    call.back() = edges_.number(edges_[call.back()].from, 0, Transfer::Jump, true, false);
    add(std::move(call), name, file);
    at = end - 1;
  }
}

std::vector<CodeLine> Comparison::list(Stretch stretch) const {
  std::vector<CodeLine> longest;
  for (const TraceFile& file : files_)
    if (std::vector<CodeLine> lines = file.list(stretch); lines.size() > longest.size())
      longest = std::move(lines);
  return longest;
}

Stability Comparison::run() {
  for (const std::string& path : wanted_.traces)
    if (!stop_.raised()) read(path);
  if (stop_.raised())
    result_.reasons.emplace_back("it was stopped before the end of the traces");
  else if (calls_ < 2)
    result_.reasons.push_back(
        fmt::format("there is {} whole call, and so nothing to compare", calls_ == 0 ? "no" : "only one"));
  for (const uint64_t address : tally_.divergent()) {
    Divergence& found = result_.divergences.emplace_back(
        tally_.view(address, [this](Stretch stretch) { return list(stretch); }));
    found.branch = {.address = address, .description = fmt::format("{:#x}", address)};
    found.is_first_call_only = calls_ > 2 && tally_.branches().at(address).pairs == Tally::FirstCalls;
  }
  tally_.conclude(result_);
  result_.persistent.reset();
  result_.subject = wanted_.start ? fmt::format("{} calls of {:#x}", calls_, *wanted_.start)
                                  : fmt::format("{} traces", calls_);
  result_.stats.paths = calls_;
  return std::move(result_);
}

} // namespace

Stability compare_traces(const CompareOptions& wanted, const EngineOptions& options, StopFlag& stop) {
  if (wanted.end && !wanted.start) throw UserError("--end needs --start");
  if (!wanted.start && wanted.traces.size() < 2)
    throw UserError("give a second trace, or with --start the address at which each call begins");
  const Watchdog watchdog(options.limits, stop);
  Stability result = Comparison(wanted, stop).run();
  result.stats.seconds = watchdog.seconds();
  return result;
}

} // namespace clew
