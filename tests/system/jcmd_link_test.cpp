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
  const Folder folder("ascii-");  // the real jcmd.exe cannot print other paths
  const Start start{.options = {"-Xint", "-XX:+UseSerialGC", "-XX:NativeMemoryTracking=summary"},
                    .setting = {.directory = folder.path()}};
  Target for_ours(jdk(), start);
  Target for_theirs(jdk(), start);
  const std::string link = tool_named("jcmd", folder);
  // The real jcmd is slow to start, so it gets in one file all the commands that will not end its run.
  const std::string divider = "Help unavailable : 'divider' : No such command\n";
  std::string script;
  std::vector<std::pair<std::string, Result>> batched;
  for (const std::string& command : listed_diagnostic_commands(for_ours)) {
    Result ours = run({link, for_ours.id(), command});
    ASSERT_THAT(ours.out, StartsWith(for_ours.id() + ":\n")) << command;
    if (ours.err.empty()) {
      script += command + "\nhelp divider\n";
      batched.emplace_back(command, std::move(ours));
    } else {
      const Result theirs = run(jdk().tool("jcmd") + Words{for_theirs.id(), command});
      EXPECT_EQ(ours.code, theirs.code) << command;
      EXPECT_EQ(trim(ours.err), trim(theirs.err)) << command;
    }
  }
  write_file(to_path(folder / "script"), script);
  std::string rest = unix_lines(output_of(jdk().tool("jcmd") + Words{for_theirs.id(), "-f", "script"}, start.setting));
  for (const auto& [command, ours] : batched) {
    const std::size_t end = rest.find(divider);
    ASSERT_NE(end, std::string::npos) << command;
    const std::string theirs = rest.substr(0, end);
    rest.erase(0, end + divider.size());
    EXPECT_EQ(shape_of(command, ours.out), shape_of(command, theirs)) << command;
    EXPECT_EQ(ours.code, fails_without_arguments(command, theirs) ? 1 : 0) << command << ": " << ours;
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
    expect_same(run(Words{link, target.id()} + words), run(jdk().tool("jcmd") + Words{target.id()} + words));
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
  expect_same(with_file("\xEF\xBB\xBF# first\r\n\r\n  VM.version \rstop\r\nNo.such"), with_file("VM.version\n"));
  EXPECT_THAT(with_file("No.such\nVM.version\n"), AllOf(Fails(1, "Unknown diagnostic command"), Not(Prints("JDK"))));
  EXPECT_THAT(with_file({"\xFF\xFEh\0"
                         "e\0l\0p\0",
                         10}),
              Prints("VM.version"));
  EXPECT_THAT(with_file({"V\0M\0", 4}), Fails(1, "UTF-16"));
  EXPECT_THAT(with_file("\uFEFFVM.uptime\u00A0\n\uFEFFVM.version\nnothing\nVM.flags"),
              Fails(1, "that was for 'nothing'"));
  EXPECT_THAT(with_file(std::string(2 << 20, '#')), Fails(1, "past the limit"));
}

TEST(JcmdLinkFleet, ListsAndSelectsAsJcmdDoes) {
  const Folder folder;
  const std::string link = tool_named("jcmd", folder);
  const Words real = usual_jdk().tool("jcmd");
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
    EXPECT_EQ(lines_of(Words{link} + words), lines_of(real + words)) << join(words, " ");
  }
  EXPECT_THAT(run({link, "MAIN", "VM.version"}),
              Fails(run(real + Words{"MAIN", "VM.version"}).code, "Could not find any processes matching"));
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
