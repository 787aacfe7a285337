#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "platform/process.hpp"

// Putting files where the target can open them.
namespace inject::attach {

enum class Use { data, code };

// A directory in the target's view that only its user can enter, made in `chosen_parent` or else in the first of
// its temporary directories that will do. Throws Failure, with each one's reason, if none does.
Path private_directory(platform::Process& process, Use use, std::uint64_t bytes_needed,
                       const std::optional<Path>& chosen_parent);

// Makes sure that `path` holds `bytes`. A file there is never written to, as that crashes a JVM that has it loaded.
void stage_file(platform::Process& process, const Path& path, std::string_view bytes);

}  // namespace inject::attach
