#include <gmock/gmock.h>

#include "probes/weave/debug_advice.hpp"
#include "probes/weave/place_advice.hpp"
#include "support/offline_host.hpp"

namespace inject::weave {
namespace {

using namespace std::string_literals;

// Of `static void f()`, in which ## stands for a field. Empty if it can be woven.
std::string refusal_of(const std::string& bytecode, std::uint16_t max_locals = 0) {
  auto file = classfile::ClassFile::empty("A");
  classfile::Code code;
  code.bytecode = bytecode;
  const auto field = file.pool.add_reference(classfile::Tag::field, {"A", "x", "I"});
  if (const std::size_t at = bytecode.find("##"); at != std::string::npos)
    code.bytecode.replace(at, 2, ByteWriter().u2(number(field)).finish());
  code.max_locals = max_locals;
  file.methods.push_back({classfile::kStatic,
                          file.pool.add_utf8("f"),
                          file.pool.add_utf8("()V"),
                          {{file.pool.add_utf8("Code"), code.write()}}});
  test::OfflineHost host;
  const OptionalCondition always;
  Places places;
  const auto on_fields = field_advice(
      host, always, [](const classfile::Reference&) { return true; }, true);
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

TEST(Weaver, RefusesAMethodWhoseFramesWouldFillTheMemory) {
  EXPECT_EQ(refusal_of(jumps_to_the_next(100), 100), "");
  EXPECT_THAT(refusal_of(jumps_to_the_next(10'000), 65'000), testing::HasSubstr("variables times its branches"));
}

}  // namespace inject::weave
