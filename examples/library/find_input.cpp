// Writes a standard input that makes a program print a text, and tells on standard error what decided it.
#include <clew/clew.h>
#include <iostream>

int main(int count, char** words) {
  if (count != 3) {
    std::cerr << "usage: find_input PROGRAM TEXT\n";
    return 2;
  }
  const clew::Goals goals{.find_output = {words[2]}};
  const clew::EngineOptions options{.limits = {.seconds = 60}, .cache_folder = clew::default_cache_folder()};
  try {
    clew::StopFlag stop_solving, stop_explaining;
    const clew::Solution solution = clew::solve({.program = words[1]}, goals, options, stop_solving);
    if (solution.status != clew::Solution::Status::Found) {
      std::cerr << clew::to_text(solution, std::nullopt);
      return 1;
    }
    std::cout << solution.launch.standard_input.bytes;
    std::cerr << clew::to_text(clew::explain(solution.launch, goals, options, stop_explaining));
    return 0;
  } catch (const clew::UserError& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
