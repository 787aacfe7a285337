#include "classes/compiler.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "base/unicode.hpp"
#include "child_process.hpp"
#include "classes/live_classes.hpp"
#include "platform/console.hpp"

namespace inject::tool {
namespace {

constexpr std::size_t kMaxSourceBytes = std::size_t{16} << 20;
constexpr int kOldestReleaseOfJavac = 8;

std::string read_source(const Path& path) {
  return text_of_file(platform::open_given_file(path)->read_all(kMaxSourceBytes), to_text(path));
}

// A newer release than the old class's would bring nests, and so changes that the JVM refuses.
int release_to_compile_for(Invocation& invocation, const json::array& names) {
  json::object request = class_request(invocation, "bytecode");
  request["names"] = names;
  request["may_link"] = true;
  int release = jvm_release(invocation);
  BytecodeReader(invocation, std::move(request)).for_each_live([&](LiveClass&& live) {
    release = std::min(release, classfile::release_of_version(classfile::ClassFile::parse(live.bytes).major_version));
  });
  return std::max(release, kOldestReleaseOfJavac);
}

std::vector<Path> jvm_class_path(Invocation& invocation, const json::array& names) {
  json::object request = class_request(invocation, "class_path");
  request["names"] = names;
  const json::object answer = AgentCommand(invocation, std::move(request)).records().at(0);
  platform::Process& process = invocation.jvm().process();
  std::vector<Path> entries;
  const auto add = [&](const Path& path) {
    const Path in_jvm = process.working_directory().value_or("/") / path;
    if (!process.files().identify(in_jvm)) return;
    if (Path here = process.files().seen_from_here(in_jvm); std::ranges::find(entries, here) == entries.end())
      entries.push_back(std::move(here));
  };
  for (const json::value& url : answer.at("urls").as_array()) {
    if (const auto place = SourcePlace::of(url.as_string()); place && place->inside.empty()) add(place->file);
  }
  for (const json::value& list : answer.at("paths").as_array()) {
    for (const std::string_view entry : split(list.as_string(), platform::kPathListSeparator)) add(to_path(entry));
  }
  return entries;
}

// One word of javac's argument file. The JVM chose some of these, so none may end the word or the line.
std::string argument_line(std::string_view word) {
  std::string line = "\"";
  for (const char letter : word)
    line += letter == '\\' || letter == '"'    ? std::string{'\\', letter}
            : letter == '\n' || letter == '\r' ? "?"
                                               : std::string{letter};
  return line + "\"\n";
}

// What javac said, if it failed.
std::optional<std::string> run_javac(const Path& javac, const std::vector<std::string>& release_options,
                                     const std::string& argument_file) {
  std::vector<std::string> words{"-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-J-XX:-PrintWarnings",
                                 "-J-Dfile.encoding=UTF-8", "@" + argument_file};
  words.insert(words.end(), release_options.begin(), release_options.end());
  ChildProcess compiler(javac, words);
  std::string said;
  while (const auto line = compiler.read_line()) said += "\n" + *line;
  if (platform::interrupted()) throw Cancelled();
  return compiler.finish() == 0 ? std::nullopt : std::optional(said);
}

}  // namespace

std::string declared_package(std::string_view source) {
  std::string code;
  for (std::size_t at = 0; at < source.size() && !code.ends_with(';') && !code.ends_with('{'); ++at) {
    const std::string_view closing = source.substr(at, 2) == "/*" ? "*/" : source.substr(at, 2) == "//" ? "\n" : "";
    code += closing.empty() ? source[at] : ' ';
    if (!closing.empty()) at = std::min(source.find(closing, at + 2), source.size()) + closing.size() - 1;
  }
  const auto words = split(code, " \t\r\n;");
  const auto keyword = std::ranges::find(words, "package");
  return keyword == words.end() ? "" : fmt::format("{}.", fmt::join(keyword + 1, words.end(), ""));
}

std::vector<FoundClass> compile_for_jvm(Invocation& invocation, const std::vector<Path>& sources,
                                        const std::vector<Path>& also_on_class_path) {
  const auto javac = find_jdk_program("javac");
  if (!javac) {
    throw Failure(Exit::failed, "there is no javac in JAVA_HOME or on the PATH to compile " + to_text(sources.at(0)),
                  "Compile it where there is one, and give the class files.");
  }
  const auto self = platform::open_process(platform::own_pid());
  const auto scratch = platform::own_files().make_scratch(std::filesystem::temp_directory_path());
  const auto spelled = [&](const Path& path) { return self->spell_path(path); };
  const Path classes = scratch->path() / "classes";
  std::filesystem::create_directory(classes);

  // No annotation processor of the application's may run here, and only the named sources are compiled.
  std::string arguments = "-g -nowarn -proc:none -implicit:none -encoding UTF-8\n-d " +
                          argument_line(spelled(classes)) + "-sourcepath " + argument_line(spelled(classes));
  json::array names;
  std::vector<std::string> copies;
  for (const Path& source : sources) {
    const std::string text = read_source(source);
    const Path copy = scratch->path() / std::to_string(copies.size()) / source.stem().concat(".java");
    std::filesystem::create_directory(copy.parent_path());
    platform::own_files().create(copy)->write(text);
    copies.push_back(to_text(to_path(spelled(copy.parent_path())) / copy.filename()));
    arguments += argument_line(copies.back());
    names.emplace_back(valid_utf8(declared_package(text) + to_text(source.stem())));
  }
  std::vector<std::string> class_path;
  for (const auto& entries : {also_on_class_path, jvm_class_path(invocation, names)}) {
    for (const Path& entry : entries) class_path.push_back(to_text(std::filesystem::absolute(entry)));
  }
  class_path.push_back(spelled(classes));  // or an empty one would mean our working directory
  arguments += "-cp " + argument_line(join(class_path, platform::kPathListSeparator));
  const Path argument_file = scratch->path() / "arguments";
  platform::own_files().create(argument_file)->write(arguments);

  const std::string release = std::to_string(release_to_compile_for(invocation, names));
  auto said = run_javac(*javac, {"--release", release}, spelled(argument_file));
  if (said && contains(*said, "invalid flag: --release"))
    said = run_javac(*javac, {"-source", release, "-target", release}, spelled(argument_file));
  if (!said) return read_class_files(classes, 0);
  for (std::size_t index = 0; index < copies.size(); ++index)
    said = with_replaced(*said, copies[index], to_text(sources[index]));
  // The JVM's own javac is the target's file, so only the user may choose to run it.
  if (contains(*said, "not supported") && contains(*said, "release version")) {
    throw Failure(
        Exit::failed,
        fmt::format("{} is too old to compile for Java {}, so nothing was changed", to_text(*javac), release),
        "Set JAVA_HOME to a newer JDK. The JVM's own is shown by: inject-agent PID properties | grep java.home");
  }
  throw Failure(
      Exit::failed, fmt::format("{} could not compile it for Java {}:{}", to_text(*javac), release, *said),
      "Nothing was changed. Add what the class path lacks with --class-path, and choose another javac with JAVA_HOME.");
}

}  // namespace inject::tool
