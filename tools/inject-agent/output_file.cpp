#include "output_file.hpp"

namespace inject::tool {

OutputFile::OutputFile(const Path& path, platform::Existing existing)
    : path_(std::filesystem::absolute(path)), existing_(existing) {
  platform::check_destination(path_, existing_);
}

void OutputFile::write(const std::function<void(platform::File&)>& fill) const {
  const auto scratch = platform::own_files().make_scratch(path_.parent_path());
  const Path draft = scratch->pinned_path() / "draft";
  {
    const auto file = platform::own_files().create(draft);
    fill(*file);
    file->flush();
  }
  if (!platform::own_files().rename(draft, path_, existing_)) throw platform::destination_exists(path_);
}

platform::Existing existing_files(const Arguments& arguments) {
  return arguments.has("force") ? platform::Existing::replace : platform::Existing::keep;
}

Path path_for_one_jvm(const Invocation& invocation, const Path& typed) {
  const std::string pid = std::to_string(number(invocation.jvm().pid()));
  std::string name = to_text(typed.filename());
  if (const std::size_t mark = name.find("%p"); mark != std::string::npos) {
    name.replace(mark, 2, pid);
  } else if (invocation.arguments.has("all")) {
    name.insert(std::min(name.find('.', 1), name.size()), "-" + pid);
  }
  return std::filesystem::absolute(typed.parent_path() / to_path(name));
}

}  // namespace inject::tool
