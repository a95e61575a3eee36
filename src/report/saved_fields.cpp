#include "report/saved_fields.h"

#include "base/error.h"
#include "base/text.h"

#include <utility>

namespace clew {
namespace {

using Json = nlohmann::ordered_json;

// Each record lists its fields once, for both directions.
void list_fields(auto&& field, NamedInput& named) { field("name", named.name), field("bytes", named.input); }
void list_fields(auto&& field, AddressRange& range) {
  field("start", range.start), field("size", range.size);
}
void list_fields(auto&& field, UserSymbol& symbol) {
  field("name", symbol.name), field("address", symbol.address);
}
void list_fields(auto&& field, SkippedFunction& function) {
  field("place", function.place), field("result", function.result);
}
void list_fields(auto&& field, MemoryInput& region) {
  field("place", region.place), field("address", region.address), field("bytes", region.input);
}
void list_fields(auto&& field, ReturnGoal& goal) {
  field("value", goal.value), field("bits", goal.width), field("differs", goal.differs);
}
void list_fields(auto&& field, ConditionGoal& goal) {
  field("place", goal.place), field("expression", goal.expression);
}
void list_fields(auto&& field, TargetGoal& goal) { field("place", goal.place), field("bytes", goal.bytes); }
void list_fields(auto&& field, NumberInput::Entry& entry) {
  field("value", entry.value), field("bits", entry.width), field("address", entry.address);
}

void list_fields(auto&& field, NumberInput& input) {
  field("kind", input.kind), field("fixed", input.fixed), field("bits", input.width),
      field("signed", input.is_signed);
  field("values", input.values);
}

void list_fields(auto&& field, Claim& claim) {
  field("pc", claim.pc), field("address", claim.address), field("object", claim.object),
      field("on_stack", claim.is_on_stack);
}

void list_fields(auto&& field, SavedBug& bug) {
  field("leaks", bug.checks.leaks), field("uninitialized", bug.checks.uninitialized),
      field("float_division", bug.checks.float_division);
  field("claim", bug.claim);
}

void list_fields(auto&& field, CallContract& contract) {
  field("function", contract.function), field("kind", contract.kind), field("low", contract.low),
      field("high", contract.high);
  field("errno", contract.error), field("argument", contract.argument);
}

void list_fields(auto&& field, Recipe& recipe) {
  field("site", recipe.occasion.site), field("visit", recipe.occasion.visit),
      field("contract", recipe.contract);
  field("number", recipe.number), field("bytes", recipe.bytes);
}

void list_fields(auto&& field, Selection& selection) {
  field("units", selection.units), field("consistency", selection.consistency),
      field("contracts", selection.contracts);
  field("built_in_contracts", selection.has_built_in_contracts),
      field("max_injections", selection.most_injections);
  field("injections", selection.recipes);
}

void list_fields(auto&& field, Parameter& parameter) {
  field("kind", parameter.kind), field("number", parameter.number), field("bytes", parameter.input);
  field("room", parameter.room), field("place", parameter.place);
}

void list_fields(auto&& field, Board& board) {
  field("arch", board.arch), field("base", board.base), field("entry", board.entry), field("ram", board.ram);
  field("devices", board.devices), field("console", board.console), field("reads", board.reads);
}

void list_fields(auto&& field, Guest& guest) {
  field("snapshot", guest.snapshot), field("brings_program", guest.brings_program);
  field("command", guest.command), field("marked", guest.marked);
}

void list_fields(auto&& field, SavedResult& saved) {
  auto& [launch, goals, given, bug] = saved;
  field("program", launch.program), field("name", launch.name), field("seed", launch.seed);
  field("stdin", launch.standard_input), field("args", launch.arguments), field("env", launch.environment),
      field("files", launch.files);
  field("find_output", goals.find_output), field("avoid_output", goals.avoid_output),
      field("find", goals.find_places);
  field("avoid", goals.avoid_places), field("find_exit", goals.find_exit),
      field("find_crash", goals.find_crash);
}

void list_later_fields(auto&& field, SavedResult& saved) {
  auto& [launch, goals, given, bug] = saved;
  field("given", given), field("connection", launch.connection), field("datagrams", launch.datagrams),
      field("no_libs", launch.no_libs);
  field("start", launch.start), field("end", goals.end_places), field("call", launch.call),
      field("params", launch.parameters);
  field("find_return", goals.find_return), field("memory", launch.memory), field("skipped", launch.skipped);
  field("board", launch.board), field("image_base", launch.image_base), field("symbols", launch.symbols);
  field("conditions", goals.conditions), field("target", goals.target), field("bug", bug);
  field("guest", launch.guest);
  field("selection", goals.selection);
}

std::vector<std::string_view> names_of(NumberInput::Kind /*kind*/) { return {"fixed", "", "generated"}; }
std::vector<std::string_view> names_of(CallContract::Kind /*kind*/) { return {"returns", "shortens"}; }
std::vector<std::string_view> names_of(Consistency /*model*/) {
  return {consistency_names.begin(), consistency_names.end()};
}
std::vector<std::string_view> names_of(Parameter::Kind /*kind*/) {
  return {"number", "string", "buffer", "length", "output", "address"};
}

template <class T>
Json written(T& value) {
  if constexpr (std::is_arithmetic_v<T>) {
    return value;
  } else if constexpr (std::is_enum_v<T>) {
    return names_of(value).at(static_cast<size_t>(value));
  } else if constexpr (std::is_same_v<T, std::string>) {
    return to_hex(value);
  } else if constexpr (std::is_same_v<T, Input>) {
    return to_hex(value.bytes);
  } else if constexpr (requires { value.has_value(); }) {
    return value ? written(*value) : Json();
  } else if constexpr (requires { value.begin(); }) {
    Json list = Json::array();
    for (auto& item : value) list.push_back(written(item));
    return list;
  } else {
    Json record = Json::object();
    list_fields([&](const char* key, auto& part) { record[key] = written(part); }, value);
    return record;
  }
}

template <class T>
void read(const Json& json, T& value) {
  if constexpr (std::is_same_v<T, bool>) {
    value = json.get<bool>();
  } else if constexpr (std::is_integral_v<T>) {
    if (!json.is_number_integer() || !(json.is_number_unsigned() ? std::in_range<T>(json.get<uint64_t>())
                                                                 : std::in_range<T>(json.get<int64_t>())))
      throw UserError("the saved result has {} where a whole number from {} to {} belongs",
                      escaped(json.dump().substr(0, 40)), std::numeric_limits<T>::min(),
                      std::numeric_limits<T>::max());
    value = json.get<T>();
  } else if constexpr (std::is_enum_v<T>) {
    const std::vector<std::string_view> names = names_of(value);
    const auto name = std::ranges::find(names, json.get<std::string>());
    if (name == names.end() || name->empty())
      throw UserError("the saved result has an unknown kind, {}", escaped(json.dump()));
    value = static_cast<T>(name - names.begin());
  } else if constexpr (std::is_same_v<T, std::string>) {
    value = from_hex(json.get<std::string>());
  } else if constexpr (std::is_same_v<T, Input>) {
    value = {.bytes = from_hex(json.get<std::string>()), .generated = true};
  } else if constexpr (requires { value.has_value(); }) {
    if (!json.is_null()) read(json, value.emplace());
  } else if constexpr (requires { value.begin(); }) {
    if (!json.is_array()) throw UserError("the saved result has a {} in place of an array", json.type_name());
    for (const Json& item : json) read(item, value.emplace_back());
  } else {
    list_fields([&](const char* key, auto& part) { read(json.at(key), part); }, value);
  }
  if constexpr (requires { value.width; })
    if (std::ranges::count(std::array{0, 8, 16, 32, 64}, value.width) == 0)
      throw UserError("the saved result has a number of {} bits", value.width);
}

} // namespace

void write_fields(Json& json, SavedResult& saved) {
  json.update(written(saved));
  list_later_fields(
      [&](const char* key, auto& part) {
        if (std::remove_reference_t<decltype(part)> unset{}; written(part) != written(unset))
          json[key] = written(part);
      },
      saved);
}

SavedResult read_fields(const Json& json) {
  SavedResult saved;
  read(json, saved);
  list_later_fields(
      [&](const char* key, auto& part) {
        if (json.contains(key)) read(json.at(key), part);
      },
      saved);
  return saved;
}

} // namespace clew
