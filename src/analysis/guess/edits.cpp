#include "analysis/guess/edits.h"

#include "analysis/guess/fields.h"
#include "base/text.h"
#include "loader/text_file.h"

#include <algorithm>
#include <fmt/core.h>
#include <ranges>

namespace clew::guessing {
namespace {

constexpr size_t most_edits = 300, most_places = 8, longest_field = 64;

/// With a fresh field for each conversion, if `wanted` is a format of scanf.
std::string filled_in(std::string wanted, const std::string& text) {
  for (size_t at = 0, end = 0; (at = wanted.find('%', at)) != wanted.npos &&
                               (end = wanted.find_first_of("diuoxXfcs]", at)) != wanted.npos;)
    wanted.replace(at, end + 1 - at, fresh_field(text + wanted));
  return wanted;
}

std::string bytes_of(uint64_t number, unsigned size, bool big_endian) {
  std::string bytes;
  for (unsigned i = 0; i < size; ++i)
    bytes += static_cast<char>(number >> 8 * (big_endian ? size - 1 - i : i));
  return bytes;
}

class Editor {
public:
  explicit Editor(const std::string& text) : text_(text), fields_(fields_of(text)) {}

  void match_text(const std::string& seen, const std::string& wanted) {
    const Field first = fields_of(seen)[0];
    if (wanted.empty()) return;
    if (std::ranges::none_of(wanted, is_in_field))
      return wanted.size() > 1 && first.size > 0 ? separate(wanted, 1) : void();
    if (seen.empty()) return fill_gaps(wanted);
    if (first.size == 0) return;
    const std::string instance = filled_in(wanted, text_);
    const size_t line = std::min(seen.find('\n', first.end()), seen.size());
    for (const size_t place : places_of(seen)) {
      // It may be compared with the start of the text only, or seem to run on past its own end.
      if (!is_in_field(instance.back())) add({place, 0}, instance);
      add({place, line}, instance);
      if (first.end() < line) add({place, first.end()}, instance);
      if (text_.find(wanted) == text_.npos) add({place, 0}, instance);
    }
  }

  void match_number(uint64_t seen, uint64_t wanted, unsigned width) {
    const std::string decimal = std::to_string(seen),
                      wanted_decimal = std::to_string(to_signed(wanted, width));
    for (const Field field : fields_) {
      const std::string_view spelling = field.in(text_);
      if (spelling == decimal || (seen >= 100 && spelling.starts_with(decimal)))
        add({field.start, decimal.size()}, wanted_decimal);
      else if (seen >= 100 && spelling.ends_with(decimal))
        add({field.end() - decimal.size(), decimal.size()}, wanted_decimal);
      if (spelling == fmt::format("{:x}", seen)) add(field, fmt::format("{:x}", wanted));
      if (field.size == seen && wanted - 1 < longest_field) add(field, lengthened(spelling, wanted));
    }
    const unsigned size = std::bit_ceil((std::bit_width(seen | wanted) + 7) / 8);
    if (size == 1) return match_byte(static_cast<char>(seen), static_cast<char>(wanted));
    for (const bool big_endian : {false, true})
      for (const size_t place : places_of(bytes_of(seen, size, big_endian)))
        add({place, size}, bytes_of(wanted, size, big_endian));
  }

  /// For a number that is compared after something has been added to it.
  void shift_numbers(uint64_t seen, uint64_t wanted, unsigned width) {
    for (const Field field : fields_)
      if (const std::optional<uint64_t> number = number_in(field.in(text_), 10))
        for (const uint64_t changed :
             {*number + wanted - seen, *number + seen - wanted, *number ^ seen ^ wanted})
          add(field, std::to_string(to_signed(changed & low_mask(width), width)));
  }

  /// A word, or no field at all, is read as 0.
  void replace_zero(uint64_t wanted, unsigned width) {
    const std::string decimal = std::to_string(to_signed(wanted, width));
    fill_gaps(decimal);
    for (const Field field : fields_ | std::views::take(2 * most_places))
      if (number_in(field.in(text_), 10).value_or(0) == 0) add(field, decimal);
  }

  void separate(std::string_view separator, unsigned most_at_once) {
    for (unsigned count = 1; count <= most_at_once; ++count)
      edits.push_back(extended(text_, fields_.back().end(), separator, count));
    for (const Field field : fields_ | std::views::take(std::min(fields_.size() - 1, most_places)))
      edits.push_back(extended(text_, field.end(), separator));
  }

  /// One command often makes another work.
  void move_lines() {
    std::vector<size_t> starts = {0};
    for (const size_t end : places_of("\n")) starts.push_back(end + 1);
    for (size_t line = 0; line + 2 < starts.size(); ++line)
      for (size_t before = line + 2; before < starts.size(); ++before) {
        std::string& moved = edits.emplace_back(text_);
        std::rotate(moved.begin() + starts[line], moved.begin() + starts[line + 1],
                    moved.begin() + starts[before]);
      }
  }

  std::vector<std::string> edits;

private:
  static std::string lengthened(std::string_view spelling, size_t size) {
    std::string made(spelling);
    made.resize(size, '0');
    return made;
  }

  void fill_gaps(std::string_view by) {
    for (const size_t place : gaps_of(text_)) add({place, 0}, by);
  }

