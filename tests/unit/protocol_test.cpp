#include "attach/protocol.hpp"

#include <gmock/gmock.h>

#include "attach/diagnostic.hpp"
#include "attach/verdict.hpp"

namespace inject::attach {

using namespace std::string_literals;

TEST(Protocol, Version1AlwaysHasThreeArguments) {
  EXPECT_EQ(encode({"jcmd", {"VM.version"}}, {}).encoded, "1\0jcmd\0VM.version\0\0\0"s);
  EXPECT_THROW(encode({"load", {"a", "b", "c", "d"}}, {}), Failure);
}

TEST(Protocol, Version2HasASizeAndTurnsStreamingOff) {
  EXPECT_EQ(encode({"threaddump", {"-l"}}, {2, true}).encoded, "2\00026\0threaddump streaming=0\0-l\0"s);
  EXPECT_EQ(encode({"threaddump", {}}, {2, false}).encoded, "2\00011\0threaddump\0"s);
}

TEST(Protocol, LimitsAreExact) {
  EXPECT_NO_THROW(encode({"jcmd", {std::string(1024, 'x')}}, {}));
  EXPECT_THROW(encode({"jcmd", {std::string(1025, 'x')}}, {}), Failure);
  EXPECT_NO_THROW(encode({"jcmd", {std::string(262144 - 6, 'x')}}, {2, false}));
  EXPECT_THROW(encode({"jcmd", {std::string(262144 - 5, 'x')}}, {2, false}), Failure);
  EXPECT_THROW(encode({"jcmd", {"a\0b"s}}, {}), Failure);
}

TEST(Protocol, TheDialectComesFromTheAnswer) {
  EXPECT_EQ(dialect_from({-1, "Operation getversion not recognized!"}).version, 1);
  EXPECT_EQ(dialect_from({0, "1"}).version, 1);
  EXPECT_FALSE(dialect_from({0, "2"}).can_buffer);
  EXPECT_TRUE(dialect_from({0, "2 other,streaming"}).can_buffer);
}

TEST(Protocol, AReplyStartsWithAStatus) {
  EXPECT_EQ(parse_reply("-1\nwhy\n").status, -1);
  EXPECT_EQ(parse_reply("0\ntext\n").text, "text\n");
  for (const char* bad : {"", "0", "ok\n", "99999999999\n"}) EXPECT_THROW(parse_reply(bad), Failure) << bad;
}

TEST(Verdict, OnlyCodeZeroIsALoadedAgent) {
  const Request load{"load", {"/a.so", "true", ""}};
  EXPECT_FALSE(judge(load, {0, "0\n"}));
  EXPECT_FALSE(judge(load, {0, "return code: 0\n"}));
  for (const Reply& reply :
       {Reply{0, ""}, {-1, ""}, {0, "return code: 10\n"}, {0, "/a.so was not loaded.\n"}, {-1, "0\n"}}) {
    EXPECT_TRUE(judge(load, reply)) << reply.text;
  }
}

TEST(Verdict, AnExceptionInProseIsAFailure) {
  EXPECT_FALSE(diagnostic_succeeded("VM.stringtable", "java.lang.IllegalStateException: no\n"));
  EXPECT_TRUE(diagnostic_succeeded("VM.class_hierarchy", "java.lang.Object/null\n|--java.lang.Error/null\n"));
}

TEST(Diagnostic, ArgumentsSplitAsInTheJvm) {
  EXPECT_THAT(diagnostic_arguments("GC.heap_dump  -all \"a b\" k='c d'"), testing::ElementsAre("-all", "a b", "k=c d"));
}

TEST(Diagnostic, OnlyShortReadsSkipTheHandshake) {
  EXPECT_TRUE(diagnostic_request("VM.version").brief);
  for (const char* line : {"VM.flags -all", "Thread.print", "GC.run", "VM.version \nGC.run"})
    EXPECT_FALSE(diagnostic_request(line).brief) << line;
}

}  // namespace inject::attach
