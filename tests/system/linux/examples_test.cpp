// The README's tour and the examples in --help, on the sample application.
#include "cli/command.hpp"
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

TEST(Examples, OfTheAgentsCommandsWork) {
  const Shop shop;
  const Folder folder;
  for (const char* name : {"watch", "snapshot", "time", "trace", "watch-field", "force", "threads", "top", "profile",
                           "instances", "why-alive"}) {
    for (const std::string_view example : tool::find_command(name)->examples)
      EXPECT_THAT(in_shell("inject-agent " + shop.id() + std::string(example.substr(4)), folder),
                  AllOf(Succeeds(), Prints(".")))
          << example;
  }
}

}  // namespace inject::test
