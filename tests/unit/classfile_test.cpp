#include <gmock/gmock.h>

#include <random>

#include "agent/embedded.hpp"
#include "classes/jar.hpp"
#include "classfile/declarations.hpp"
#include "classfile/differences.hpp"
#include "classfile/java_types.hpp"
#include "classfile/swap_rules.hpp"
#include "classfile/variables.hpp"
#include "support/written_method.hpp"

namespace inject::classfile {
namespace {

using namespace std::string_literals;

const std::string kShopJar(tool::embedded_sample_application().bytes);

std::string shop_class(const std::string& name) {
  return tool::Jar(kShopJar).read("com/shop/" + name + ".class").value();
}

ClassFile with_code(const std::string& bytecode, int filler_constants) {
  ClassFile file = ClassFile::empty("A");
  for (int filler = 0; filler < filler_constants; ++filler) file.pool.add_utf8(std::to_string(filler));
  test::add_method(file, bytecode, file.pool.add_class("B"));
  return file;
}

}  // namespace

TEST(ClassFile, TheOldestVersionAndUnknownAttributesPassThrough) {
  ClassFile file = ClassFile::parse(shop_class("Cart"));
  file.major_version = 45;
  file.minor_version = 3;
  file.attributes.push_back({file.pool.add_utf8("Unheard"), "\1\2\3"});
  EXPECT_EQ(ClassFile::parse(file.write()).write(), file.write());
  EXPECT_TRUE(file.write().ends_with("\0\0\0\3\1\2\3"s));
}

TEST(ClassFile, ThePoolOnlyGrows) {
  ClassFile file = ClassFile::parse(shop_class("Cart"));
  EXPECT_EQ(file.pool.add_class("com/shop/Cart"), file.this_class);
  EXPECT_EQ(file.write(), shop_class("Cart"));
  EXPECT_THROW(file.pool.add_utf8(std::string(65536, 'x')), Failure);
}

TEST(ClassFile, EveryTruncationNamesItsOffset) {
  const std::string whole = shop_class("Cart");
  for (std::size_t size = 0; size < whole.size(); ++size) {
    EXPECT_THAT([&] { ClassFile::parse(whole.substr(0, size)); },
                testing::ThrowsMessage<Failure>(testing::HasSubstr("damaged at offset")));
  }
}

TEST(ClassFile, RandomDamageIsReadOrRefused) {
  std::mt19937 random(2027);  // NOLINT(cert-msc32-c,cert-msc51-cpp): repeatable
  const std::string whole = shop_class("Shop");
  const ClassFile original = ClassFile::parse(whole);
  int read = 0;
  constexpr int kRounds = 600;
  for (int round = 0; round < kRounds; ++round) {
    std::string bytes = whole;
    for (int hit = 0; hit < 2; ++hit) bytes[random() % bytes.size()] = static_cast<char>(random());
    try {
      const ClassFile file = ClassFile::parse(bytes);
      EXPECT_EQ(file.write(), bytes);
      differences(original, file);
      swap_refusals(original, file, {});
      class_declaration(file);
      for (const Member& method : file.methods) method_declaration(file, method);
      ++read;
    } catch (const Failure&) {
    }
  }
  EXPECT_THAT(read, testing::AllOf(testing::Gt(0), testing::Lt(kRounds)));
}

TEST(Jar, RandomDamageIsReadOrRefused) {
  std::mt19937 random(2027);  // NOLINT(cert-msc32-c,cert-msc51-cpp): repeatable
  const std::string cart = shop_class("Cart");
  for (int round = 0; round < 2000; ++round) {
    std::string bytes = kShopJar;
    for (int hit = 0; hit < 8; ++hit) bytes[random() % bytes.size()] = static_cast<char>(random());
    try {
      EXPECT_EQ(tool::Jar(bytes).read("com/shop/Cart.class").value_or(cart), cart);
    } catch (const Failure&) {
    }
  }
  EXPECT_EQ(tool::Jar("#!/bin/sh\nexec java -jar $0\n" + kShopJar).read("com/shop/Cart.class"), cart);
}

TEST(Differences, TheWidthOfAnOperandIsNone) {
  // ldc, pop, goto the start; then the same with ldc_w.
  const ClassFile narrow = with_code("\x12%\x57\xA7\xFF\xFD"s, 0);
  EXPECT_TRUE(differences(narrow, with_code("\x13##\x57\xA7\xFF\xFC"s, 300)).none());
  EXPECT_THAT(differences(narrow, with_code("\x12%\x57\xA7\xFF\xFF"s, 0)).changed, testing::ElementsAre("f()"));
  EXPECT_THROW(differences(narrow, with_code("\x12%\x57\xA7\xFF\xFE"s, 0)), Failure);
}

TEST(JavaTypes, ReadAsInSource) {
  EXPECT_EQ(java_type("Ljava/util/Map<Ljava/lang/String;Ljava/util/List<[I>;>;"), "Map<String, List<int[]>>");
  EXPECT_EQ(java_type("[La/Outer<TT;>.Inner<*+TU;-La/B$C;>;"), "Outer<T>.Inner<?, ? extends U, ? super B.C>[]");
  EXPECT_EQ(binary_name("a/B$$Lambda$1/1044036744"), "a.B$$Lambda$1/1044036744");
  EXPECT_EQ(binary_name("a/B$$Lambda.0x01"), "a.B$$Lambda/0x01");
  EXPECT_EQ(java_type("La/B$1;", Names::qualified), "a.B$1");
  EXPECT_EQ(java_method_type("<T:Ljava/lang/Object;U::La/I;:La/J;>(TT;)V^TU;").type_parameters, "<T, U extends I & J>");
  for (const std::string& bad : {""s, "L;"s, "La/B"s, "La<I;"s, "II"s, "X"s, std::string(100'000, '[') + "I"})
    EXPECT_THROW(java_type(bad), Failure);
}

}  // namespace inject::classfile
