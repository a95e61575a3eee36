#include "analysis/plugins/plugin.h"
#include "base/error.h"
#include "base/text.h"

#include <dlfcn.h>
#include <filesystem>

namespace clew {

Plugin load_plugin(std::string_view text) {
  const std::string file(text.substr(0, text.find(',')));
  if (file.empty()) throw UserError("a plugin is given as FILE or FILE,ARGUMENT");
  // It is never closed, since states may hold its data until the program ends.
  void* library = dlopen(std::filesystem::absolute(file).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!library) throw UserError("cannot load the plugin {}: {}", escaped(file), escaped(dlerror()));
  const auto version = reinterpret_cast<int (*)()>(dlsym(library, "clew_plugin_version"));
  const auto subscribe = reinterpret_cast<void (*)(Plugin&)>(dlsym(library, "clew_plugin"));
  if (!version || !subscribe) throw UserError("{} is not a plugin: it has no CLEW_PLUGIN", escaped(file));
  if (version() != plugin_version)
    throw UserError("the plugin {} was built for another version of Clew; build it again", escaped(file));
  Plugin plugin{.name = std::filesystem::path(file).stem(),
                .argument = std::string(text.substr(std::min(file.size() + 1, text.size())))};
  try {
    subscribe(plugin);
  } catch (const std::exception& error) {
    throw UserError("the plugin {} failed as it was loaded: {}", escaped(file), escaped(error.what()));
  } catch (...) {
    throw UserError("the plugin {} failed as it was loaded", escaped(file));
  }
  return plugin;
}

} // namespace clew
