#include "term/store.h"

#include "base/process_memory.h"
#include "term/evaluation.h"
#include "term/facts.h"
#include "term/rule.h"

#include <cassert>
#include <cstdlib>
#include <unordered_map>

namespace clew {
namespace {

/// Rules build terms, which runs more rules. This many steps bound the time and stack of one request.
constexpr unsigned rewrite_steps = 300;
constexpr size_t nodes_per_chunk = (Node::chunk_size - sizeof(void*)) / sizeof(Node);

struct Chunk {
  TermStore* store;
  Node nodes[nodes_per_chunk];
};

struct FreeChunk {
  void operator()(Chunk* chunk) const { std::free(chunk); }
};

Node leaf(NodeKind kind, uint64_t number, unsigned width) {
  Node node{.kind = kind, .operation = operation(Op{}, width)};
  node.number = number;
  node.hash = mix(static_cast<uint64_t>(kind) << 8 | width, number);
  return node;
}

Node application(Operation operation, Term a, Term b, Term c) {
  Node node{.kind = NodeKind::Apply, .arity = info(operation.op).arity, .operation = operation};
  node.hash = std::bit_cast<uint32_t>(operation);
  const Term operands[] = {a, b, c};
  for (unsigned i = 0; i < node.arity; ++i) {
    node.operands[i] = operands[i];
    node.hash = mix(node.hash, operands[i]->hash);
  }
  return node;
}

Node table_lookup(const Table* table, unsigned width, Term index) {
  Node node{.kind = NodeKind::Lookup, .arity = 1, .operation = operation(Op{}, index->width(), width)};
  node.table = table;
  node.operands[0] = index;
  node.hash = mix(mix(table->hash, width), index->hash);
  return node;
}

bool same_structure(const Node& a, const Node& b) {
  return a.hash == b.hash && a.kind == b.kind && a.operation == b.operation && a.number == b.number &&
         std::equal(a.operands, a.operands + 3, b.operands);
}

Facts facts_of_application(const Node& node) {
  Facts operands[3] = {};
  for (unsigned i = 0; i < node.arity; ++i) operands[i] = node.operands[i]->facts;
  Facts facts = facts_of(node.operation, operands);
  // A square is 0 or 1 modulo 4.
  if (node.is(Op::Mul) && node.operands[0] == node.operands[1])
    facts = intersect(facts, {2, 0, 0, ~uint64_t{0}}, node.width());
  return facts;
}

void summarise_operands(Node& node) {
  bool several = false;
  for (const Term operand : node.children()) {
    node.height = std::max(node.height, operand->height + 1);
    if (operand->variable_bits == 0) continue;
    several |= node.variable_bits != 0 && node.sole_variable != operand->sole_variable;
    node.sole_variable = operand->sole_variable;
    node.variable_bits |= operand->variable_bits;
  }
  if (several) node.sole_variable = nullptr;
}

/// Paths run the same code on the same terms, and a rewrite costs far more than a look at what it gave
/// before.
struct RecentRequest {
  Operation operation;
  uint32_t requests; ///< that it made, which count again so that budgets do not depend on this cache
  Term operands[3];
  Term result;
};

/// Numbers go right. Hashes order the rest, since they are the same in every store.
bool in_order(Term a, Term b) { return b->is_constant() || (!a->is_constant() && a->hash <= b->hash); }

} // namespace

struct TermStore::Parts {
  TermStore& self;
  std::vector<std::unique_ptr<Chunk, FreeChunk>> chunks;
  size_t size = 0;
  uint64_t requests = 0;
  std::vector<Term> slots = std::vector<Term>(256); ///< open addressing
  size_t next_growth = slots.size() / 2;
  std::unordered_multimap<uint64_t, Table> tables;
  unsigned nesting = 0;
  unsigned steps_left = 0;
  Observer observer;
  EvaluationCache evaluation_cache;
  std::array<RecentRequest, 512> recent{};

  Term& slot_for(const Node& node) {
    const size_t mask = slots.size() - 1;
    size_t at = node.hash & mask;
    while (slots[at] && !same_structure(*slots[at], node)) at = (at + 1) & mask;
    return slots[at];
  }

  Node& place(size_t index) { return chunks[index / nodes_per_chunk]->nodes[index % nodes_per_chunk]; }

  void make_room() {
    if (size % nodes_per_chunk == 0) {
      void* memory = std::aligned_alloc(Node::chunk_size, Node::chunk_size);
      if (!memory) throw std::bad_alloc();
      chunks.emplace_back(new (memory) Chunk)->store = &self;
    }
    if (size >= next_growth) grow_slots();
  }

  /// A large table that cannot double within the cap on memory gets fuller instead. The terms that fill it
  /// take more memory than the step would, but slowly enough for the search to be stopped in time.
  void grow_slots() {
    const bool is_large = slots.size() >= size_t{1} << 18;
    const size_t count = slots.size() * (is_large ? 2 : 4), fullest = slots.size() / 8 * 7;
    if (is_large && size < fullest && !has_room_for(count * sizeof(Term))) {
      next_growth += slots.size() / 8;
      return;
    }
    // The old table goes before the new one is touched, but only once there is one.
    std::vector<Term> larger;
    larger.reserve(count);
    slots = std::move(larger);
    slots.resize(count);
    next_growth = count / 2;
    for (size_t index = 0; index < size; ++index) slot_for(place(index)) = &place(index);
  }

