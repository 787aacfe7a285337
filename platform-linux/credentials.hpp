#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "platform/files.hpp"

namespace inject::platform {

// Effective ids and capabilities, as our user namespace numbers them.
struct Credentials {
  uid_t user = 0;
  gid_t group = 0;
  std::vector<gid_t> groups;
  std::uint64_t capabilities = 0;
  bool operator==(const Credentials&) const = default;
};

const Credentials& own_credentials();

// Whether ActingAs can give us the user and group of `other`.
bool can_act_as(const Credentials& other);

// While it lives, this thread has the ids of another process and none of the capabilities that it lacks.
// It calls the kernel directly, because libc's wrappers change every thread. The real and saved ids stay ours, so
// that user can neither signal nor trace us meanwhile. Does nothing for null, or inside another ActingAs.
class ActingAs {
 public:
  explicit ActingAs(const Credentials* other);
  ActingAs(const ActingAs&) = delete;
  ActingAs& operator=(const ActingAs&) = delete;
  ~ActingAs() { restore(); }

 private:
  void restore() noexcept;

  bool changed_ = false;
};

// For destructors: if we cannot act as `owner` any more, the file stays.
void remove_file_as(const Credentials* owner, int directory, const std::string& name) noexcept;

// From the passwd file of `view`: a static executable cannot use NSS.
std::optional<std::string> user_name(FileView& view, uid_t user);

// From our own passwd file, or else the number.
std::string own_user_name(uid_t user);

}  // namespace inject::platform
