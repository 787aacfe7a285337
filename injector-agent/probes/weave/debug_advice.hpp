#pragma once

#include "probes/weave/weaver.hpp"

// Prepares a method for the debugger. At each place where a thread may have to stop or to show its variables, the code
// hands them to InjectAgentFrame.java, and takes them back if they were changed.
namespace inject::weave {

// A value in the frame's `objects` or `numbers`.
struct Held {
  std::string descriptor;
  std::size_t index = 0;
  std::size_t slot = 0;
  bool is_settable = false;
};

struct Place {
  enum Kind : unsigned {
    stop = 1,  // for breakpoints and steps
    entry = 2,
    call = 4,
    field = 8,
    exit = 16,
    thrown = 32,  // one serves many instructions, and has the pc as its `value`
  };
  [[nodiscard]] bool is(Kind kind) const { return (kinds & kind) != 0; }

  unsigned kinds = 0;
  classfile::Pc pc = 0;
  std::uint8_t opcode = 0;
  classfile::Reference member{};  // what is called, read or written
  std::vector<Held> variables{};
  std::optional<Held> object{};  // the receiver, the field's holder or the exception
  std::optional<Held> value{};   // the field's new value or the result
  bool is_unbuilt = false;       // before a constructor's super(…)
  bool may_return = false;
  bool catches = false;  // a handler begins here
};

// Code grows with places times variables, so the debugger asks for no more than it needs.
struct Detail {
  bool changes = true;          // variables can be set, and a return forced
  bool changes_objects = true;  // which needs the table of variables to be true to the code
  bool fields_and_exits = false;
  bool only_breakpoints = false;
  // It must differ from the last weaving's. HotSpot gives a running call of an equal version the id of the newest,
  // which later may have other code.
  std::int16_t version = 0;
  std::set<classfile::Pc> breakpoints{};  // those that would not be places otherwise
};

struct Places {
  std::vector<Place> all;
  std::size_t most_values = 1;  // the last is for a forced result
};

// `site` numbers the method. `places` is filled anew each time that the advice is woven, and must outlive it.
std::unique_ptr<Advice> debug_advice(const Host& host, SiteId site, Detail detail, Places& places);

}  // namespace inject::weave
