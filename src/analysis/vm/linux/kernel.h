#pragma once

#include "analysis/vm/linux/btf.h"
#include "cpu/hooks.h"
#include "os/linux/modules.h"

#include <map>
#include <mutex>

namespace clew::vm {

/// What is known of a guest's Linux, from its own symbols and BTF. Without those it knows no modules and no
/// processes. Any thread may use it.
class LinuxKernel {
public:
  /// Of the image in a snapshot. Throws `UserError`.
  explicit LinuxKernel(const std::string& path);

  const Image& image() const { return image_; }
  /// Of a function or variable. A per-CPU variable gives its offset.
  std::optional<uint64_t> address(std::string_view name) const;
  /// Does nothing if the kernel has no such function.
  void hook(HookTable& hooks, std::string_view function, std::function<void(Machine&)> run) const;
  /// In bytes, of a member such as "task_struct.mm".
  std::optional<uint64_t> offset(std::string_view path) const;
  std::optional<uint64_t> size_of(std::string_view structure) const { return types_.size_of(structure); }
  /// Such as "6.1.0-40-amd64".
  std::string release() const;

  /// Those that are loaded now. While one starts, its start-up code is a further module, "NAME.init".
  std::vector<Module> modules(const AddressSpace& memory) const;

  struct Task {
    uint64_t address = 0;
    uint32_t id = 0;
    std::string name;
    std::string program;     ///< the last component of its path; empty for a thread of the kernel
    uint64_t code_start = 0; ///< of the program
  };
  Task task_at(const AddressSpace& memory, uint64_t address) const;
  std::optional<Task> current_task(const AddressSpace& memory) const;
  /// Where the task's dynamic loader lies; 0 if it has none.
  uint64_t loader_base(const AddressSpace& memory, const Task& task) const;
  /// Of the running task, whose dynamic loader lies above all its other code.
  bool is_in_loader(const AddressSpace& memory, uint64_t pc) const;
  /// Where the `file` behind one of the task's descriptors lies; 0 if it is not open.
  uint64_t file_of(const AddressSpace& memory, const Task& task, uint32_t descriptor) const;
  /// The first thread of each process.
  std::vector<Task> processes(const AddressSpace& memory) const;

  /// The pc and the calls that have led to it, from the kernel's ORC tables, as far as they lie in the
  /// kernel.
  std::vector<uint64_t> backtrace(const AddressSpace& memory, uint64_t pc, uint64_t stack_pointer,
                                  uint64_t frame_pointer) const;

private:
  uint64_t follow(const AddressSpace& memory, uint64_t start,
                  std::initializer_list<std::string_view> members) const;
  std::vector<uint64_t> list(const AddressSpace& memory, uint64_t head, std::string_view member) const;
  const Image* module_image(const AddressSpace& memory, uint64_t module, bool is_start_up) const;
  uint64_t unwinding_rule(const AddressSpace& memory, uint64_t pc) const;

  Image image_;
  Btf types_;
  mutable std::mutex offsets_mutex_;
  mutable std::map<std::string, std::optional<uint64_t>, std::less<>> offsets_;
  mutable std::mutex mutex_;
  mutable std::map<std::pair<uint64_t, std::string>, Image> module_images_; ///< by start and name
};

} // namespace clew::vm
