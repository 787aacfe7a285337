#include "support/running.hpp"

#include <fmt/format.h>

namespace inject::test {

Running::Running(const Target& target, const Words& arguments)
    : Child(Words{tool_path(), target.id(), "--json"} + arguments),
      target_(target),
      command_line_(join(arguments, " ")) {
  await_line(R"("type":"ready")");
}

Result Running::finish() {
  for (const json::object& command : target_.tool({"status", "--json"}).records("command")) {
    if (text_at(command, "command").ends_with(command_line_)) {
      EXPECT_THAT(target_.tool({"stop", std::to_string(number_at(command, "id"))}), Succeeds());
    }
  }
  Result result = wait();
  EXPECT_THAT(result, Succeeds());
  return result;
}

std::string marked_line(const std::string& name, const std::string& mark) {
  const std::string source = read_file(Path(SOURCE_DIRECTORY) / "tests/targets/app/target" / (name + ".java"));
  const std::size_t at = source.find("// " + mark + "\n");
  if (at == std::string::npos) throw std::runtime_error("no line is marked " + mark);
  return fmt::format("{}.java:{}", name, occurrences(source.substr(0, at), "\n") + 1);
}

std::string column(const std::vector<json::object>& records, std::string_view pointer) {
  json::array values;
  for (const json::value record : records) {  // NOLINT(performance-for-range-copy): only a value takes a pointer
    json::error_code missing;
    const json::value* found = record.find_pointer(pointer, missing);
    values.push_back(found == nullptr ? json::value("-") : *found);
  }
  return json::serialize(values);
}

}  // namespace inject::test
