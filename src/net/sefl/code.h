// SEFL's instructions. Code is immutable, and what is shared between ports is also analysed once.
#pragma once

#include "net/sefl/expr.h"

#include <functional>

namespace clew::net {

/// A line of a file that `Network::add_file` numbered. Line 0 is nowhere.
struct Source {
  bool operator==(const Source&) const = default;
  uint32_t file = 0;
  uint32_t line = 0;
};

using PortId = uint32_t;
constexpr PortId no_port = ~PortId{0};

struct Instruction;
/// Null does nothing.
using Code = std::shared_ptr<const Instruction>;

/// How a path ends.
enum class Fate : uint8_t {
  Left,      ///< by a port that is linked to nothing
  Delivered, ///< to the box itself
  Dropped,   ///< on purpose
  Lost,      ///< for want of a route or the like: a black hole
  Fault,     ///< the model broke a rule, such as header memory safety
  Looped,
  Cut ///< by a bound of the engine
};

struct Rule {
  Expr condition;
  Code action;
  Source source;
};

/// A table of any size. Rows that share an action share a path.
struct PrefixTable {
  struct Row {
    Wide prefix; ///< as wide as the key; bits beyond `length` are ignored
    Source source;
    uint32_t action;
    uint8_t length;
  };
  void add(Wide prefix, unsigned length, uint32_t action, Source source = {}) {
    rows.push_back({prefix, source, action, static_cast<uint8_t>(length)});
  }
  Expr key;
  std::vector<Code> actions;
  std::vector<Row> rows;
  bool first_wins = false; ///< rather than the longest; of equal prefixes the first always wins
};

/// Sorts by prefix and then length, and removes the rows that can never win.
void sort_rows(std::vector<PrefixTable::Row>& rows, unsigned width, bool first_wins);
/// Of sorted rows; null if none matches.
const PrefixTable::Row* longest_row(const std::vector<PrefixTable::Row>& rows, unsigned width, Wide key);

struct Instruction {
  enum class Kind : uint8_t {
    Allocate,
    Deallocate,
    Assign,
    CreateTag,
    DestroyTag,
    Constrain,
    Rules,
    Lookup,
    Fork,
    Block,
    For,
    Forward,
    Jump,
    NeverBack,
    End,
    Scope,
    Leave,
    Cite,
    Remember,
    Recall
  };
  Kind kind = Kind::Block;
  Fate fate = Fate::Dropped;
  uint32_t name = 0; ///< of a tag, scope or memory; or a reason or pattern
  PortId port = no_port;
  Source source;
  Address address;
  std::vector<Field> fields;
  std::vector<Expr> keys;
  std::vector<Expr> values;
  std::vector<Code> parts;
  std::vector<Rule> rules;
  std::shared_ptr<const PrefixTable> table; ///< sorted by prefix, then length
  std::function<Code(const Field&)> body;
};

/// Makes the field, or hides its value under a new frame.
Code allocate(const Field& field);
/// Pops a frame, so that the hidden value returns.
Code deallocate(const Field& field);
/// Metadata is allocated if need be; a header field must be there.
Code assign(const Field& field, const Expr& value);
Code create_tag(std::string_view name, Address address);
Code destroy_tag(std::string_view name);
/// Drops the packets for which `condition` is false.
Code constrain(const Expr& condition, std::string_view reason = "a constraint does not hold");
/// Narrows a choice: the other packets do not exist, so they make no failed path.
Code suppose(const Expr& condition);
/// A test that reads absent metadata is false. One that reads an absent header field is a fault.
Code branch(const Expr& condition, Code then, Code otherwise = {});
/// Runs the action of the first rule that matches, as a chain of `branch` would.
Code first_match(std::vector<Rule> rules, Code otherwise = {});
Code lookup(PrefixTable table, Code otherwise = {});
/// Runs each arm on its own copy of the packet.
Code fork(std::vector<Code> arms);
Code block(std::vector<Code> steps);
/// Runs `body` for each key of the metadata that matches a shell pattern on entry.
Code for_each(std::string_view pattern, std::function<Code(const Field&)> body);

/// Chooses the port to leave by. Later instructions still run.
Code forward(PortId port);
/// Leaves by the port at once.
Code send(PortId port);
/// Goes on at once with the input code of a port, crossing no link.
Code jump(PortId port);
/// Wherever the box sends this packet, it does not leave by the port that it came in by.
Code never_back();
Code fail(std::string_view reason);
/// Ends the path in a black hole.
Code lose(std::string_view reason);
/// The box takes the packet for itself.
Code deliver(std::string_view reason = "delivered to the device");

/// Within `body`, `leave(name)` goes on after the innermost scope of that name.
Code scope(std::string_view name, Code body);
Code leave(std::string_view name);
/// Has a trace cite `source` when it comes to `code`.
Code at(Source source, Code code);

/// Writes to a map of the box. It outlives the packet: replies and later packets of a sequence see it.
Code remember(std::string_view memory, std::vector<Expr> keys, std::vector<Expr> values = {});
/// Assigns the values of the newest entry with these keys to `into` and runs `found`, or else runs `missing`.
Code recall(std::string_view memory, std::vector<Expr> keys, std::vector<Field> into, Code found,
            Code missing = {});

} // namespace clew::net
