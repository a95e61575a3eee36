#include "analysis/place_watch.h"

#include "base/error.h"
#include "base/text.h"

namespace clew {
namespace {

bool is_packed(const Image& image) {
  const std::string_view text = image.file()->text();
  // Tools that hide UPX remove its mark, but the first segment still waits to be filled.
  const Segment& first = image.layout().segments[0];
  return image.stripped() && (text.substr(0, 1024).find("UPX!") != std::string_view::npos ||
                              (image.layout().segments.size() == 2 && (first.protection & Write) &&
                               first.memory_size > first.file_size));
}

bool uses(std::span<const Module> modules, std::initializer_list<std::string_view> functions) {
  return std::ranges::any_of(functions, [&](std::string_view function) {
    return !modules[0].image->symbols_named(function).empty() ||
           std::ranges::any_of(modules, [&](const Module& module) {
             return std::ranges::count(module.image->imports(), function) != 0;
           });
  });
}

} // namespace

void PlaceWatch::add(std::string place, Role role, Action action) {
  if (place.empty()) throw UserError("a place is empty");
  requests_.insert(std::ranges::upper_bound(requests_, role, {}, &Request::role),
                   {std::move(place), role, std::move(action)});
}

void PlaceWatch::hook(Request& request, std::span<const CodeAddress> found, const Action& action) {
  for (const CodeAddress& code : found) {
    if (request.role == Role::Skip && code.is_inside)
      throw UserError("{} is not the start of a function, so it cannot be skipped", escaped(request.place));
    if (code.is_resolver)
      resolvers_.watch(code.address, [this, action](Machine&, uint64_t function) {
        hooks_.add({function, action, true});
      });
    else
      hooks_.add({code.address, action, true});
    if (code.branch) hooks_.add({*code.branch, action, true});
  }
}

void PlaceWatch::hook_at_start(Request& request, std::span<const Module> modules) {
  std::vector<CodeAddress> found;
  try {
    found = places_.find_code(request.place, modules);
    request.is_found = true;
  } catch (const UserError&) {
    const bool unpacks = is_packed(*modules[0].image);
    const bool is_address = request.place.starts_with("0x") || address_in_name(request.place);
    if (is_address &&
        (unpacks || !platform_.system() ||
         uses(modules.first(1), {"mprotect", "mmap", "mmap64", "VirtualProtect", "VirtualAlloc"}))) {
      found = places_.find_code(request.place, modules, Places::Code::Anywhere);
      request.unpacked = found[0].address;
    } else if (is_address || (!unpacks && !platform_.loads_code() &&
                              !uses(modules, {"dlopen", "dlmopen", "LoadLibraryA", "LoadLibraryW",
                                              "LoadLibraryExA", "LoadLibraryExW"}))) {
      throw;
    }
    request.is_late = has_late_ = true;
  }
  hook(request, found, [this, &request](Machine& machine) {
    if (platform_.is_mapped(machine.state(), machine.pc())) request.action(machine);
  });
}

void PlaceWatch::hook_late(Machine& machine) {
  const std::lock_guard lock(mutex_);
  const auto file = platform_.origin(machine.state());
  const bool is_new = file.first && seen_.insert(file).second;
  for (Request& request : requests_) {
    if (request.unpacked && machine.memory().accessible(*request.unpacked, 1, Execute) != 0)
      request.is_found = true;
    if (!request.is_late || request.unpacked || !is_new) continue;
    const std::optional<Module> module = platform_.locate(machine.state(), machine.pc()).module;
    if (!module) continue;
    std::vector<CodeAddress> found;
    try {
      found = places_.find_code(request.place, std::array{platform_.modules(machine.state())[0], *module});
    } catch (const UserError&) {
      continue;
    }
    request.is_found = true;
    // Another path may load another library there.
    hook(request, found, [this, file, &request](Machine& arrived) {
      if (platform_.origin(arrived.state()) == file) request.action(arrived);
    });
  }
}

void PlaceWatch::on_new_code(Machine& machine, Arrival /*arrival*/) {
  if (!has_started_ && !requests_.empty() && !platform_.is_loading(machine.pc())) {
    has_started_ = true;
    const std::vector<Module> modules = platform_.modules(machine.state());
    for (Request& request : requests_) {
      hook_at_start(request, modules);
      // Firmware has all its memory from the start, so this throws for an address that has none.
      if (!platform_.system() && !machine.memory().paging() && request.unpacked &&
          machine.memory().accessible(*request.unpacked, 1, Execute) == 0)
        places_.find_code(request.place, modules);
    }
  }
  if (has_late_) hook_late(machine);
}

std::vector<std::string> PlaceWatch::found_late() {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> places;
  for (const Request& request : requests_)
    if (request.is_late && request.is_found) places.push_back(request.place);
  return places;
}

std::vector<std::string> PlaceWatch::missing() const {
  std::vector<std::string> places;
  for (const Request& request : requests_)
    if (request.is_late && !request.is_found) places.push_back(request.place);
  return places;
}

} // namespace clew
