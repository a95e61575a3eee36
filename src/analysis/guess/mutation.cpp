#include "analysis/guess/mutation.h"

#include "analysis/guess/fields.h"

#include <algorithm>

namespace clew::guessing {
namespace {

enum class Mutation : uint8_t {
  DropField,
  AddFields,
  ReplaceByWord,
  AddWord,
  ReplaceByNumber,
  InsertByte,
  ChangeByte,
  ChangeSeparator,
  // These take from the other text. Whatever is drawn past the last appends all of it.
  BorrowField,
  Cross,
  InsertLines,
  AppendTail,
  Append
};
constexpr unsigned mutation_draws = static_cast<unsigned>(Mutation::Append) + 2;

} // namespace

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

std::string random_edit(const std::string& text, const std::string& other, const Vocabulary& vocabulary,
                        Random& random) {
  const auto any_of = [&](const auto& items) { return items[random.below(items.size())]; };
  const auto any_word = [&] {
    return vocabulary.words.empty() ? fresh_field(text) : filled_in(any_of(vocabulary.words), text);
  };
  const std::vector<Field> fields = fields_of(text), others = fields_of(other);
  const Field field = any_of(fields), source = any_of(others), end{fields.back().end(), 0};
  const size_t place = field.start + random.below(field.size + 1);
  const std::string separator(1, any_of(vocabulary.separators));
  const std::string byte(1, static_cast<char>(' ' + random.below('~' + 1 - ' ')));
  const std::string other_fields = other.substr(0, others.back().end());
  const bool is_heads = random.one_in(2);
  switch (static_cast<Mutation>(random.below(mutation_draws))) {
  case Mutation::DropField: return replaced(text, with_separator(text, field), "");
  case Mutation::AddFields:
    return extended(text, field.end(), random.one_in(4) ? byte : separator, 1 + is_heads);
  case Mutation::ReplaceByWord: return replaced(text, field, any_word());
  case Mutation::AddWord: return replaced(text, {field.end(), 0}, separator + any_word());
  case Mutation::ReplaceByNumber:
    return replaced(text, field, is_heads ? fresh_field(text) : std::to_string(random.below(10)));
  case Mutation::InsertByte: return replaced(text, {place, 0}, byte);
  case Mutation::ChangeByte: return replaced(text, {place, 1}, is_heads ? byte : "");
  case Mutation::ChangeSeparator: return replaced(text, {field.end(), 1}, separator);
  case Mutation::BorrowField: return replaced(text, field, source.in(other));
  // A field may be in quotes.
  case Mutation::Cross:
    return text.substr(0, field.end() + is_heads) + separator +
           other.substr(source.start - std::min<size_t>(random.below(2), source.start));
  case Mutation::InsertLines:
    return replaced(text, {text.rfind('\n', field.start) + 1, 0}, other_fields + '\n');
  case Mutation::AppendTail: return replaced(text, end, separator + other_fields.substr(source.start));
  default: return replaced(text, end, separator + other_fields);
  }
}

} // namespace clew::guessing
