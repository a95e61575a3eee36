#include "analysis/explore/ktest_inputs.h"

#include <fmt/core.h>
#include <sys/stat.h>

namespace clew {
namespace {

/// klee-replay makes each file after a `struct stat` of its own machine.
void add_file(KTest& test, const std::string& object, const std::string& bytes) {
  struct stat status {};
  status.st_ino = 1, status.st_nlink = 1, status.st_mode = S_IFREG | 0644;
  status.st_size = static_cast<off_t>(bytes.size()), status.st_blksize = 4096;
  test.objects.push_back({object, bytes});
  test.objects.push_back({status_object(object), {reinterpret_cast<const char*>(&status), sizeof status}});
}

} // namespace

std::string argument_object(size_t earlier) { return fmt::format("arg{:02}", earlier); }

KTest ktest_of(const Launch& launch) {
  KTest test{{launch.program}};
  for (const Input& argument : launch.arguments) {
    if (argument.generated) {
      test.arguments.emplace_back("--sym-arg");
      test.objects.push_back({argument_object(test.objects.size()), argument.bytes + '\0'});
    }
    test.arguments.push_back(argument.generated ? std::to_string(argument.bytes.size()) : argument.bytes);
  }
  size_t files = 0, size = 0;
  for (const auto& [name, input] : launch.files) {
    if (!input.generated) continue;
    add_file(test, file_object(name), input.bytes);
    ++files, size = input.bytes.size();
  }
  if (files != 0)
    test.arguments.insert(test.arguments.end(), {"--sym-files", std::to_string(files), std::to_string(size)});
  if (const Input& input = launch.standard_input; input.generated && !input.bytes.empty()) {
    test.arguments.insert(test.arguments.end(), {"--sym-stdin", std::to_string(input.bytes.size())});
    add_file(test, "stdin", input.bytes);
  }
  std::ranges::move(harness_objects(launch), std::back_inserter(test.objects));
  return test;
}

} // namespace clew
