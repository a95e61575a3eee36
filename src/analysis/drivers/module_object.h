#pragma once

#include "loader/image.h"

#include <functional>
#include <set>

namespace clew::drivers {

struct PciIdentity {
  uint16_t vendor = 0, device = 0, subsystem_vendor = 0, subsystem = 0;
  uint32_t class_code = 0;
};

/// A kernel module's file.
struct ModuleObject {
  /// Throws `UserError` unless it is a module for x86-64.
  explicit ModuleObject(std::string file);

  struct Definition {
    std::string name;
    uint16_t section = 0;
    uint64_t offset = 0, size = 0;
    bool is_function = false;
  };
  /// An integer that the administrator may set, or one of the first of an array.
  struct Parameter {
    std::string name;
    uint16_t section = 0;
    uint64_t offset = 0;
    unsigned bits = 0;
  };

  std::string path, name, kernel_version;
  uint64_t hash = 0;
  /// For the kernel to load: without the signature and the types, which only take it time to check.
  std::string bytes;
  std::vector<Definition> definitions;
  std::set<std::string, std::less<>> imports;
  std::vector<Parameter> parameters;
  /// One for each kind of device that the driver's table tells apart.
  std::vector<PciIdentity> devices;
  bool is_studied = false;
};

/// The named modules, each after those that it depends on. `folder` holds the kernel's own.
std::vector<ModuleObject> modules_to_load(const std::vector<std::string>& names,
                                          const std::function<std::string()>& folder);

} // namespace clew::drivers
