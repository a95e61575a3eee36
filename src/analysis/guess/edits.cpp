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

} // namespace clew::guessing
