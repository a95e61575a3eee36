#include "analysis/trace/trace.h"

#include "analysis/output_log.h"
#include "analysis/trace/edges.h"
#include "analysis/trace/samples.h"
#include "analysis/trace/tenet.h"
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "formats/compact_trace.h"

#include <filesystem>
#include <map>

namespace clew {
namespace {

namespace fs = std::filesystem;
using namespace tracing;

std::string file_name(const std::string& subject, TraceFormat format) {
  return fmt::format("{}.{}", fs::path(subject).filename().string(),
                     trace_format_names[static_cast<size_t>(format)]);
}

/// "a.log" and "call2" make "a.call2.log".
std::string with_part(fs::path path, std::string_view part, uint64_t number) {
  if (path == "-") throw UserError("each call or thread needs a file of its own, so --output cannot be -");
  return path.replace_extension(fmt::format("{}{}{}", part, number, path.extension().string()));
}

/// `name` in `folder`, with a number if an earlier input had that name.
std::string unused_path(const std::string& folder, const std::string& name, std::set<std::string>& used) {
  std::string path = fs::path(folder) / name;
  for (uint64_t number = 2; !used.insert(path).second; ++number)
    path = with_part(fs::path(folder) / name, "", number);
  return path;
}

class Tracer {
public:
  Tracer(const Samples& samples, const TraceOptions& wanted, const EngineOptions& options, StopFlag& stop);
  TraceResult run();

private:
  struct Strand {
    std::unique_ptr<TraceWriter> writer;
    std::unique_ptr<TenetFile> tenet;
    EdgeMaker::Strand edges;
  };

  MachineSetup machine_setup();
  Strand& strand(uint32_t thread);
  void take(uint32_t thread, std::span<const uint32_t> pieces);
  void close_files();
  void run_one(size_t index);
  void reduce();

