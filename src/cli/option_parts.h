// What the files of options are written with.
#pragma once

#include "base/text.h"
#include "cli/options.h"

#include <CLI/App.hpp>
#include <charconv>

namespace clew {

using Handler = std::function<void(const std::string&)>;

/// An option that takes one value each time that it is given. The value is never split or trimmed.
inline void add_repeatable(CLI::App& app, const std::string& name, const std::string& value_name,
                           const std::string& help, const Handler& handle) {
  app.add_option(
         name, [handle](const CLI::results_t& values) { return std::ranges::for_each(values, handle), true; },
         help)
      ->type_name(value_name)
      ->allow_extra_args(false)
      ->trigger_on_parse()
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

inline Handler append_to(std::vector<std::string>& list) {
  return [&list](const std::string& text) { list.push_back(text); };
}

template <class Number>
Number parse_number(const std::string& text, std::string_view option, Number least, Number most) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || !(number >= least && number <= most))
    throw UserError("{} takes a number from {} to {}, not \"{}\"", option, least, most, escaped(text));
  return number;
}

void add_limit_options(CLI::App& app, Limits& limits);
void add_long_run_options(CLI::App& app, LongRun& wanted);
void add_batch_options(CLI::App& app, Invocation& into);
void add_explore_options(CLI::App& app, Invocation& into);
void add_selection_options(CLI::App& app, Launch& launch, Selection& selection);
void add_plugin_option(CLI::App& app, Selection& selection);
void add_trace_options(CLI::App& app, Invocation& into);
void add_stability_options(CLI::App& app, Invocation& into);
void add_profile_options(CLI::App& app, Invocation& into);
void add_driver_options(CLI::App& app, Invocation& into);
void add_compare_options(CLI::App& app, Invocation& into);
/// Takes KLEE's options from among the program's arguments. Returns how many words it has used.
size_t take_klee_option(std::span<const std::string> words, Invocation& into);

} // namespace clew
