// What the importers of text formats share.
#pragma once

#include "net/models/family.h"
#include "net/sefl/network.h"
#include "net/text/capture.h"

#include <set>

namespace clew::net {

/// One section of a file.
struct Text {
  Capture* capture;
  Section* section;
  uint32_t file;

  Source source(const Line& line) const { return {file, line.number}; }
  /// Without the folders.
  std::string_view file_name() const;
};

/// Whether the name ends in `extension`, in either case.
bool has_extension(std::string_view file, std::string_view extension);

struct Statement {
  std::string_view text;
  Source source;
};

/// Thrown while a statement is read. `Import::read` adds the file and the line.
struct NotUnderstood {
  std::string why;
};

[[noreturn]] void refuse(std::string_view why);
/// Says that `word` is not the `wanted` that belongs there.
[[noreturn]] void refuse_word(std::string_view word, std::string_view wanted);

/// Whether `list`, which is words between single spaces, has `word`.
bool is_among(std::string_view word, std::string_view list);
/// The number after `name` in a list such as "ftp=21 ssh=22".
std::optional<unsigned> number_named(std::string_view name, std::string_view list);
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

/// These refuse what is not one.
Wide number_in(std::string_view word, unsigned width);
/// Also as `10.0.0.0/255.0.0.0`.
Prefix prefix_in(std::string_view word);
unsigned length_of_mask(Wide mask);
/// A number, or a name from IANA's lists.
unsigned protocol_in(std::string_view word);
unsigned port_in(std::string_view word);

/// The words of a line. Double quotes hold words together, and are left out.
class Words {
public:
  explicit Words(std::string_view line);

  bool done() const { return at_ == words_.size(); }
  /// Empty beyond the end.
  std::string_view peek(size_t ahead = 0) const {
    return at_ + ahead < words_.size() ? words_[at_ + ahead] : "";
  }
  std::string_view take();
  /// Takes the next word if it is among these.
  bool accept(std::string_view list);
  void expect(std::string_view list);
  Wide number(unsigned width) { return number_in(take(), width); }
  void skip_rest() { at_ = words_.size(); }
  /// Refuses words that are left.
  void finish() const;

private:
  std::vector<std::string_view> words_;
  size_t at_ = 0;
};

/// An interface whose frames travel by another: a VLAN, a bridge, a bond.
struct Carried {
  PortId logical, physical;
  unsigned vlan = 0;
  /// For a bridge: which frames are for the box. The others go to the rest of its members.
  std::optional<Expr> is_for_box;
};

/// A folder on its way to becoming a network.
struct Import {
  /// Runs `read`, and reports what it refuses with the place and the words of `statement`.
  void read(Source source, std::string_view statement, const std::function<void()>& read);
  void read(const Statement& line, const std::function<void(Words&)>& read);

  /// Has verdicts state `assumption`, with the first place that needed it.
  void assume(Source source, std::string_view assumption);
  /// A condition that the files do not decide: each packet takes both outcomes, and verdicts say so.
  Expr unknown(Source source, std::string_view what);

  /// Throws `UserError` if another file made a device of that name.
  BoxId new_box(Source source, std::string_view name, std::string_view kind);

  Network& network;
  std::vector<Carried> carried;
  std::set<std::string, std::less<>> assumed;
  size_t unknowns = 0;
};

} // namespace clew::net
