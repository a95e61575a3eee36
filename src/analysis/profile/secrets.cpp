#include "analysis/profile/secrets.h"

#include "base/error.h"
#include "base/text.h"
#include "loader/disassembly.h"
#include "os/input/inputs.h"
#include "term/variable_ranges.h"
#include "term/walk.h"

#include <filesystem>
#include <fmt/format.h>

namespace clew::profiling {
namespace {

constexpr uint64_t most_conflicts = 20'000;
constexpr int most_leaks = 32; ///< of each kind
constexpr VariableId first_twin = first_variable(VariableRange::SecretTwin);

std::vector<const Constraint*> constraints_of(const PathCondition& path) {
  std::vector<const Constraint*> all = path.domains();
  std::ranges::copy(path.compounds(), std::back_inserter(all));
  return all;
}

/// Whether the instruction only brings a line into the caches, or takes it out.
bool is_cache_hint(std::string_view text) {
  constexpr std::string_view starts[] = {"pref", "clflush", "clwb", "cldemote", "prf",
                                         "dc c", "dc i",    "pld",  "pli",      "dcbt",
                                         "dcbf", "dcbst",   "icbt", "synci",    "pfd"};
  return std::ranges::any_of(starts, [&](std::string_view start) { return text.starts_with(start); });
}

} // namespace

/// Copies terms, with a second variable for each secret one.
class SecretWatch::Twin {
public:
  Twin(Machine& machine, std::span<const InputId> secrets) : machine_(machine), secrets_(secrets) {
    // A length is a variable, perhaps widened. That of a numeral is computed from its value.
    for (const Value length : input_terms(machine).lengths)
      if (length.is_symbolic() && length.term()->height <= 2) lengths_.insert(length.term()->sole_variable);
  }

  Value of(Value value) {
    if (value.is_concrete()) return value;
    walk(
        value.term(), [&](Term term) { return copies_.contains(term); },
        [&](Term term) { copies_.emplace(term, copy(term)); });
    return copies_.at(value.term());
  }

  /// Each secret variable that has been met, and its twin.
  std::vector<std::pair<VariableId, VariableId>> variables;

private:
  Value copy(Term term) {
    if (term->is_variable()) {
      const std::optional<InputOffset> origin = offset_of(term);
      if (!origin || std::ranges::count(secrets_, origin->id) == 0 || lengths_.contains(term)) return term;
      // One id always has the same width.
      const VariableId id = first_twin + (variables.size() << 8 | term->width());
      variables.emplace_back(term->variable, id);
      return machine_.terms().variable(id, term->width());
    }
    std::array<Value, 3> operands;
    bool differs = false;
    for (unsigned i = 0; i < term->arity; ++i)
      differs |= (operands[i] = copies_.at(term->operands[i])) != term->operands[i];
    if (!differs) return term;
    return term->kind == NodeKind::Lookup ? lookup(term->table->entries, term->width(), operands[0])
                                          : apply(term->operation, operands[0], operands[1], operands[2]);
  }

