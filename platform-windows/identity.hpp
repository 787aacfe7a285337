#pragma once

#include <string>

#include "platform-windows/handle.hpp"

// Users, by their SIDs in text form.
namespace inject::platform {

// Empty if the process's token is closed to us.
std::string user_sid_of(HANDLE process);
const std::string& own_user_sid();

bool is_elevated(HANDLE process);

std::string sid_text(PSID sid);

// The account's name, or else the SID.
std::string account_name(const std::string& sid);

// Lets an administrator open other users' processes. False if we do not hold the privilege.
bool enable_debug_privilege();

// Security attributes that admit only us and one other user, whose may be our own.
class PrivateAccess {
 public:
  enum class Object { pipe, directory };
  PrivateAccess(Object object, const std::string& other_sid);

  SECURITY_ATTRIBUTES* get() { return &attributes_; }

 private:
  LocalMemory<void> descriptor_;
  SECURITY_ATTRIBUTES attributes_{};
};

// While it lives, this thread has another user's rights. Does nothing for an empty token, or inside another.
class Impersonating {
 public:
  explicit Impersonating(const Handle& token);
  Impersonating(const Impersonating&) = delete;
  Impersonating& operator=(const Impersonating&) = delete;
  ~Impersonating();

 private:
  bool changed_ = false;
};

}  // namespace inject::platform
