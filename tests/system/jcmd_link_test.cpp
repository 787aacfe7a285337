// The executable under the name jcmd, beside each JDK's own.
#include <set>

#include "support/drop_in.hpp"

namespace inject::test {
namespace {

void expect_same(const Result& ours, const Result& theirs) {
  EXPECT_EQ(ours.code, theirs.code);
  EXPECT_EQ(unix_lines(ours.out), unix_lines(theirs.out));
  EXPECT_EQ(trim(ours.err), trim(theirs.err));
}

}  // namespace

SUITE_ON_EACH_JDK(JcmdLink);

// Two JVMs get the same commands in the same order, one from each tool, as many commands change what follows.
TEST_P(JcmdLink, EveryListedCommandMatchesTheRealJcmd) {
  const Folder folder;
  const Start start{.options = {"-Xint", "-XX:+UseSerialGC", "-XX:NativeMemoryTracking=summary"},
                    .setting = {.directory = folder.path()}};
  Target for_ours(jdk(), start);
  Target for_theirs(jdk(), start);
  const std::string link = tool_named("jcmd", folder);
  for (const std::string& command : listed_diagnostic_commands(for_ours)) {
    SCOPED_TRACE(command);
    const Result ours = run({link, for_ours.id(), command});
    const Result theirs = run({jdk().program("jcmd"), for_theirs.id(), command});
    EXPECT_THAT(ours.out, StartsWith(for_ours.id() + ":"));
    EXPECT_EQ(shape_of(command, ours.out), shape_of(command, theirs.out));
    EXPECT_EQ(trim(ours.err), trim(theirs.err));
    EXPECT_EQ(ours.code, fails_without_arguments(command, theirs.out) ? 1 : theirs.code) << ours;
  }
}

TEST_P(JcmdLink, ItsOwnFormsMatchExactly) {
  const Folder folder;
  Target target(jdk());
  const std::string link = tool_named("jcmd", folder);
  const std::string script = to_text(std::filesystem::temp_directory_path() / (target.id() + ".txt"));
  write_file(to_path(script), "VM.version\nVM.command_line\nstop\nGC.run\n");
  // With no command, the jcmd of JDK 8 prints its usage and later ones ask for help.
  for (const Words& words : {Words(jdk().release == 8 ? 1 : 0, "help"),
                             {"help", "GC.run"},
                             {"VM.flags", "-all"},
                             {"GC.run"},
                             {"No.such"},
                             {"VM.version", "extra"},
                             {"-f", script}}) {
    SCOPED_TRACE(join(words, " "));
    expect_same(run(Words{link, target.id()} + words), run(Words{jdk().program("jcmd"), target.id()} + words));
  }
  EXPECT_EQ(shape_of("", run({link, target.id(), "PerfCounter.print"}).out),
            shape_of("", target.jcmd({"PerfCounter.print"})));
  std::filesystem::remove(to_path(script));
  target.expect_unharmed();
}

TEST(JcmdLinkFile, IsReadAsPeopleSaveIt) {
  const Folder folder;
  Target target(usual_jdk());
  const auto with_file = [&, link = tool_named("jcmd", folder)](std::string_view text) {
    write_file(to_path(folder / "commands.txt"), text);
    return run({link, target.id(), "-f", folder / "commands.txt"});
  };
  expect_same(with_file("\xEF\xBB\xBF# first\r\n\r\n  VM.version \r\nstop\r\nNo.such"), with_file("VM.version\n"));
  EXPECT_THAT(with_file("No.such\nVM.version\n"), AllOf(Fails(1, "Unknown diagnostic command"), Not(Prints("JDK"))));
  EXPECT_THAT(with_file({"\xFF\xFEV\0M\0", 6}), Fails(1, "UTF-16"));
  EXPECT_THAT(with_file(std::string(2 << 20, '#')), Fails(1, "past the limit"));
}

TEST(JcmdLinkFleet, ListsAndSelectsAsJcmdDoes) {
  const Folder folder;
  const std::string link = tool_named("jcmd", folder);
  const std::string real = usual_jdk().program("jcmd");
  Target one(usual_jdk(), {.program = {"-cp", built("target.jar"), "target.Main", "an", "argument"}});
  Target two(usual_jdk(), {.program = {"-jar", built("target.jar")}});
  Target closed(usual_jdk(), {.options = {"-XX:+DisableAttachMechanism"}});
  const auto lines_of = [](const Words& command) {
    const std::string out = output_of(command);
    std::multiset<std::string> lines;
    for (const std::string_view line : split(out, "\r\n")) {
      if (!contains(line, "JCmd")) lines.emplace(line);  // the real one is a JVM, and lists itself
    }
    return lines;
  };
  for (const Words& words : {Words{}, {"-l"}, {"0", "VM.version"}, {"Main", "VM.version"}, {"target", "VM.version"}}) {
    EXPECT_EQ(lines_of(Words{link} + words), lines_of(Words{real} + words)) << join(words, " ");
  }
  EXPECT_THAT(run({link, "MAIN", "VM.version"}),
              Fails(run({real, "MAIN", "VM.version"}).code, "Could not find any processes matching"));
  EXPECT_THAT(run({link, "4000000", "PerfCounter.print"}), Fails(1, "no process"));
  EXPECT_THAT(run({link, "-h"}), Prints("Usage: jcmd"));
}

TEST(JattachLink, SpeaksAsJattach) {
  const Folder folder;
  Target target(usual_jdk());
  const std::string link = tool_named("jattach", folder);
  EXPECT_EQ(unix_lines(output_of({link, target.id(), "printflag", "MaxHeapSize"})),
            "Connected to remote JVM\nJVM response code = 0\n-XX:MaxHeapSize=268435456\n\n");
  EXPECT_EQ(run({link, target.id(), "load", built_library("native-agent"), "true", "return=7"}).code, 7);
  EXPECT_EQ(run({link, target.id(), "load", built_library("native-agent"), "true", "return=256"}).code, 1);
  EXPECT_EQ(run({link, target.id(), "dumpheap", "/no/such/directory/file"}).code, 1);
  EXPECT_THAT(run({link, "x", "properties"}), Fails(1, "not a valid process ID"));
  target.expect_unharmed();
}

}  // namespace inject::test