  /// In a loop that compares words, one of the two may have ended.
  void match_byte(char seen, char wanted) {
    for (const size_t place : places_of({&seen, 1})) {
      const auto field = std::ranges::upper_bound(fields_, place, {}, &Field::end);
      const bool is_inside = field != fields_.end() && field->start <= place;
      if (wanted == 0 && is_inside) add({place, field->end() - place}, "");
      // A field is kept whole if it can be, so that it is recognised later.
      if (wanted != 0 && (!is_inside || !is_in_field(wanted))) add({place, 0}, {&wanted, 1});
      if (wanted != 0 && (is_inside || !is_in_field(wanted))) add({place, 1}, {&wanted, 1});
    }
    for (const Field field : fields_ | std::views::take(seen == 0 && is_printable(wanted) ? most_places : 0))
      add({field.end(), 0}, {&wanted, 1});
  }

  std::vector<size_t> places_of(std::string_view part) const {
    std::vector<size_t> places;
    for (size_t at = 0;
         !part.empty() && places.size() < most_places && (at = text_.find(part, at)) != text_.npos;)
      places.push_back(at++);
    return places;
  }

  void add(Field field, std::string_view by) { edits.push_back(replaced(text_, field, by)); }

  const std::string& text_;
  std::vector<Field> fields_;
};

} // namespace

std::vector<std::string> pointed_edits(const std::string& text, const Sighting& sighting) {
  Editor editor(text);
  // What the program has compared last is most likely what it has given up on.
  const auto latest_first = sighting.mismatches | std::views::reverse;
  for (const Comparison& comparison : latest_first)
    for (const unsigned side : {0, 1})
      if (editor.edits.size() < most_edits)
        editor.match_text(comparison.texts[side], comparison.texts[1 - side]);
  constexpr unsigned most_new_fields = 6;
  // Libraries split at blanks without being told.
  editor.separate(" ", most_new_fields);
  for (const uint8_t separator : sighting.separators.members())
    editor.separate(std::string(1, static_cast<char>(separator)), most_new_fields);
  editor.move_lines();
  const size_t limit = editor.edits.size() + most_edits;
  for (unsigned last_few = 3; const auto& [numbers, width, texts, is_order] : latest_first) {
    if (width == 0 || editor.edits.size() >= limit) continue;
    for (const unsigned side : {0, 1})
      for (int miss = -is_order; miss <= is_order; ++miss)
        editor.match_number(numbers[side], (numbers[1 - side] + miss) & low_mask(width), width);
    if (last_few == 0 || width < 32) continue;
    --last_few;
    editor.shift_numbers(numbers[0], numbers[1], width);
    if (numbers[0] == 0) editor.replace_zero(numbers[1], width);
  }
  return std::move(editor.edits);
}

void Vocabulary::learn(const std::string& text, const Sighting& sighting) {
  constexpr size_t most_words = 256;
  for (const uint8_t separator : sighting.separators.members())
    if (separators.find(static_cast<char>(separator)) == separators.npos)
      separators += static_cast<char>(separator);
  for (const Comparison& comparison : sighting.mismatches)
    for (const unsigned side : {0, 1})
      if (const std::string& word = comparison.texts[side];
          words.size() < most_words && text.find(word) == text.npos &&
          text.find(comparison.texts[1 - side]) != text.npos && std::ranges::count(words, word) == 0)
        words.push_back(word);
}

std::string random_edit(std::string text, const std::string& other, const Vocabulary& vocabulary,
                        Random& random) {
  const auto any_of = [&](const auto& items) { return items[random.below(items.size())]; };
  const auto any_byte = [&] { return static_cast<char>(' ' + random.below('~' + 1 - ' ')); };
  const auto any_word = [&] {
    return vocabulary.words.empty() ? fresh_field(text) : filled_in(any_of(vocabulary.words), text);
  };
  const std::vector<Field> fields = fields_of(text), others = fields_of(other);
  const Field field = any_of(fields), source = any_of(others);
  const char separator = any_of(vocabulary.separators);
  const std::string other_line = other.substr(0, others.back().end());
  switch (random.below(14)) {
  case 0: return replaced(text, with_separator(text, field), "");
  case 1:
    return extended(text, field.end(), std::string(1, random.one_in(4) ? any_byte() : separator),
                    1 + random.below(2));
  case 2: return replaced(text, field, any_word());
  case 3: return replaced(text, {field.end(), 0}, separator + any_word());
  case 4:
    return replaced(text, field, random.one_in(2) ? fresh_field(text) : std::to_string(random.below(10)));
  case 5: return replaced(text, {field.start + random.below(field.size + 1), 0}, std::string(1, any_byte()));
  case 6:
    return replaced(text, {field.start + random.below(field.size + 1), 1},
                    std::string(random.below(2), any_byte()));
  case 7: return replaced(text, field, source.in(other));
  case 8: return replaced(text, {field.end(), 1}, {&separator, 1});
  case 9: {
    const size_t end = std::min(field.end() + random.below(2), text.size());
    const size_t start = source.start - std::min<size_t>(random.below(2), source.start);
    return text.substr(0, end) + separator + other.substr(start);
  }
  case 11: return replaced(text, {text.rfind('\n', field.start) + 1, 0}, other_line + '\n');
  case 10: return replaced(text, {fields.back().end(), 0}, separator + other_line.substr(source.start));
  default: return replaced(text, {fields.back().end(), 0}, separator + other_line);
  }
}

} // namespace clew::guessing
