#include "os/linux/system.h"

#include "base/error.h"
#include "base/text.h"
#include "os/linux/abi/abi.h"
#include "os/linux/file_system.h"

namespace clew {
namespace {

std::unordered_map<uint32_t, SystemCall> calls_of(const Abi& abi) {
  std::unordered_map<std::string_view, SystemCall> handled;
  for (const auto group : {io_calls, descriptor_calls, path_calls, status_calls, memory_calls, process_calls,
                           time_calls, signal_calls})
    for (const SystemCall& call : group()) handled.emplace(call.name, call);
  std::unordered_map<uint32_t, SystemCall> calls;
  for (const auto& [number, name] : numbered_calls(abi)) {
    const auto found = handled.find(name);
    calls.emplace(number, found == handled.end() ? SystemCall{name} : found->second);
  }
  return calls;
}

const Image& find_interpreter(const System& system) {
  const std::string& path = system.program->layout().interpreter;
  State empty(system.arch);
  empty.process().components.edit<ProcessInfo>();
  const FileNode node = FileSystem(system, empty).find(system.sandbox.working_folder(), path, true);
  const auto file = node.kind == FileNode::Kind::File ? system.sandbox.contents(node.host) : nullptr;
  const Image* image = file ? system.image_of(file, path) : nullptr;
  if (image && image->layout().machine == system.arch.elf_machine && image->layout().position_independent)
    return *image;
  throw UserError("{} needs the dynamic loader {}, which is {}; give its libraries with --sysroot, such as "
                  "/usr/{}",
                  escaped(system.program->name()), escaped(path), file ? "not one for it" : "missing",
                  system.arch.triplet);
}

} // namespace

System::System(const Launch& launch)
    : program(std::make_unique<Image>(Blob::of_file(launch.program), launch.program)), arch(program->arch()),
      abi(describe_abi(arch)), sandbox(launch), layout(abi->layout), seed(launch.seed),
      calls(calls_of(*abi)) {
  const ImageLayout& image = program->layout();
  const uint64_t bias =
      image.position_independent
          ? align_down(layout.program, std::max(image.alignment, page_size)) - page_of(image.start)
          : 0;
  if (image.end - image.start > layout.mapping_end || bias + image.end > layout.mapping_end)
    throw UserError("{} does not fit in a process's memory", escaped(launch.program));
  if (image.entry == 0)
    throw UserError("{} has no entry point: it is a library, not a program", escaped(launch.program));
  program_module = module_of(*program, bias);
  program_module.is_program = true;
  if (image.interpreter.empty() || launch.no_libs) return;
  const Image& loader = find_interpreter(*this);
  interpreter = module_of(loader, page_of(layout.mapping_end - loader.layout().end));
}

System::~System() = default;

const Image* System::image_of(const std::shared_ptr<const Blob>& file, const std::string& name) const {
  const std::lock_guard lock(mutex_);
  const auto [place, is_new] = images_.try_emplace(file.get(), file, nullptr);
  try {
    if (is_new) place->second.second = std::make_unique<Image>(file, name);
  } catch (const UserError&) {
    return nullptr;
  }
  return place->second.second.get();
}

} // namespace clew
