#include <gmock/gmock.h>

#include "probes/weave/debug_advice.hpp"
#include "probes/weave/place_advice.hpp"
#include "support/offline_host.hpp"
#include "support/written_method.hpp"

namespace inject::weave {
namespace {

using namespace std::string_literals;

// Of `static void f()`, in which ## stands for a field. Empty if it can be woven.
std::string refusal_of(const std::string& bytecode, std::uint16_t max_locals = 0,
                       const OptionalCondition& condition = {}) {
  auto file = classfile::ClassFile::empty("A");
  test::add_method(file, bytecode, file.pool.add_reference(classfile::Tag::field, {"A", "x", "I"}), max_locals);
  test::OfflineHost host;
  Places places;
  const auto on_fields = field_advice(
      host, condition, [](const classfile::Reference&) { return true; }, true);
  const auto for_debugger = debug_advice(host, {}, {.fields_and_exits = true}, places);
  try {
    weave_method(file, file.methods[0], std::array{on_fields.get(), for_debugger.get()});
    return {};
  } catch (const Failure& refusal) {
    return refusal.what();
  }
}

std::string jumps_to_the_next(int count) {
  std::string bytecode;
  for (; count > 0; --count) bytecode += "\xA7\0\3"s;
  return bytecode + "\xB1";
}

}  // namespace

TEST(Weaver, RefusesCodeThatTakesFromAnEmptyStack) {
  EXPECT_EQ(refusal_of("\3\xB3##\xB1"), "");  // iconst_0, putstatic, return
  // putstatic, putfield, putfield with no object, athrow
  for (const char* bytecode : {"\xB3##\xB1", "\xB5##\xB1", "\3\xB5##\xB1", "\xBF"})
    EXPECT_THAT(refusal_of(bytecode), testing::HasSubstr("more from the stack than is there"));
}

TEST(Assembler, RefusesAJumpToAPlaceThatWasNeverWritten) {
  auto file = classfile::ClassFile::empty("A");
  classfile::Assembler code(file, {}, classfile::Jumps::near);
  code.jump(classfile::kGoto, code.label());
  EXPECT_THROW(code.finish(true), Failure);
}

TEST(Weaver, RefusesAnOperatorThatTheToolWouldNeverSend) {
  using Kind = wire::Expression::Kind;
  const auto comparing = [](const std::string& symbol) {
    return wire::Condition{"", {Kind::comparison, symbol, 0, {{Kind::name, "new"}, {Kind::whole, "1"}}}};
  };
  EXPECT_EQ(refusal_of("\3\xB3##\xB1", 0, comparing("<")), "");
  EXPECT_THAT(refusal_of("\3\xB3##\xB1", 0, comparing("<>")), testing::HasSubstr("no such operator"));
}

TEST(Weaver, RefusesAMethodWhoseFramesWouldFillTheMemory) {
  EXPECT_EQ(refusal_of(jumps_to_the_next(100), 100), "");
  EXPECT_THAT(refusal_of(jumps_to_the_next(10'000), 65'000), testing::HasSubstr("variables times its branches"));
}

}  // namespace inject::weave
