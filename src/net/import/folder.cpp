#include "net/import/folder.h"

#include "net/import/hassel.h"
#include "net/import/sefl.h"

#include <algorithm>
#include <filesystem>

namespace clew::net {

Network load_network(const std::string& path, bool keeps_going) {
  std::vector<std::string> paths{path}, transfer_functions, programs;
  if (std::filesystem::is_directory(path))
    for (const auto& entry : std::filesystem::directory_iterator(path)) paths.push_back(entry.path());
  std::sort(paths.begin(), paths.end());
  for (const std::string& file : paths) {
    if (file.ends_with(".tf")) transfer_functions.push_back(file);
    if (file.ends_with(".sefl")) programs.push_back(file);
  }
  Network network;
  network.keeps_going = keeps_going;
  import_hassel(network, transfer_functions);
  import_sefl(network, programs);
  return network;
}

} // namespace clew::net
