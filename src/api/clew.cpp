#include "api/clew.h"

#include <cstdlib>

namespace clew {

std::string_view version() { return CLEW_VERSION; }

std::string default_cache_folder() {
  if (const char* cache = std::getenv("XDG_CACHE_HOME"); cache && cache[0] == '/')
    return std::string(cache) + "/clew";
  const char* home = std::getenv("HOME");
  return home && home[0] == '/' ? std::string(home) + "/.cache/clew" : "";
}

} // namespace clew
