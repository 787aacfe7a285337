#include "platform-windows/identity.hpp"

#include <fmt/format.h>
#include <sddl.h>

#include <array>

namespace inject::platform {
namespace {

thread_local bool thread_is_impersonating = false;

Handle open_token(HANDLE process, DWORD rights) {
  HANDLE token = nullptr;
  ::OpenProcessToken(process, rights, &token);
  return Handle(token);
}

}  // namespace

std::string sid_text(PSID sid) {
  wchar_t* text = nullptr;
  if (::ConvertSidToStringSidW(sid, &text) == FALSE) return {};
  return narrow(LocalMemory<wchar_t>(text).get());
}

std::string user_sid_of(HANDLE process) {
  const Handle token = open_token(process, TOKEN_QUERY);
  alignas(TOKEN_USER) std::array<char, sizeof(TOKEN_USER) + SECURITY_MAX_SID_SIZE> user{};
  DWORD size = 0;
  if (::GetTokenInformation(token.get(), TokenUser, user.data(), static_cast<DWORD>(user.size()), &size) == FALSE)
    return {};
  return sid_text(reinterpret_cast<TOKEN_USER*>(user.data())->User.Sid);
}

bool is_elevated(HANDLE process) {
  TOKEN_ELEVATION elevation{};
  DWORD size = 0;
  ::GetTokenInformation(open_token(process, TOKEN_QUERY).get(), TokenElevation, &elevation, sizeof elevation, &size);
  return elevation.TokenIsElevated != 0;
}

const std::string& own_user_sid() {
  static const std::string sid = user_sid_of(::GetCurrentProcess());
  return sid;
}

std::string account_name(const std::string& sid) {
  PSID parsed = nullptr;
  if (::ConvertStringSidToSidW(widen(sid).c_str(), &parsed) == FALSE) return sid;
  const LocalMemory<void> owned(parsed);
  constexpr DWORD kLongestName = 257;
  std::array<wchar_t, kLongestName> name{};
  std::array<wchar_t, kLongestName> domain{};
  DWORD name_size = kLongestName;
  DWORD domain_size = kLongestName;
  SID_NAME_USE use{};
  return ::LookupAccountSidW(nullptr, parsed, name.data(), &name_size, domain.data(), &domain_size, &use) != FALSE
             ? narrow(name.data())
             : sid;
}

bool enable_debug_privilege() {
  static const bool enabled = [] {
    const Handle token = open_token(::GetCurrentProcess(), TOKEN_ADJUST_PRIVILEGES);
    TOKEN_PRIVILEGES wanted{1, {{{}, SE_PRIVILEGE_ENABLED}}};
    // AdjustTokenPrivileges succeeds even for a privilege that the token lacks, and says so only in the last error.
    return ::LookupPrivilegeValueW(nullptr, L"SeDebugPrivilege", &wanted.Privileges[0].Luid) != FALSE &&
           ::AdjustTokenPrivileges(token.get(), FALSE, &wanted, 0, nullptr, nullptr) != FALSE &&
           ::GetLastError() == ERROR_SUCCESS;
  }();
  return enabled;
}

PrivateAccess::PrivateAccess(Object object, const std::string& other_sid) {
  // "P" keeps inherited entries out. A directory belongs to the other user, and hands its entries down ("OICI").
  const std::string rules = object == Object::pipe
                                ? fmt::format("D:P(A;;GA;;;{})(A;;GRGW;;;{})", own_user_sid(), other_sid)
                                : fmt::format("O:{1}D:P(A;OICI;FA;;;{0})(A;OICI;FA;;;{1})", own_user_sid(), other_sid);
  PSECURITY_DESCRIPTOR descriptor = nullptr;
  if (::ConvertStringSecurityDescriptorToSecurityDescriptorW(widen(rules).c_str(), SDDL_REVISION_1, &descriptor,
                                                             nullptr) == FALSE) {
    throw system_failure("cannot make access rules for user " + other_sid);
  }
  descriptor_.reset(descriptor);
  attributes_ = {sizeof attributes_, descriptor, FALSE};
}

Impersonating::Impersonating(const Handle& token) {
  if (!token || thread_is_impersonating) return;
  if (::ImpersonateLoggedOnUser(token.get()) == FALSE) throw system_failure("cannot act as the JVM's user");
  thread_is_impersonating = changed_ = true;
}

Impersonating::~Impersonating() {
  if (!changed_) return;
  const DWORD error = ::GetLastError();
  ::RevertToSelf();
  thread_is_impersonating = false;
  ::SetLastError(error);
}

}  // namespace inject::platform
