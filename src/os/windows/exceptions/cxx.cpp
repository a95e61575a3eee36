// C++ exceptions as MSVC throws them. MinGW's runtime needs only those of the system.
#include "os/windows/exceptions/cxx_tables.h"
#include "os/windows/exceptions/dispatch.h"

#include <utility>

namespace clew::windows {
namespace {

constexpr uint64_t first_version = 0x1993'0520;

/// The thread's component: the handlers that are running, the innermost last.
struct Catches {
  struct One {
    uint64_t frame; ///< of the code with the `try`
    int32_t last, last_of_catches, outer;
    uint64_t object, type, base;
    bool operator==(const One&) const = default;
  };
  std::vector<One> list;
  uint32_t unwinding = 0; ///< how many exceptions are running destructors
  auto fields() { return std::tie(list, unwinding); }
};

uint32_t& unwinding(const Call& call) {
  return call.machine.state().thread().components.edit<Catches>().unwinding;
}

std::vector<Catches::One>& catches(const Call& call) {
  return call.machine.state().thread().components.edit<Catches>().list;
}

/// One frame's part in one exception.
class Handling {
public:
  explicit Handling(Call& call)
      : call_(call), exception_{call, call.pointer(0)}, own_(call.pointer(1)), frame_(own_) {
    if (call.word_bits() == 64) {
      read_function();
    } else {
      // The table comes in eax. The link in the chain ends with the state, and ebp points behind it.
      function_ =
          read_cxx_table(call, call.once([&] { return call_result(call.machine, 32); }).number(), 0, 0);
      function_.state = static_cast<int32_t>(call.once([&] { return call.load(own_ + 8, 4); }).number());
      frame_ = own_ + 12;
    }
    if (call.once([&] { return exception_.code(); }).is(Exception::of_cxx))
      object_ = exception_.parameter(1), type_ = exception_.parameter(2),
      base_ = call.word_bits() == 64 ? exception_.parameter(3) : 0;
  }

  Value run() {
    const uint64_t flags = call_.once([&] { return exception_.flags(); }).number();
    if (flags & Exception::is_unwinding) {
      if (!(flags & Exception::is_at_target)) end_catches(nullptr), leave_states(-1);
      return int_of(continue_search);
    }
    for (const CxxFunction::Try& block : function_.tries)
      if (function_.state >= block.first && function_.state <= block.last &&
          (!around_ || around_->has_catch_state(block.first)))
        for (const CxxFunction::Catch& handler : block.catches)
          if (const std::optional<uint64_t> form = matching_form(handler)) enter(block, handler, *form);
    if (function_.is_noexcept && type_ != 0 && frame_ - own_ <= 12) call_export(call_, "terminate", {});
    return int_of(continue_search);
  }

private:
  void read_function() {
    const uint64_t fields = call_.pointer(3), base = call_.load_word(fields + dispatcher::image_base),
                   pc = call_.load_word(fields + dispatcher::pc),
                   table = base + call_.load(call_.load_word(fields + dispatcher::data), 4),
                   start = base + call_.load(call_.load_word(fields + dispatcher::function), 4);
    function_ = call_.name.ends_with('4') ? read_compressed_cxx_table(call_, table, base, start, pc)
                                          : read_cxx_table(call_, table, base, pc);
    for (const CxxFunction::Try& block : function_.tries)
      for (const CxxFunction::Catch& handler : block.catches)
        if (handler.handler == start) around_ = &block, function_.parent = handler.parent;
    if (function_.parent) frame_ = call_.load_word(own_ + *function_.parent);
    // While a handler runs, its function's pc is still in the `try` block.
    function_.state =
        static_cast<int32_t>(call_
                                 .once([&] {
                                   const auto running =
                                       std::ranges::find(catches(call_), own_, &Catches::One::frame);
                                   return running == catches(call_).end() ? function_.state : running->outer;
                                 })
                                 .number());
  }

  uint64_t thrown_address(uint64_t place) const {
    const uint64_t offset = call_.load(place, 4);
    return offset == 0 ? 0 : base_ + offset;
  }

