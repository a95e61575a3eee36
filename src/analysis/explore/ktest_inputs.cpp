#include "analysis/explore/ktest_inputs.h"

#include <fmt/core.h>

namespace clew {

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
  for (const auto& [name, input] : launch.files)
    if (input.generated) test.objects.push_back({file_object(name), input.bytes});
  if (const Input& input = launch.standard_input; input.generated && !input.bytes.empty()) {
    test.arguments.insert(test.arguments.end(), {"--sym-stdin", std::to_string(input.bytes.size())});
    test.objects.push_back({"stdin", input.bytes});
  }
  std::ranges::move(harness_objects(launch), std::back_inserter(test.objects));
  return test;
}

} // namespace clew
