#include "attach/agent_file.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "attach/description.hpp"
#include "attach/launch.hpp"
#include "attach/native_library.hpp"
#include "attach/staging.hpp"
#include "attach/verdict.hpp"
#include "base/text.hpp"

namespace inject::attach {
namespace {

// Otherwise it is a library that can be loaded safely.
bool is_jar(platform::Process& process, const Path& path, std::string_view bytes) {
  if (bytes.starts_with("PK") || lower_case(to_text(path.extension())) == ".jar") return true;
  if (const auto problem = library_problem(bytes, process.c_library()))
    throw Failure(Exit::failed, to_text(path) + " " + *problem);
  return false;
}

// A copy is safer: the JVM would crash once a new build was written over the file, or keep running the old code if
// the file was replaced. But a library that is loaded already must not get a second instance.
bool library_belongs_in_place(platform::Process& process, const Path& path, std::string_view bytes) {
  const auto loaded = std::ranges::find(process.mapped_files(), path, &platform::MappedFile::path);
  if (loaded != process.mapped_files().end()) return !loaded->deleted;
  return needs_its_neighbours(bytes) && process.files().runs_code(path);
}

bool usable_in_place(platform::Process& process, const Path& path, std::string_view bytes, bool jar) {
  platform::FileView& files = process.files();
  if (files.identify(path) != platform::own_files().identify(path) || !files.open(path)) return false;
  try {
    process.spell_path(path);
  } catch (const Failure&) {  // the copy gets a plain name
    return false;
  }
  // The JVM takes a jar's path to end at the first '='.
  return jar ? !contains(to_text(path), "=") : library_belongs_in_place(process, path, bytes);
}

Path stage_copy(platform::Process& process, const Path& path, const std::string& bytes, bool jar,
                const std::optional<Path>& chosen_parent) {
  // The name is kept where it can be, as a manifest's Boot-Class-Path may refer to it.
  std::string name = to_text(path.filename());
  std::ranges::replace_if(
      name, [](char letter) { return letter == '=' || (letter & 0x80) != 0; }, '_');
  const Path directory = private_directory(process, jar ? Use::data : Use::code, bytes.size(), chosen_parent) /
                         fmt::format("{:016x}", std::hash<std::string>{}(bytes));
  process.files().ensure_private_directory(directory);
  stage_file(process, directory / to_path(name), bytes);
  return directory / to_path(name);
}

}  // namespace

Request agent_load_request(Jvm& jvm, const Path& file, const std::string& options,
                           const std::optional<Path>& chosen_parent) {
  require_agents_allowed(jvm);
  platform::Process& process = jvm.process();
  std::error_code unresolved;
  Path path = std::filesystem::weakly_canonical(std::filesystem::absolute(file), unresolved);
  bool jar = false;
  if (const auto ours = platform::own_files().open(path)) {
    const std::string bytes = ours->read_all(kMaxAgentFileBytes);
    jar = is_jar(process, path, bytes);
    if (!usable_in_place(process, path, bytes, jar)) path = stage_copy(process, path, bytes, jar, chosen_parent);
  } else if (const auto theirs = file.is_absolute() ? process.files().open(file) : nullptr) {
    path = file;
    jar = is_jar(process, path, theirs->read_all(kMaxAgentFileBytes));
  } else {
    throw Failure(Exit::failed, fmt::format("{} is not a readable file, here or as the JVM sees it", to_text(file)),
                  "For a library on the JVM's own search path, use: load NAME false");
  }
  const std::string spelled = process.spell_path(path);
  if (jar) return {"load", {"instrument", "false", options.empty() ? spelled : spelled + "=" + options}};
  return {"load", {spelled, "true", options}};
}

std::optional<Failure> judge_agent_load(Jvm& jvm, const Request& request, const Reply& reply) {
  if (reply.status == 0 || !trim(reply.text).empty() || request.arguments.size() < 2 ||
      request.arguments[1] != "true") {
    return judge(request, reply);
  }
  const auto bytes = jvm.process().files().read(to_path(request.arguments[0]), kMaxAgentFileBytes);
  const auto reason = [&] {
    if (!bytes) return "it cannot open that file";
    if (!contains(*bytes, std::string("Agent_OnAttach") + '\0')) return "Agent_OnAttach is not available";
    return "JDK 8 gives no reason; it may need a library or symbol that is missing there, or another architecture";
  };
  return judge(request, {reply.status, reason()});
}

bool warns_of_agents(Jvm& jvm) {
  platform::Process& process = jvm.process();
  return feature_release(java_version(process, usable_counters(process)).value_or("")) >= 21 &&
         !read_launch(process).flag("EnableDynamicAgentLoading");
}

}  // namespace inject::attach
