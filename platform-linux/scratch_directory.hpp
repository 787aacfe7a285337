#pragma once

#include <memory>

#include "platform-linux/credentials.hpp"
#include "platform-linux/descriptor.hpp"
#include "platform/files.hpp"

namespace inject::platform {

// `owner` is null for our own directory, and otherwise outlives the result.
std::unique_ptr<Scratch> make_scratch_directory(Descriptor parent, const Path& parent_path, const Credentials* owner);

}  // namespace inject::platform
