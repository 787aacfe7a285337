#pragma once

#include <functional>
#include <memory>
#include <span>

#include "classfile/assembler.hpp"
#include "classfile/flow.hpp"
#include "probes/weave/host.hpp"

namespace inject::weave {

using classfile::Instruction;
using classfile::Label;
using classfile::Local;
using classfile::Type;

inline constexpr std::string_view kObject = "Ljava/lang/Object;";

// A value that probe code can load.
struct Named {
  std::string name;
  std::string descriptor;
  Local local;
};

struct Outcome {
  std::optional<Named> result;  // neither for a void method that returns
  std::optional<Named> thrown;
};

// The values that were on the stack. The bytecode may not be verified yet, and so may lack what an instruction needs.
struct SavedStack {
  // Throws Failure if there are not so many.
  [[nodiscard]] const Local& top(std::size_t below = 0) const;

  std::vector<Local> values;  // bottom first
};

class Weaver;

// What one probe adds to one method. It may be woven more than once. To refuse the method, it throws Failure.
class Advice {
 public:
  virtual ~Advice() = default;

  // The place for Weaver::keep, keep_parameters and want_exits.
  virtual void prepare(Weaver& /*weaver*/) {}
  virtual void enter(Weaver& /*weaver*/) {}

  // After every advice's enter, so that they all see what this makes of the call.
  virtual void intervene(Weaver& /*weaver*/) {}

  virtual void before(Weaver& /*weaver*/, const Instruction& /*instruction*/) {}
  virtual void after(Weaver& /*weaver*/, const Instruction& /*instruction*/) {}
  virtual void leave(Weaver& /*weaver*/, const Outcome& /*outcome*/) {}
};

// The method's new Code attribute. Only appends to the pool. Throws Failure if the method cannot take the advice.
classfile::Code weave_method(classfile::ClassFile& file, const classfile::Member& method,
                             std::span<Advice* const> advice);

// One pass over one method, and what advice may ask of it.
class Weaver {
 public:
  Weaver(classfile::ClassFile& woven_file, const classfile::Member& woven_method, const classfile::Flow& original,
         classfile::Jumps jumps);

  classfile::Code weave(std::span<Advice* const> advice);

  // A variable that starts as zero or null, and lasts for the whole call.
  Local keep(const Type& type);

  // Copies of `this` and the parameters, as they were on entry. In a constructor `this` is null until it is built.
  const std::vector<Named>& keep_parameters();
  void want_exits();

  // Runs `body` on an empty stack, so that nothing it throws reaches the application. A jump to `skip` ends it.
  void guarded(const std::function<void(Label skip, const SavedStack& stack)>& body);

  // In `before`: what the coming instruction throws goes there first, ahead of the method's own handlers.
  void catch_next(Label handler) { next_catcher_ = handler; }
  // Returns the value on the stack, if the method has a result, by way of every advice's leave.
  void return_now();

  void push_site(SiteId site);

  // `suffix` picks among the bridge's classes.
  void call_bridge(const Host& host, std::string_view suffix, const char* name, const char* descriptor);

  // Jumps to `skip` unless the site is to capture now.
  void admit(const Host& host, SiteId site, Label skip);

  // Calls InjectAgent.hit, and leaves its answer on the stack.
  void hit(const Host& host, SiteId site, const std::vector<Named>& values);

  // A site in this method.
  [[nodiscard]] SiteShape shape(Role role, const std::vector<Named>& values = {}, int line = 0) const;

  [[nodiscard]] bool is_constructor() const { return file.pool.is(method.name, "<init>"); }

  classfile::ClassFile& file;
  const classfile::Member& method;
  const classfile::Flow& flow;
  classfile::Assembler code;

  // `this` and the parameters, in their own slots, which the method may overwrite. One with no name is argN.
  std::vector<Named> parameters;

 private:
  void copy_instructions(std::span<Advice* const> advice, const std::map<classfile::Pc, Label>& labels);
  void write_exits(std::span<Advice* const> advice);
  void cover(bool covered);
  void relocate_tables(classfile::Code& woven) const;
  [[nodiscard]] classfile::Frame extended(classfile::Frame frame) const;
  [[nodiscard]] classfile::Pc moved(classfile::Pc pc) const { return moved_.lower_bound(pc)->second; }

  std::vector<Type> kept_;  // the slots above the method's own
  std::optional<std::vector<Named>> kept_parameters_;
  bool wants_exits_ = false;
  std::optional<Local> result_;
  Label exit_{};
  std::vector<classfile::Handler> guards_;
  std::optional<Label> next_catcher_;
  std::vector<classfile::Handler> covered_;  // where exceptions are seen on their way out
  bool covering_ = false;
  std::map<classfile::Pc, classfile::Pc> moved_;
};

}  // namespace inject::weave