  Term intern(const Node& wanted, const Facts& facts) {
    if (const Term known = slot_for(wanted)) return known;
    make_room();
    Node& node = place(size) = wanted;
    node.index = size++;
    node.facts = facts;
    summarise_operands(node);
    if (node.is_variable()) {
      node.sole_variable = &node;
      node.variable_bits = uint64_t{1} << node.hash % 64;
    }
    return slot_for(node) = &node;
  }

  const Table* intern(std::span<const uint64_t> entries) {
    uint64_t hash = entries.size();
    for (const uint64_t entry : entries) hash = std::rotl(hash ^ entry, 23) * 0x9e3779b97f4a7c15;
    for (auto [known, end] = tables.equal_range(hash); known != end; ++known)
      if (std::ranges::equal(known->second.entries, entries)) return &known->second;
    return &tables.emplace(hash, Table{{entries.begin(), entries.end()}, hash})->second;
  }

  Term look_up(const Table* table, unsigned width, Term index) {
    while (index->is(Op::ZeroExtend)) index = index->operands[0];
    const Node node = table_lookup(table, width, index);
    if (const Term known = slot_for(node)) return known;
    const Facts facts = facts_of_lookup(*table, width, index->facts);
    return facts.is_number() ? self.constant(facts.min, width) : intern(node, facts);
  }

  Term rewrite(const Node& node, const Facts& facts) {
    if (nesting == 0) steps_left = rewrite_steps;
    if (steps_left == 0) return nullptr;
    --steps_left;
    const auto part = [&](unsigned i) { return i < node.arity ? Part(node.operands[i]) : Part(); };
    const Application site{node.operation, part(0), part(1), part(2)};
    for (const Rule* rule : rules_for(site.op())) {
      ++nesting;
      const Rewritten result = rule->rewrite(site);
      --nesting;
      if (!result) continue;
      assert(result->width() == node.width());
      const Term after = result->term_in(self);
      if (observer) observer(rule->name, intern(node, facts), after);
      return after;
    }
    return nullptr;
  }

  Term simplified(const Node& node) {
    if (std::ranges::all_of(node.children(), &Node::is_constant)) {
      const auto number = [&](unsigned i) { return i < node.arity ? node.operands[i]->number : 0; };
      return self.constant(evaluate(node.operation, number(0), number(1), number(2)), node.width());
    }
    const Facts facts = facts_of_application(node);
    if (facts.is_number()) return self.constant(facts.min, node.width());
    const Term rewritten = rewrite(node, facts);
    return rewritten ? rewritten : intern(node, facts);
  }
};

TermStore::TermStore() : parts_(new Parts{*this}) {}
TermStore::~TermStore() = default;

Term TermStore::constant(uint64_t number, unsigned width) {
  number &= low_mask(width);
  return parts_->intern(leaf(NodeKind::Constant, number, width), exactly(number, width));
}

Term TermStore::variable(VariableId id, unsigned width) {
  return parts_->intern(leaf(NodeKind::Variable, id, width), any_number(width));
}

Term TermStore::apply(Operation operation, Term a, Term b, Term c) {
  ++parts_->requests;
  if (operation.op == Op::Ite) operation.operand_width = 1;
  if (info(operation.op).commutative && !in_order(a, b)) std::swap(a, b);
  const Node node = application(operation, a, b, c);
  // What a rule asks for depends on the steps that are left.
  if (parts_->nesting != 0 || parts_->observer) return parts_->simplified(node);
  RecentRequest& recent = parts_->recent[node.hash % parts_->recent.size()];
  if (recent.operation == operation && std::ranges::equal(recent.operands, node.operands)) {
    parts_->requests += recent.requests;
    return recent.result;
  }
  const uint64_t before = parts_->requests;
  const Term result = parts_->simplified(node);
  recent = {operation,
            static_cast<uint32_t>(parts_->requests - before),
            {a, node.operands[1], node.operands[2]},
            result};
  return result;
}

Term TermStore::lookup(std::span<const uint64_t> entries, unsigned width, Term index) {
  const uint64_t mask = low_mask(width);
  if (std::ranges::all_of(entries, [&](uint64_t entry) { return entry <= mask; }))
    return parts_->look_up(parts_->intern(entries), width, index);
  std::vector<uint64_t> truncated(entries.begin(), entries.end());
  for (uint64_t& entry : truncated) entry &= mask;
  return parts_->look_up(parts_->intern(truncated), width, index);
}

Term TermStore::rebuild(Term term, const Term* operands) {
  if (term->arity == 0) return term;
  if (term->kind == NodeKind::Lookup) return parts_->look_up(term->table, term->width(), operands[0]);
  return apply(term->operation, operands[0], term->arity > 1 ? operands[1] : nullptr,
               term->arity > 2 ? operands[2] : nullptr);
}

Term TermStore::adopt(Term foreign, const Term* operands) {
  Node node = *foreign;
  std::copy_n(operands, node.arity, node.operands);
  if (node.kind == NodeKind::Lookup) node.table = parts_->intern(foreign->table->entries);
  node.sole_variable = nullptr;
  node.variable_bits = 0;
  return parts_->intern(node, foreign->facts);
}

void TermStore::observe(Observer observer) { parts_->observer = std::move(observer); }
EvaluationCache& TermStore::evaluation_cache() { return parts_->evaluation_cache; }
uint64_t TermStore::requests() const { return parts_->requests; }
size_t TermStore::size() const { return parts_->size; }

} // namespace clew