  /// The entry of the type, among those that the object has, as which the handler takes it; 0 for `...`.
  std::optional<uint64_t> matching_form(const CxxFunction::Catch& handler) const {
    constexpr uint32_t qualifiers = 3;
    const uint64_t name = 2 * call_.word_bytes();
    const std::string wanted = handler.type == 0 ? "" : call_.fixed_string(handler.type + name);
    if (wanted.empty())
      return type_ != 0 || !function_.catches_only_cxx ? std::optional<uint64_t>(0) : std::nullopt;
    if (type_ == 0 || (call_.load(type_, 4) & qualifiers & ~handler.adjectives) != 0) return std::nullopt;
    const uint64_t forms = thrown_address(type_ + 12);
    for (uint64_t i = 1; i <= call_.load(forms, 4); ++i)
      if (const uint64_t form = thrown_address(forms + 4 * i);
          call_.fixed_string(thrown_address(form + 4) + name) == wanted)
        return form;
    return std::nullopt;
  }

  /// The part of the object that has that type.
  uint64_t part_of(uint64_t object, uint64_t form) const {
    const int64_t table = to_signed(call_.load(form + 12, 4), 32);
    if (object != 0 && table >= 0)
      object +=
          table + to_signed(call_.load(call_.load_word(object + table) + call_.load(form + 16, 4), 4), 32);
    return object == 0 ? 0 : object + call_.load(form + 8, 4);
  }

  void call_method(uint64_t method, uint64_t object, Call::Words arguments) const {
    if (call_.word_bits() == 64) arguments.insert(arguments.begin(), object);
    call_handler(call_, method, arguments, 0, object);
  }

  void give_object(const CxxFunction::Catch& handler, uint64_t form) const {
    constexpr uint32_t by_reference = 8, is_simple = 1, has_virtual_bases = 4;
    const uint64_t place = frame_ + handler.object, traits = call_.load(form, 4),
                   size = call_.load(form + 20, 4), constructor = thrown_address(form + 24);
    if (constructor != 0 && !(handler.adjectives & by_reference)) {
      const Value part = call_.once([&] { return part_of(object_, form); });
      return traits & has_virtual_bases ? call_method(constructor, place, {part, 1})
                                        : call_method(constructor, place, {part});
    }
    call_.once([&] {
      if (handler.adjectives & by_reference)
        call_.store_word(place, part_of(object_, form));
      else if (traits & is_simple && size == call_.word_bytes() &&
               !(call_.load(form + 8, 4) == 0 && call_.load(form + 12, 4) == UINT32_MAX))
        call_.store_word(place, part_of(call_.load_word(object_), form));
      else
        call_.copy(place, traits & is_simple ? object_ : part_of(object_, form), size);
    });
  }

  /// Runs destructors, until the state is not above `last`. A 64-bit handler leaves those of its function to
  /// that.
  void leave_states(int32_t last) const {
    call_.once([&] { ++unwinding(call_); });
    for (int32_t state = function_.state; state > last && std::cmp_less(state, function_.states.size()) &&
                                          (!around_ || around_->has_catch_state(state));) {
      const CxxFunction::State& entry = function_.states[state];
      state = std::min(entry.outer, state - 1);
      if (call_.word_bits() == 32) call_.once([&] { call_.store_int(own_ + 8, state); });
      if (entry.object)
        call_method(entry.action,
                    call_
                        .once([&] {
                          return entry.is_indirect ? call_.load_word(frame_ + *entry.object)
                                                   : frame_ + *entry.object;
                        })
                        .number(),
                    {});
      else if (entry.action != 0)
        call_handler(call_, entry.action, {0, frame_}, frame_);
    }
    call_.once([&] { --unwinding(call_); });
  }

  /// Ends the innermost handler, and its object unless that lives on. False if it is not this frame's, or
  /// holds `inner`.
  bool end_catch(const CxxFunction::Try* inner, uint64_t in_flight) const {
    uint64_t destructor = 0;
    const Value object = call_.once([&]() -> uint64_t {
      std::vector<Catches::One>& list = catches(call_);
      if (list.empty() || list.back().frame != own_ ||
          (inner && inner->first > list.back().last && inner->first <= list.back().last_of_catches))
        return 0;
      const Catches::One ended = list.back();
      list.pop_back();
      if (ended.type == 0 || ended.object == in_flight ||
          std::ranges::count(list, ended.object, &Catches::One::object) != 0)
        return 1;
      if (const uint64_t offset = call_.load(ended.type + 4, 4)) destructor = ended.base + offset;
      return ended.object;
    });
    if (const uint64_t method = call_.once([&] { return destructor; }).number())
      call_method(method, object.number(), {});
    return !object.is(0);
  }

