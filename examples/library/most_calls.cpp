// A plugin that finds the path which makes the most calls, and an input for it. See docs/plugins.md.
#include <clew/plugin.h>

#include <cstdio>
#include <memory>

namespace {

struct Record {
  unsigned paths = 0;
  unsigned calls = 0;
  std::string input;
};

} // namespace

CLEW_PLUGIN(on) {
  const auto record = std::make_shared<Record>();
  // Each path has its own count, which a fork copies.
  on.call = [](clew::Path& path, clew::Sample) { ++path.data<unsigned>(); };
  on.end = [record](clew::Path& path, const clew::PathEnd&) {
    ++record->paths;
    if (path.data<unsigned>() <= record->calls) return;
    record->calls = path.data<unsigned>();
    record->input = path.input("stdin");
  };
  on.report = [record] {
    std::string text = std::to_string(record->calls) + " calls at most, on " + std::to_string(record->paths) +
                       " paths, with the input ";
    for (const unsigned char byte : record->input) {
      char digits[3];
      std::snprintf(digits, sizeof digits, "%02x", byte);
      text += digits;
    }
    return text;
  };
}
