#include "analysis/guess/fields.h"

#include <algorithm>
#include <utility>

namespace clew::guessing {

std::vector<Field> fields_of(std::string_view text) {
  std::vector<Field> fields;
  for (const char* next = text.begin(); (next = std::find_if(next, text.end(), is_in_field)) != text.end();) {
    const char* const start = std::exchange(next, std::find_if_not(next, text.end(), is_in_field));
    fields.push_back({static_cast<size_t>(start - text.begin()), static_cast<size_t>(next - start)});
  }
  if (fields.empty()) fields.emplace_back();
  return fields;
}

std::vector<size_t> gaps_of(std::string_view text) {
  constexpr size_t most_gaps = 16;
  std::vector<size_t> gaps;
  for (size_t place = 0; place <= text.size() && gaps.size() < most_gaps; ++place) {
    const char before = place == 0 ? '\n' : text[place - 1],
               after = place == text.size() ? '\n' : text[place];
    // Blanks mostly are padding, and nothing need follow the last line.
    if (!is_in_field(before) && !is_in_field(after) && after != ' ' && (before != ' ' || after == '\n') &&
        (place < text.size() || before != '\n' || text.empty()))
      gaps.push_back(place);
  }
  return gaps;
}

std::string replaced(std::string_view text, Field field, std::string_view by) {
  return std::string(text).replace(field.start, field.size, by);
}

std::string fresh_field(std::string_view text) {
  // These fit a byte, and are no character's code.
  constexpr unsigned first = 137, last = 249, step = 7;
  unsigned number = first;
  while (number < last && text.find(std::to_string(number)) != text.npos) number += step;
  return std::to_string(number);
}

std::string extended(std::string text, size_t place, std::string_view separator, unsigned count) {
  for (; count > 0; --count) text.insert(place, std::string(separator) + fresh_field(text));
  return text;
}

std::string filled_in(std::string wanted, const std::string& text) {
  for (size_t at = 0, end = 0; (at = wanted.find('%', at)) != wanted.npos &&
                               (end = wanted.find_first_of("diuoxXfcs]", at)) != wanted.npos;)
    wanted.replace(at, end + 1 - at, fresh_field(text + wanted));
  return wanted;
}

Field with_separator(std::string_view text, Field field) {
  if (field.end() + 1 < text.size()) return {field.start, field.size + 1};
  return field.start > 0 ? Field{field.start - 1, field.size + 1} : field;
}

} // namespace clew::guessing
