#include "analysis/platform.h"

#include "analysis/vm/on_machine.h"
#include "base/error.h"
#include "base/text.h"
#include "loader/library_caller.h"
#include "loader/pe_file.h"
#include "os/firmware/firmware.h"
#include "os/firmware/idle_loops.h"
#include "os/linux/descriptors.h"
#include "os/linux/linux.h"
#include "os/linux/system.h"
#include "os/windows/windows.h"

#include <filesystem>

namespace clew {
namespace {

/// Null unless a function of a shared library is to be called.
std::unique_ptr<const Image> called_library(const Launch& launch) {
  auto image = std::make_unique<const Image>(Blob::of_file(launch.program), launch.program);
  if (launch.call.empty() && image->layout().entry == 0 && is_shared_library(*image))
    throw UserError("{} is a library, not a program; enter one of its functions with --call",
                    escaped(launch.program));
  return !launch.call.empty() && is_shared_library(*image) ? std::move(image) : nullptr;
}

class OnLinux final : public Platform {
public:
  explicit OnLinux(const Launch& launch) : library_(called_library(launch)), linux_(as_run(launch)) {}

  Kernel& kernel() override { return linux_; }
  const Image& image() const override { return library_ ? *library_ : *system()->program; }
  const System* system() const override { return &linux_.system(); }
  bool is_library() const override { return library_ != nullptr; }

  std::unique_ptr<Observer> equip(MachineSetup& /*setup*/, HookTable& hooks) override {
    linux_.add_hooks(hooks);
    return nullptr;
  }
  std::unique_ptr<State> start(Machine& machine, const Launch& launch) override {
    return linux_.start(machine, launch);
  }
  uint64_t entry() const override {
    return system()->program_module.bias + system()->program->layout().entry;
  }
  bool is_loading(uint64_t pc) const override { return system()->is_in_interpreter(pc); }

  std::vector<Module> modules(const State& state) const override {
    std::vector<Module> modules = loaded_modules(*system(), state);
    if (modules[0].name != caller_name) return modules;
    const auto library = std::ranges::find_if(modules.begin() + 1, modules.end(), [&](const Module& module) {
      return module.image->file()->path() == path_;
    });
    if (library == modules.end()) return modules;
    modules[0] = *library;
    modules[0].is_program = true;
    modules.erase(library);
    return modules;
  }

  Location locate(const State& state) const override {
    const Location location = program_location(*system(), state);
    return library_ ? Platform::locate(state, location.address) : location;
  }

private:
  Launch as_run(Launch launch) {
    if (!library_) return launch;
    path_ = std::filesystem::canonical(launch.program);
    launch.contents = launch.no_libs ? as_program(*library_) : caller_of(*library_, path_);
    return launch;
  }

  std::unique_ptr<const Image> library_;
  std::string path_; ///< of the library
  Linux linux_;
};

class OnWindows final : public Platform {
public:
  explicit OnWindows(const Launch& launch) : windows_(launch) {}

  Kernel& kernel() override { return windows_; }
  const Image& image() const override { return *system()->program; }
  const System* system() const override { return &windows_.system(); }
  bool is_library() const override { return image().pe()->is_library; }

  std::unique_ptr<Observer> equip(MachineSetup& /*setup*/, HookTable& hooks) override {
    windows_.add_hooks(hooks);
    return nullptr;
  }
  std::unique_ptr<State> start(Machine& machine, const Launch& launch) override {
    return windows_.start(machine, launch);
  }
  uint64_t entry() const override { return windows_.entry(); }
  uint64_t popped_by(uint64_t pc) const override { return windows_.popped_by(pc); }
  std::vector<Module> modules(const State& state) const override { return loaded_modules(*system(), state); }
  Location locate(const State& state) const override { return program_location(*system(), state); }

private:
  Windows windows_;
};

class OnBoard final : public Platform {
public:
  explicit OnBoard(const Launch& launch) : firmware_(launch), module_(module_of(firmware_.image(), 0)) {
    module_.is_program = true;
    if (launch.standard_input.bound || launch.connection || !launch.datagrams.empty() ||
        !launch.files.empty() || !launch.arguments.empty() || !launch.environment.empty())
      throw UserError(
          "{} is firmware, which has no files, sockets, arguments or variables; its inputs are --device, "
          "--symbolic-region, --param and --return",
          escaped(launch.program));
  }

  Kernel& kernel() override { return firmware_; }
  const Image& image() const override { return firmware_.image(); }
  bool has_only_thumb() const override { return firmware_.is_cortex_m(); }

  std::unique_ptr<Observer> equip(MachineSetup& setup, HookTable& hooks) override {
    auto loops = std::make_unique<IdleLoops>(hooks);
    setup.bus = &firmware_;
    setup.observers.push_back(loops.get());
    return loops;
  }
  std::unique_ptr<State> start(Machine& machine, const Launch& /*launch*/) override {
    return firmware_.start(machine);
  }
  uint64_t entry() const override { return image().layout().entry; }
  std::vector<Module> modules(const State& /*state*/) const override { return {module_}; }
  Location locate(const State& state) const override { return Platform::locate(state, state.thread().pc); }

private:
  Firmware firmware_;
  Module module_;
};

} // namespace

std::unique_ptr<Platform> Platform::of(const Launch& launch) {
  if (launch.guest) return std::make_unique<vm::OnMachine>(launch);
  if (launch.board) return std::make_unique<OnBoard>(launch);
  if (!launch.contents && is_pe(*Blob::of_file(launch.program))) return std::make_unique<OnWindows>(launch);
  return std::make_unique<OnLinux>(launch);
}

Location Platform::locate(const State& state, uint64_t address) const {
  for (const Module& module : modules(state))
    if (module.holds(address) && is_mapped(state, address)) return {address, module};
  return {address, std::nullopt};
}

/// With a free page on either side, far from where programs, heaps and devices lie.
uint64_t Platform::allocate(Machine& machine, uint64_t size) const {
  constexpr uint64_t lowest = 0x6000'0000, end = 0x7000'0000;
  size = align_up(size + 1, page_size);
  const std::optional<uint64_t> gap =
      size < end ? machine.memory().mappings().highest_gap(size + 2 * page_size, lowest, end) : std::nullopt;
  if (!gap) throw UserError("there is no room for the parameters");
  machine.memory().map({*gap + page_size, *gap + page_size + size, Read | Write});
  return *gap + page_size;
}

Platform::CodeOrigin Platform::origin(const State& state) const {
  const Mapping* mapping = state.memory().mappings().find(state.thread().pc);
  if (!mapping || !mapping->file) return {};
  return {mapping->file.get(), mapping->start - mapping->file_offset};
}

void Platform::rewind_input(State& state, const State& earlier) const {
  if (!system()) return;
  const OpenFile *const now = open_file(state, 0), *const then = open_file(earlier, 0);
  if (now && then && now->node == then->node) edit_open_file(state, 0).offset = then->offset;
}

Launch with_board(Launch launch) {
  if (!launch.board && !launch.guest && is_firmware(launch.program)) launch.board.emplace();
  return launch;
}

} // namespace clew