  Machine& machine_;
  std::span<const InputId> secrets_;
  std::set<Term> lengths_;
  std::unordered_map<Term, Value> copies_;
};

SecretWatch::SecretWatch(Rig& rig, const Launch& launch, const std::vector<std::string>& keys)
    : rig_(rig), launch_(launch) {
  std::vector<std::string> known;
  const auto consider = [&](InputId id, const auto& input) {
    if (!input.is_symbolic()) return;
    known.push_back(input_key(launch, id));
    if (!keys.empty() && std::ranges::count(keys, known.back()) == 0) return;
    secrets_.push_back(id);
    keys_.push_back(escaped(known.back()));
  };
  for_each_input(launch, consider);
  for_each_numbers(launch, consider);
  for (const std::string& key : keys)
    if (std::ranges::count(known, key) == 0)
      throw UserError("there is no symbolic input {}; --secret takes {}", escaped(key),
                      escaped(fmt::to_string(fmt::join(known, " or "))));
}

void SecretWatch::on_symbolic(Machine& machine, Leak::Kind kind, Value used) {
  if (kind == Leak::Kind::Address) has_symbolic_address_ = true;
  const std::pair site(machine.pc(), kind);
  {
    const std::lock_guard lock(mutex_);
    const auto is_alike = [&](const auto& known) { return known.first.second == kind; };
    if (leaks_.contains(site) || std::ranges::count_if(leaks_, is_alike) >= most_leaks) return;
  }
  PathCondition& path = machine.state().path;
  Solver& solver = machine.solver();
  if (used = machine.simplify(used); used.is_concrete() || (used.width() == 1 && solver.decide(path, used)))
    return;
  Twin twin(machine, secrets_);
  const Value other = twin.of(used);
  if (other == used) return;

  std::vector<Value> conditions;
  for (const Constraint* constraint : constraints_of(path))
    if (const Value own = constraint->condition(), copy = twin.of(own); copy != own)
      conditions.push_back(copy);
  // With twins that equal the secrets, the model already satisfies their conditions.
  PathCondition both = path;
  for (const auto& [secret, copy] : twin.variables) both.edit_model().set(copy, path.model().get(secret));
  for (const Value condition : conditions) solver.assume(both, condition);
  const Verdict verdict = solver.assume(both, ne(used, other), most_conflicts);
  if (verdict == Verdict::Unsat) return;
  if (verdict == Verdict::Unknown && rig_.engine.stop.raised())
    return machine.report({Caveat::Kind::Gap, "the search was stopped while a secret was checked", ""});

  const Places& places = rig_.engine.places;
  const Location location = rig_.engine.platform->locate(machine.state(), machine.pc());
  const std::lock_guard lock(mutex_);
  if (verdict == Verdict::Unknown)
    return void(undecided_[static_cast<int>(kind)] = places.describe(location));
  Leak leak{kind, machine.arch().code_address(places.shown(location)), places.describe(location),
            places.function_of(location)};
  if (const std::optional<SourceLine> line = places.line_of(location))
    leak.source =
        fmt::format("{}:{}", escaped(std::filesystem::path(line->file).filename().native()), line->line);
  std::swap(path, both);
  leak.inputs[0] = rig_.staging.answer(machine);
  for (const auto& [secret, copy] : twin.variables) path.edit_model().set(secret, path.model().get(copy));
  leak.inputs[1] = rig_.staging.answer(machine);
  std::swap(path, both);
  leaks_.emplace(site, std::move(leak));
}

void SecretWatch::on_new_piece(Machine& machine, const Piece& piece) {
  if (!piece.block) return;
  const std::span code(reinterpret_cast<const uint8_t*>(piece.block->bytes.data()), piece.offsets.back());
  for (const uint16_t offset : std::span(piece.offsets).first(piece.instructions())) {
    const size_t size = *std::ranges::upper_bound(piece.offsets, offset) - offset;
    const std::vector<Disassembled> listing =
        disassemble(machine.arch(), piece.block->address + offset, code.subspan(offset, size));
    // What the disassembler does not know may be one, as is MIPS's `prefx`.
    if (!listing.empty() && !is_cache_hint(listing[0].text)) continue;
    const std::lock_guard lock(mutex_);
    hint_ =
        rig_.engine.places.describe(rig_.engine.platform->locate(machine.state(), piece.address + offset));
  }
}

void SecretWatch::on_end(Machine& machine, Footprint footprint) {
  uint64_t knowledge = 0;
  if (!secret_parts_paths_) {
    Twin twin(machine, secrets_);
    for (const Constraint* constraint : constraints_of(machine.state().path))
      if (const Value said = constraint->condition(); twin.of(said) != said)
        knowledge += mix(said.term()->hash, 0);
  }
  const std::lock_guard lock(mutex_);
  compare_ending(knowledge, footprint);
}

void SecretWatch::compare_ending(uint64_t knowledge, Footprint footprint) {
  if (!knowledge_) knowledge_ = knowledge;
  if (knowledge != *knowledge_) secret_parts_paths_ = true;
  if (!footprint_) footprint_ = footprint;
  differs_[0] |= footprint.branches != footprint_->branches;
  differs_[1] |= footprint.addresses != footprint_->addresses;
}

Secrecy SecretWatch::result() const {
  Secrecy secrecy{.secrets = keys_};
  for (const auto& [site, leak] : leaks_) secrecy.leaks.push_back(leak);
  const auto judge = [&](Leak::Kind kind, std::string_view what) {
    if (std::ranges::count(secrecy.leaks, kind, &Leak::kind) != 0) return Secrecy::Verdict::Dependent;
    if (const std::string& place = undecided_[static_cast<int>(kind)]; !place.empty())
      secrecy.reasons.push_back(fmt::format("the solver gave up on the {} at {}", what, place));
    else if (kind == Leak::Kind::Address && !hint_.empty())
      secrecy.reasons.push_back(
          fmt::format("the instruction at {} may prefetch or flush any address", hint_));
    else if (secrecy.branches == Secrecy::Verdict::Dependent && differs_[static_cast<int>(kind)])
      return Secrecy::Verdict::ViaBranches;
    else if (secret_parts_paths_ &&
             (differs_[static_cast<int>(kind)] || (kind == Leak::Kind::Address && has_symbolic_address_)))
      secrecy.reasons.push_back(fmt::format(
          "a secret has parted paths whose {} may differ; if a caller has looked at it, use --call", what));
    else
      return Secrecy::Verdict::Independent;
    return Secrecy::Verdict::Unknown;
  };
  secrecy.branches = judge(Leak::Kind::Branch, "branches");
  secrecy.addresses = judge(Leak::Kind::Address, "addresses");
  return secrecy;
}

} // namespace clew::profiling
