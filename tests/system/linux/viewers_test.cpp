// What is meant for other programs, in those programs: a browser, protoc, a terminal and GDB.
#include <fmt/format.h>
#include <unistd.h>

#include <boost/json/parse.hpp>
#include <csignal>

#include "support/linux/processes.hpp"
#include "support/running.hpp"

namespace inject::test {
namespace {

class Terminal {
 public:
  Terminal() { tmux({"new-session", "-d", "-x", "140", "-y", "30", "env PS1='$ ' bash --norc"}); }

  static std::string tmux(const Words& words) {
    return output_of(Words{"tmux", "-u", "-S", "/tmp/tmux", "-f", "/dev/null"} + words);
  }
  static void type(const std::string& keys) { tmux({"send-keys", keys}); }
  static std::string screen() { return tmux({"capture-pane", "-p"}); }

  static void await(std::string_view what, const std::function<bool(const std::string&)>& holds) {
    eventually(what, [&] { return holds(screen()); });
  }
};

}  // namespace

TEST(FlameGraph, ZoomsSearchesAndKeepsNamesAsText) {
  const std::string hostile = "<img src=x onerror=alert(1)><!--<script>";
  Target target(usual_jdk());
  Running profile(target, {"profile", "alloc", "-o", "/tmp/page.html"});
  target.ask("Incidents.allocate 50");
  target.ask(fmt::format("Incidents.allocateAs {:02x}", fmt::join(hostile, "")));
  send_signal(profile.pid(), SIGINT);
  ASSERT_THAT(profile.wait(), Succeeds());
  EXPECT_EQ(std::filesystem::status("/tmp/page.html").permissions(), std::filesystem::perms(0600));

  const std::string driver = read_file(Path(SOURCE_DIRECTORY) / "tests/system/linux/flame_graph_driver.js");
  write_file("/tmp/driven.html", read_file("/tmp/page.html") + "<script>{" + driver + "}</script>");
  const std::string page =
      output_of(Words{"chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
                      "--disable-background-networking", "--disable-component-update", "--disable-sync",
                      "--user-data-dir=/tmp/browser", "--window-size=1400,900", "--dump-dom"} +
                    (::geteuid() == 0 ? Words{"--no-sandbox"} : Words{}) + Words{"file:///tmp/driven.html"},
                {.environment = {{"HOME", "/tmp"}}});
  const std::string encoded(value_after(page, "<title>SEEN").value());
  const json::object seen =
      json::parse(output_of({"bash", "-c", "base64 -d <<<$0", encoded.substr(0, encoded.find("SEEN</title>"))}))
          .as_object();
  EXPECT_EQ(text_at(seen, "hostile"), hostile + "[]");
  EXPECT_EQ(seen.at("injected"), 0);
  EXPECT_LT(real_at(seen, "before"), 0.9);
  EXPECT_NEAR(real_at(seen, "zoomed"), 1, 0.01);
  EXPECT_EQ(seen.at("others"), "gone");
  EXPECT_EQ(seen.at("reset"), seen.at("before"));
  EXPECT_EQ(seen.at("marked"), json::array{"target.Incidents.allocateLarge"});
  EXPECT_NEAR(real_at(seen, "matched"), real_at(seen, "before"), 0.01);
  EXPECT_THAT(json::serialize(seen.at("underRoot")), HasSubstr("\"byte[]\""));
  EXPECT_EQ(seen.at("themeChanged"), true);
}

TEST(Pprof, DecodesWithItsOwnSchema) {
  Target target(usual_jdk());
  target.ask("Incidents.throwMany 1");
  Running profile(target, {"profile", "exceptions", "-o", "/tmp/out.pb.gz"});
  target.ask("Incidents.throwMany 1234");
  profile.finish();
  const std::string decoded =
      output_of({"bash", "-o", "pipefail", "-c",
                 "zcat /tmp/out.pb.gz | protoc -I /usr/share/gocode/src/github.com/google/pprof/proto "
                 "--decode perftools.profiles.Profile profile.proto"});
  EXPECT_THAT(decoded, AllOf(HasSubstr("  value: 1234\n  value: 1234\n"),
                             HasSubstr("string_table: \"\"\nstring_table: \"events\""),
                             HasSubstr("string_table: \"target.Incidents.refuse\""),
                             HasSubstr("string_table: \"Incidents.java\""), HasSubstr("    line: ")));
  EXPECT_THAT(decoded, Not(testing::ContainsRegex("\n *[0-9]+[: ]"))) << "a field is not in the schema";
}

TEST(OnATerminal, TopSortsFollowsResizesAndRestores) {
  Target target(usual_jdk());
  target.ask("Scenes.parkThreads 50");
  target.ask("Incidents.startBusy");
  const Terminal terminal;
  const auto is_first = [](const char* name) {
    return [name](const std::string& screen) {
      return contains(screen, "THREAD") &&
             contains(first_line(screen.substr(screen.find('\n', screen.find("THREAD")) + 1)), name);
    };
  };
  int round = 0;
  for (const char* way_out : {"q", "C-c", ""}) {
    const std::string done = fmt::format("done {}", ++round);
    Terminal::type(
        fmt::format("clear; before=$(stty -g); {} {} top -i 200ms; [ $(stty -g) = $before ] && echo done {}\n",
                    tool_path(), target.id(), "$((" + std::to_string(round) + "))"));
    Terminal::await("the spinner is first", is_first("spinner"));
    if (round == 1) {
      Terminal::type("a");
      Terminal::await("the allocator is first", is_first("allocator"));
      Terminal::tmux({"resize-window", "-y", "50"});
      Terminal::await("more rows are shown", [](const std::string& screen) {
        return occurrences(screen, "parked-") > 30 && screen.starts_with("c: by CPU");
      });
    }
    *way_out != 0 ? Terminal::type(way_out) : target.kill();
    Terminal::await("the terminal is as before",
                    [&](const std::string& screen) { return contains(screen, done) && !contains(screen, "ALLOC/S"); });
  }
  EXPECT_THAT(Terminal::screen(), HasSubstr("exited"));
}

TEST(OnATerminal, TimeIsLive) {
  Target target(usual_jdk());
  target.ask("Calls.callOuter 1");
  const Terminal terminal;
  Terminal::type(fmt::format("{} {} time Calls.outer\n", tool_path(), target.id()));
  for (const std::string calls : {"0       0", "8       2"}) {
    Terminal::await("the table is shown", [&](const std::string& screen) { return contains(screen, calls); });
    if (calls[0] == '0') target.ask("Calls.callOuter 8");
  }
  EXPECT_EQ(occurrences(Terminal::screen(), "FAILED"), 1U);
}

TEST(Gdb, TheDocumentedRecipeStopsInACallback) {
  const std::string page = read_file(Path(SOURCE_DIRECTORY) / "docs/agent.md");
  const std::size_t start = page.find("```gdb\n") + 7;
  write_file("/tmp/agent.gdb", page.substr(start, page.find("```", start) - start));
  const std::string option(trim(tool({"save-agent", "/tmp"}).out));
  Target target(usual_jdk(), {.options = {option},
                              .wrapper = {"gdb", "-batch", "-nx", "-x", "/tmp/agent.gdb", "-ex", "run", "-ex",
                                          "backtrace", "-ex", "delete", "-ex", "continue", "--args"}});
  EXPECT_THAT(tool({jvm_below(target.pid()), "--timeout", "1m", "class", "target.Main"}), Prints("haltInTime"));
  target.close_input();
  EXPECT_THAT(target.wait(), AllOf(Prints("Breakpoint 1, "), Prints("on_class_bytes"), Prints("ClassHook::read"),
                                   Prints("exited normally")));
}

}  // namespace inject::test
