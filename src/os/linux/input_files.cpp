#include "os/linux/input_files.h"

namespace clew {

void watch_input_files(State& state, const Launch& launch) {
  const size_t inodes = state.components.find<FileOverlay>()->inodes.size();
  state.components.edit<UnseenInputFiles>().first_inode = inodes - launch.files.size() - 1;
}

bool replace_input_files(State& state, const Launch& launch) {
  const UnseenInputFiles* unseen = state.components.find<UnseenInputFiles>();
  if (!unseen) return false;
  uint32_t number = unseen->first_inode;
  state.components.erase<UnseenInputFiles>();
  FileOverlay& overlay = state.components.edit<FileOverlay>();
  const auto replace = [&](const Input& input) {
    Shared<GuestBytes>& data = overlay.inodes[number++].data;
    overlay.size += input.bytes.size() - data->size();
    data = Shared<GuestBytes>::make(input.bytes);
  };
  for (const NamedInput& file : launch.files) replace(file.input);
  replace(launch.standard_input);
  return true;
}

} // namespace clew
