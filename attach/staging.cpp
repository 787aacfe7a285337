#include "attach/staging.hpp"

#include <fmt/format.h>

#include <array>

#include "base/log.hpp"
#include "base/text.hpp"

namespace inject::attach {
namespace {

bool holds(platform::File& file, std::string_view bytes) {
  if (file.size() != bytes.size()) return false;
  std::array<char, 65536> buffer;  // NOLINT(cppcoreguidelines-pro-type-member-init): read fills it
  for (std::size_t count = 0; (count = file.read(buffer)) > 0; bytes.remove_prefix(count)) {
    if (!bytes.starts_with({buffer.data(), count})) return false;
  }
  return bytes.empty();
}

}  // namespace

Path private_directory(platform::Process& process, Use use, std::uint64_t bytes_needed,
                       const std::optional<Path>& chosen_parent) {
  std::vector<std::string> reasons;
  for (const Path& parent : chosen_parent ? std::vector{*chosen_parent} : process.temporary_directories()) {
    try {
      if (const std::uint64_t room = process.files().writable_volume(parent).free_bytes; room < bytes_needed) {
        throw Failure(Exit::failed, fmt::format("{} has only {} free", to_text(parent), byte_size(room)));
      }
      process.spell_path(parent);
      if (use == Use::code && !process.files().runs_code(parent)) {
        throw Failure(Exit::denied, to_text(parent) + " is mounted noexec");
      }
      Path directory = parent / process.staging_directory_name();
      process.files().ensure_private_directory(directory);
      return directory;
    } catch (const Failure& reason) {
      reasons.emplace_back(reason.what());
    }
  }
  throw Failure(Exit::denied,
                fmt::format("there is no place for the agent in the file system of JVM {}: {}", number(process.pid()),
                            join(reasons, "; ")),
                "Give --agent-dir a directory, as the JVM sees it, where its user can write and load libraries. "
                "Diagnostic commands, threaddump, dumpheap and stat need none.");
}

void stage_file(platform::Process& process, const Path& path, std::string_view bytes) {
  platform::FileView& files = process.files();
  const auto present = files.open(path);
  if (present && holds(*present, bytes)) return;
  log::step("{}: staging {}", number(process.pid()), to_text(path));
  const auto scratch = files.make_scratch(path.parent_path());
  const Path draft = scratch->path() / "draft";
  {
    const auto file = files.create(draft);
    file->write(bytes);
    file->flush();
  }
  // Of several racing writers the first wins, so that all load one file, and so one instance of the library.
  files.rename(draft, path, present ? platform::Existing::replace : platform::Existing::keep);
}

}  // namespace inject::attach