  void end_catches(const CxxFunction::Try* inner) const {
    call_.once([&] { ++unwinding(call_); });
    for (bool goes_on = true; goes_on;) goes_on = end_catch(inner, object_);
    call_.once([&] { --unwinding(call_); });
  }

  [[noreturn]] void enter(const CxxFunction::Try& block, const CxxFunction::Catch& handler,
                          uint64_t form) const {
    const bool is_long = call_.word_bits() == 64;
    if (form != 0 && handler.object != 0) give_object(handler, form);
    unwind_to(call_, own_, 0, exception_.address, false);
    end_catches(&block), leave_states(block.first);
    const Value top = call_.once([&] {
      const int32_t outer =
          std::cmp_less(block.first, function_.states.size()) ? function_.states[block.first].outer : -1;
      catches(call_).push_back({own_, block.last, block.last_of_catches, outer, object_, type_, base_});
      return is_long ? 0 : (call_.store_int(own_ + 8, block.last + 1), call_.load_word(own_ - 4));
    });
    const uint64_t result = call_.machine.concretize(call_from_target(call_, handler.handler, 0, frame_));
    end_catch(nullptr, 0);
    const Context context(call_, Room(call_).current);
    context.set_pc(result < handler.continuations.size() ? handler.continuations[result] : result);
    if (!is_long)
      call_.store_word(own_ - 4, top), context.set(x86_slot::sp, top), context.set(x86_slot::bp, frame_);
    context.resume();
  }

  Call& call_;
  const Exception exception_;
  const uint64_t own_;
  uint64_t frame_; ///< that holds the variables, which for a 64-bit handler is its function's
  CxxFunction function_;
  const CxxFunction::Try* around_ = nullptr; ///< if the code is such a handler
  uint64_t object_ = 0, type_ = 0, base_ = 0;
};

/// Without a type, it throws again what is being handled.
Value throw_object(Call& call) {
  const bool is_again = call.pointer(1) == 0;
  if (call.once([&] { return is_again && catches(call).empty(); }).is(1))
    return call_export(call, "terminate", {});
  const uint64_t
      object = call.once([&] { return is_again ? catches(call).back().object : call.pointer(0); }).number(),
      type = call.once([&] { return is_again ? catches(call).back().type : call.pointer(1); }).number();
  Call::Words parameters = {first_version, object, type};
  if (call.word_bits() == 64) parameters.emplace_back(call_export(call, "RtlPcToFileHeader", {type, 0}));
  return raise_exception(call, Exception::of_cxx, Exception::cannot_continue, parameters);
}

/// A `std::exception` holds its text, and whether that is its own.
Value copy_message(Call& call) {
  const uint64_t from = call.pointer(0), to = call.pointer(1), word = call.word_bytes(),
                 is_own = call.load(from + word, 1);
  const Value text = call.word(call.load_word(from));
  return call.store_word(to, is_own != 0 ? call_export(call, "strdup", {text}) : text),
         call.store(to + word, Value(is_own, 8)), Value();
}

Value destroy_message(Call& call) {
  const uint64_t message = call.pointer(0);
  if (call.load(message + call.word_bytes(), 1) != 0) call_export(call, "free", {call.load_word(message)});
  return call.fill(message, call.word_bytes() + 1), Value();
}

} // namespace

StandInList cxx_functions() {
  return {{"_CxxThrowException", throw_object},
          {"__CxxFrameHandler __CxxFrameHandler2 __CxxFrameHandler3 __CxxFrameHandler4",
           [](Call& call) { return Handling(call).run(); }},
          {"__uncaught_exception", [](Call& call) { return int_of(unwinding(call) != 0); }},
          {"__uncaught_exceptions", [](Call& call) { return int_of(unwinding(call)); }},
          {"__std_exception_copy", copy_message},
          {"__std_exception_destroy", destroy_message}};
}

} // namespace clew::windows
