// The README's tour and the examples in --help and the docs, on the sample application.
#include <csignal>

#include "cli/command.hpp"
#include "support/linux/processes.hpp"
#include "support/target.hpp"

namespace inject::test {
namespace {

class Shop : public Child {
 public:
  Shop()
      : Child({usual_jdk().program("java"), "-cp", Path(BUILD_DIRECTORY) / "tools/sample-app/shop.jar",
               "com.shop.Shop"}) {
    await_line("open");
    eventually("the shop has served an order", [&] { return contains(tool({id(), "classes", "Taxes"}).out, "Taxes"); });
  }
};

Result in_shell(const std::string& script, const Folder& folder) {
  return run({"bash", "-ec", script}, {folder.path(),
                                       {{"PATH", Path(tool_path()).parent_path().native() + ":/usr/bin:/bin"},
                                        {"JAVA_HOME", usual_jdk().home}}});
}

}  // namespace

TEST(ExamplesFleet, TheReadmesTourFindsWhatItSays) {
  const Shop shop;
  const Folder folder;
  std::filesystem::create_directory_symlink(Path(SOURCE_DIRECTORY) / "tools", folder.path() / "tools");
  const std::string readme = read_file(Path(SOURCE_DIRECTORY) / "README.md");
  const std::size_t tour = readme.find("## A tour");
  std::string script;
  for (const std::string_view line :
       split(std::string_view(readme).substr(tour, readme.find("\n## ", tour) - tour), "\n")) {
    if (line.starts_with("inject-agent ") || line.starts_with("sed ")) script.append(line).append("\n");
  }
  const Result result = in_shell(script, folder);
  EXPECT_THAT(result.out, testing::ContainsRegex("[0-9]  Inventory +com.shop.Inventory.reserve"));
  EXPECT_THAT(result, AllOf(Prints("Taxes.on(long, String)"), Prints("─ Taxes.askTaxService"),
                            Prints("  country = \"BR\"\n  known = null"), Prints("Restored com.shop.Taxes"),

                            Prints("static Sessions.CACHE → ConcurrentHashMap → Sessions$Session.order → Order")));
}

TEST(ExamplesFleet, AllInTheHelpAndTheDocsWork) {
  const Shop shop;
  const Folder folder;
  const Path sample = Path(BUILD_DIRECTORY) / "tools/sample-app";
  write_file(folder / "Taxes.java", read_file(Path(SOURCE_DIRECTORY) / "tools/sample-app/com/shop/Taxes.java"));
  write_file(folder / "shop.jar", read_file(sample / "shop.jar"));
  write_file(folder / "target/classes/Taxes.class", read_file(sample / "shop.jar.classes/com/shop/Taxes.class"));
  write_file(folder / "libprofiler.so", read_file(built_library("native-agent")));
  write_file(folder / "agent.jar", read_file(built("java-agent.jar")));
  Words examples;
  for (const tool::Command& command : tool::all_commands())
    examples.insert(examples.end(), command.examples.begin(), command.examples.end());
  for (const Path& page : entries_of(Path(SOURCE_DIRECTORY) / "docs")) {
    const std::string text = page.extension() == ".md" ? read_file(page) : "";
    for (std::string_view line : split(text, "\n")) {
      if (line.starts_with("sudo ")) line.remove_prefix(5);
      if (line.starts_with("inject-agent 4242 ") || line.starts_with("inject-agent --"))
        examples.emplace_back(line.substr(13));
    }
  }
  ASSERT_GT(examples.size(), 65U);
  for (const std::string& example : examples) {
    // The one needs a command of that id, and the other would leave a second shop; their own tests run them.
    if (example == "4242 stop 3" || example == "demo --keep") continue;
    const std::string words = with_replaced(example, "4242", shop.id());
    if (contains(example, " debug")) {
      Child debug({"bash", "-c", "exec " + tool_path() + " " + words});
      debug.await_line("A debugger can attach");
      send_signal(debug.pid(), SIGINT);
      EXPECT_THAT(debug.wait(), Succeeds()) << example;
    } else {
      EXPECT_THAT(in_shell("inject-agent " + words, folder), Succeeds()) << example;
    }
  }
}

}  // namespace inject::test
