#include "analysis/trace/samples.h"

#include "analysis/explore/explore.h"
#include "base/error.h"
#include "base/text.h"
#include "cpu/calling.h"
#include "os/guest_bytes.h"

#include <filesystem>

namespace clew::tracing {
namespace {

namespace fs = std::filesystem;
constexpr std::string_view placeholder = "@@";

/// As in AFL++, hidden files and folders are no inputs.
void add_files(const fs::path& path, std::vector<std::string>& files) {
  std::error_code error;
  if (!fs::is_directory(path, error)) return files.push_back(Blob::of_file(path) ? path.string() : "");
  std::vector<fs::path> entries(fs::directory_iterator(path, error), {});
  if (error) throw UserError("cannot read {}: {}", escaped(path.string()), error.message());
  std::ranges::sort(entries);
  for (const fs::path& entry : entries)
    if (!entry.filename().string().starts_with('.') &&
        (fs::is_regular_file(entry, error) || fs::is_directory(fs::symlink_status(entry, error))))
      add_files(entry, files);
}

bool has_placeholder(const Input& argument) { return argument.bytes.find(placeholder) != std::string::npos; }

} // namespace

std::vector<std::string> paths_given(const Launch& launch, std::vector<std::string> inputs) {
  inputs.push_back(launch.program);
  for (const Input& argument : launch.arguments) inputs.push_back(argument.bytes);
  return inputs;
}

Samples::Samples(const Launch& given, std::vector<std::string> inputs, const std::string& function)
    : launch(with_board(given)) {
  if (launch.has_symbolic_input()) throw UserError("a concrete run cannot have symbolic input");
  is_harness = !launch.board && !launch.guest && launch.parameters.empty() && launch.start.empty() &&
               (launch.call.empty() || launch.call == fuzz_target) && function != "main" &&
               !Image(Blob::of_file(launch.program), launch.program).symbols_named(fuzz_target).empty();
  if (is_harness) {
    launch.call = fuzz_target;
    launch.pass_through = false;
    for (const Input& argument : std::exchange(launch.arguments, {}))
      if (!argument.bytes.starts_with('-') && argument.bytes != placeholder) inputs.push_back(argument.bytes);
  }
  for (const std::string& input : inputs) add_files(input, paths);
  has_folder = paths != inputs;
  if (paths.empty() && !inputs.empty()) throw UserError("there is no file in {}", escaped(inputs[0]));
  if (!paths.empty()) launch.pass_through = false;
}

Launch Samples::launch_for(size_t index) const {
  Launch one = launch;
  if (paths.empty()) return one;
  const Input input{std::string(Blob::of_file(paths[index])->text())};
  if (std::ranges::none_of(one.arguments, has_placeholder)) return one.standard_input = input, one;
  // One name for all, so that it makes no difference between them.
  const std::string name = "input" + fs::path(paths[index]).extension().string();
  one.files.push_back({name, input});
  for (Input& argument : one.arguments)
    if (has_placeholder(argument))
      argument.bytes.replace(argument.bytes.find(placeholder), placeholder.size(), name);
  return one;
}

HarnessFeeder::HarnessFeeder(Rig& rig) : platform_(*rig.engine.platform) {
  rig.places.add(std::string(fuzz_target), PlaceWatch::Role::Start,
                 [this](Machine& machine) { at_entry(machine); });
}

void HarnessFeeder::reset(std::string input) {
  input_ = std::move(input);
  caller_.reset();
  is_fed_ = false;
}

void HarnessFeeder::at_entry(Machine& machine) {
  if (is_fed_) return;
  if (!caller_) {
    const uint64_t size = align_up(input_.size(), page_size) + 2 * page_size;
    const std::optional<uint64_t> gap =
        machine.memory().mappings().highest_gap(size, 1 << 24, stack_pointer_of(machine) / 2);
    if (!gap) throw UserError("the input does not fit in the program's memory");
    area_ = *gap;
    machine.memory().map(
        {.start = area_, .end = area_ + size, .protection = Read | Write, .name = "[input]"});
    GuestBytes(input_).restore(machine.memory(), area_ + page_size);
    caller_ = machine.registers();
    const Module program = platform_.modules(machine.state())[0];
    if (const auto initialiser = program.image->symbols_named("LLVMFuzzerInitialize"); !initialiser.empty()) {
      // It gets a count of one argument, and a list with an empty string.
      const unsigned word = machine.arch().word_bytes();
      const Value count = machine.word(area_), list = count + word;
      machine.store(count, Value(1, 32));
      machine.store(list, list + word);
      machine.store(list + word, list + 3 * word);
      return begin_call(machine, program.bias + initialiser[0].pointer, std::array{count, list},
                        machine.pc());
    }
  }
  machine.registers() = *caller_;
  begin_call(machine, machine.pc(), std::array{machine.word(area_ + page_size), machine.word(input_.size())},
             CallFrame(machine).return_address().number());
  is_fed_ = true;
}

} // namespace clew::tracing