  const Samples& samples_;
  const TraceOptions& wanted_;
  const bool reduces_ = !wanted_.reduced.empty();
  Engine engine_;
  Rig rig_;
  Recorder recorder_;
  OutputLog output_;
  std::optional<FunctionCalls> calls_;
  std::optional<HarnessFeeder> feeder_;
  Machine machine_;
  EdgeTable edges_;
  EdgeMaker edge_maker_{recorder_.code(), edges_};
  HitCounts hits_;
  std::vector<std::vector<uint64_t>> features_; ///< of each input: a counter and its class
  std::map<uint32_t, Strand> strands_;
  std::vector<uint32_t> kept_;
  std::set<std::string> used_paths_;
  std::string path_;
  uint64_t call_ = 0;
  bool is_recording_ = false;
  TraceResult result_;
};

Tracer::Tracer(const Samples& samples, const TraceOptions& wanted, const EngineOptions& options,
               StopFlag& stop)
    : samples_(samples), wanted_(wanted), engine_(samples.launch, options, stop),
      rig_(engine_, samples.launch), recorder_(engine_, {wanted.modules, wanted.ranges, reduces_}),
      machine_(machine_setup()) {
  recorder_.sink = [this](uint32_t thread, std::span<const uint32_t> pieces) { take(thread, pieces); };
  if (samples.is_harness) feeder_.emplace(rig_);
  recorder_.skips_repeats =
      wanted.format == TraceFormat::Drcov && !reduces_ && samples.count() == 1 && wanted.function.empty();
  if (wanted.function.empty()) return;
  calls_.emplace(rig_, wanted.function);
  calls_->on_begin = [this](Machine&) { is_recording_ = true, ++call_, ++result_.calls; };
  calls_->on_end = [this](Machine&, bool) {
    is_recording_ = false;
    if (wanted_.splits) close_files();
  };
}

MachineSetup Tracer::machine_setup() {
  MachineSetup setup = rig_.machine_setup({&output_});
  setup.path_memory = engine_.watchdog.memory_limit() / 4 * 3;
  setup.tape = &recorder_;
  if (wanted_.format != TraceFormat::Tenet || reduces_) return setup;
  TenetMonitor::check(engine_.platform->arch());
  setup.make_monitor = [this](Machine& machine) {
    return std::make_unique<TenetMonitor>(machine, recorder_, [this]() -> TenetFile* {
      const State& state = machine_.state();
      return is_recording_ && state.current_process == 0 ? strand(thread_number(state)).tenet.get() : nullptr;
    });
  };
  return setup;
}

Tracer::Strand& Tracer::strand(uint32_t thread) {
  // Coverage has no order, so its threads share a file.
  if (wanted_.format == TraceFormat::Drcov && !reduces_) thread = 0;
  const auto [entry, is_new] = strands_.try_emplace(thread);
  if (!is_new || reduces_) return entry->second;
  std::string path = wanted_.splits ? with_part(path_, "call", call_) : path_;
  if (strands_.size() > 1) path = with_part(path, "thread", thread + 1);
  if (wanted_.format == TraceFormat::Tenet)
    entry->second.tenet = std::make_unique<TenetFile>(path);
  else
    entry->second.writer = TraceWriter::open(wanted_.format, recorder_.code(), path);
  result_.files.push_back(path);
  return entry->second;
}

void Tracer::take(uint32_t thread, std::span<const uint32_t> pieces) {
  if (!is_recording_) return;
  Strand& into = strand(thread);
  if (reduces_) {
    edge_maker_.add(into.edges, pieces);
    hits_.add(edges_, into.edges.flow);
    return into.edges.flow.clear();
  }
  if (!into.writer) return;
  if (recorder_.wants_all() || wanted_.format == TraceFormat::Calls) return into.writer->write(pieces);
  kept_.resize(std::max(kept_.size(), pieces.size()));
  size_t count = 0;
  for (const std::span<const uint8_t> is_wanted = recorder_.wanted(); const uint32_t piece : pieces)
    kept_[count] = piece, count += is_wanted[piece];
  into.writer->write(std::span(kept_).first(count));
}

void Tracer::close_files() {
  for (auto& [thread, open] : strands_) {
    if (open.writer) open.writer->close();
    if (open.tenet) open.tenet->out.close();
  }
  strands_.clear();
}

void Tracer::run_one(size_t index) {
  const Launch launch = samples_.launch_for(index);
  const std::string input = samples_.path(index);
  if (samples_.count() > 1 || samples_.has_folder || (!input.empty() && fs::is_directory(wanted_.output))) {
    const std::string folder = wanted_.output.empty() ? "traces" : wanted_.output;
    if (!reduces_) make_folder(folder);
    path_ = unused_path(folder, file_name(input, wanted_.format), used_paths_);
  } else {
    path_ = wanted_.output.empty() ? file_name(launch.program, wanted_.format) : wanted_.output;
    if (!reduces_) refuse_to_replace(path_, paths_given(samples_.launch, samples_.paths));
  }
  call_ = 0;
  is_recording_ = !calls_;
  if (calls_) calls_->reset();
  if (feeder_) feeder_->reset(launch.standard_input.bytes);
  output_.text.clear();
  const std::unique_ptr<State> state = rig_.staging.start(machine_, launch);
  run_concretely(machine_, *state);
  close_files();
  const Outcome outcome = engine_.outcome(machine_);
  if (outcome.kind == Outcome::Kind::Incomplete)
    result_.reasons.push_back(
        fmt::format("the program {}{}", outcome.description, input.empty() ? "" : ", on " + escaped(input)));
  result_.runs.push_back({input, outcome});
  std::vector<uint64_t>& features = features_.emplace_back();
  for (uint64_t counter = 0; const uint8_t hits : std::exchange(hits_, {}).classes()) {
    if (hits != 0) features.push_back(counter << 8 | hits);
    ++counter;
  }
}

/// As afl-cmin does it: the rarest feature that is still missing brings in the smallest input that has it.
void Tracer::reduce() {
  struct Holders {
    size_t count = 0, smallest = 0;
    bool is_covered = false;
  };
  std::map<uint64_t, Holders> holders;
  std::vector<uint64_t> sizes;
  for (size_t index = 0; index < features_.size(); ++index) {
    sizes.push_back(Blob::of_file(samples_.path(index))->bytes().size());
    if (result_.runs[index].outcome.kind == Outcome::Kind::Crashed) continue;
    for (const uint64_t feature : features_[index])
      if (Holders& known = holders[feature]; known.count++ == 0 || sizes[index] < sizes[known.smallest])
        known.smallest = index;
  }
  std::vector<const Holders*> by_rarity;
  std::set<uint64_t> counters;
  for (const auto& [feature, known] : holders) by_rarity.push_back(&known), counters.insert(feature >> 8);
  std::ranges::stable_sort(by_rarity, {}, &Holders::count);
  make_folder(wanted_.reduced);
  for (const Holders* known : by_rarity) {
    if (known->is_covered) continue;
    TraceResult::Run& run = result_.runs[known->smallest];
    run.is_kept = true;
    for (const uint64_t feature : features_[known->smallest]) holders[feature].is_covered = true;
    result_.files.push_back(unused_path(wanted_.reduced, fs::path(run.input).filename(), used_paths_));
    write_file(result_.files.back(), Blob::of_file(run.input)->text());
  }
  result_.edges = counters.size();
  result_.reduced = wanted_.reduced;
}

TraceResult Tracer::run() {
  for (size_t index = 0; index < samples_.count() && (index == 0 || !engine_.stop.raised()); ++index)
    run_one(index);
  if (result_.runs.size() < samples_.count())
    result_.reasons.push_back(fmt::format("{} inputs were not run, as {}",
                                          samples_.count() - result_.runs.size(), engine_.stop_reason()));
  if (result_.reasons.empty()) recorder_.check_modules();
  if (calls_ && result_.calls == 0)
    result_.reasons.push_back(fmt::format("the program never called {}", escaped(wanted_.function)));
  if (recorder_.has_left_out_process()) result_.reasons.emplace_back("only the first process is traced");
  if (reduces_) reduce();
  if (samples_.count() == 1) result_.output = std::move(output_.text);
  result_.stats = {.paths = result_.runs.size(),
                   .instructions = machine_.stats().instructions,
                   .compiled_instructions = machine_.stats().compiled_instructions,
                   .seconds = engine_.watchdog.seconds()};
  return std::move(result_);
}

TraceResult convert(InputStream& file, const TraceOptions& wanted, const EngineOptions& options,
                    StopFlag& stop) {
  if (wanted.format == TraceFormat::Tenet || wanted.format == TraceFormat::Compact)
    throw UserError("a compact trace converts to instrace, blocks, calls or drcov");
  if (!wanted.modules.empty() || !wanted.ranges.empty() || !wanted.function.empty() || !wanted.inputs.empty())
    throw UserError("{} is a trace, so it takes only --format and --output", escaped(file.path()));
  const Watchdog watchdog(options.limits, stop);
  TraceResult result;
  result.files = {wanted.output.empty() ? file_name(fs::path(file.path()).stem(), wanted.format)
                                        : wanted.output};
  refuse_to_replace(result.files[0], {file.path()});
  CodeTable code;
  const std::unique_ptr<TraceWriter> writer = TraceWriter::open(wanted.format, code, result.files[0]);
  read_compact_trace(file, code, [&](std::span<const uint32_t> pieces) {
    writer->write(pieces);
    for (const uint32_t piece : pieces) result.stats.instructions += code.pieces[piece].offsets.size();
    return !stop.raised();
  });
  writer->close();
  if (stop.raised()) result.reasons.emplace_back("it was stopped before the end of the trace");
  result.stats.seconds = watchdog.seconds();
  return result;
}

} // namespace

TraceResult trace(const Launch& launch, const TraceOptions& wanted, const EngineOptions& options,
                  StopFlag& stop) {
  if (InputStream file(launch.program); is_compact_trace(file)) return convert(file, wanted, options, stop);
  if (wanted.splits && wanted.function.empty()) throw UserError("--split needs --function");
  const Samples samples(launch, wanted.inputs, wanted.function);
  if (!wanted.reduced.empty() && samples.paths.empty()) throw UserError("--reduce needs --inputs");
  if (std::error_code error; fs::exists(wanted.reduced, error) && !fs::is_empty(wanted.reduced, error))
    throw UserError("{} is not empty; give --reduce a new folder", escaped(wanted.reduced));
  return Tracer(samples, wanted, options, stop).run();
}

} // namespace clew
