// What the files of options are written with.
#pragma once

#include "base/text.h"
#include "cli/help.h"
#include "cli/options.h"

#include <CLI/App.hpp>
#include <charconv>

namespace clew {

using Handler = std::function<void(const std::string&)>;

/// An option that takes one value each time that it is given. The value is never split or trimmed.
inline CLI::Option* add_repeatable(CLI::App& app, const std::string& name, const std::string& value_name,
                                   const std::string& help, const Handler& handle) {
  return app
      .add_option(
          name,
          [handle](const CLI::results_t& values) { return std::ranges::for_each(values, handle), true; },
          help)
      ->type_name(value_name)
      ->allow_extra_args(false)
      ->trigger_on_parse()
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

/// Has the shells offer these values.
void suggest(CLI::Option& option, std::span<const std::string_view> values);

/// As `add_repeatable`, for one of the `choices`, which `help` lists in place of its "{}".
void add_choice(CLI::App& app, const std::string& name, const std::vector<std::string_view>& choices,
                std::string help, const std::function<void(size_t)>& handle);

/// `main` itself looks for it, so that errors in options are JSON too.
void add_json_flag(CLI::App& app);

/// Returns false if they ask for help. Throws `UserError`, also if they name none of its subcommands.
bool parse_words(CLI::App& app, std::span<const std::string> words);

/// Of the app's subcommand that `words` begin with, or else of the app.
CommandHelp help_of(const CLI::App& app, std::span<const std::string> words);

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

void add_launch_options(CLI::App& app, Invocation& into);
void add_common_options(CLI::App& app, Invocation& into);
void add_input_options(CLI::App& app, Invocation& into, std::string_view by_default);
void add_search_options(CLI::App& app, Invocation& into);
void add_goal_options(CLI::App& app, Goals& goals);
void add_shape_options(CLI::App& app, Goals& goals);
void add_answer_options(CLI::App& app, Goals& goals);
void add_inversion_options(CLI::App& app, InversionOptions& options);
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
