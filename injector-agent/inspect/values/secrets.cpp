#include "inspect/values/secrets.hpp"

#include <algorithm>
#include <vector>

#include "base/text.hpp"

namespace inject::agent {
namespace {

using WordList = std::initializer_list<std::string_view>;

bool is_capital(char letter) { return letter >= 'A' && letter <= 'Z'; }
bool is_small(char letter) { return letter >= 'a' && letter <= 'z'; }

// apiKey, API_KEY and api.key all give "api", "key".
std::vector<std::string> words_of(std::string_view name) {
  std::string spaced;
  for (std::size_t at = 0; at < name.size(); ++at) {
    const bool starts_word =
        is_capital(name[at]) && at > 0 && (is_small(name[at - 1]) || (at + 1 < name.size() && is_small(name[at + 1])));
    if (starts_word) spaced += ' ';
    spaced += is_capital(name[at]) || is_small(name[at]) ? name[at] : ' ';
  }
  const std::string lowered = lower_case(spaced);
  const auto words = split(lowered, " ");
  return {words.begin(), words.end()};
}

bool is_one_of(std::string_view word, WordList list) { return std::ranges::find(list, word) != list.end(); }

}  // namespace

bool looks_secret(std::string_view name) {
  const std::vector<std::string> words = words_of(name);
  // A fact about a secret is none: tokenCount, passwordEncoder.
  if (words.empty() ||
      is_one_of(words.back(), {"count", "size", "length", "timeout", "ttl", "enabled", "required", "type", "name",
                               "encoder", "policy", "service", "provider", "manager", "factory"})) {
    return false;
  }
  const std::string joined = join(words, "");
  const WordList anywhere{"password",   "passwd",    "passphrase", "secret",        "credential", "apikey",
                          "privatekey", "accesskey", "signingkey", "encryptionkey", "masterkey",  "licensekey",
                          "sessionkey", "aeskey",    "hmackey",    "keymaterial",   "keybytes",   "authorization"};
  return std::ranges::any_of(anywhere, [&](std::string_view part) { return contains(joined, part); }) ||
         std::ranges::any_of(words, [](const std::string& word) {
           return word.ends_with("token") ||
                  is_one_of(word, {"tokens", "pwd", "pass", "pin", "jwt", "bearer", "cookie", "cookies"});
         });
}

std::string without_embedded_secrets(std::string text) {
  constexpr std::string_view kStars = "***";
  for (std::size_t at = 0; (at = text.find("://", at)) != std::string::npos;) {
    at += 3;
    const std::size_t end = text.find_first_of("@/ ", at);
    if (end == std::string::npos || text[end] != '@') continue;
    if (const std::size_t colon = std::string_view(text).substr(0, end).find(':', at); colon != std::string::npos)
      text.replace(colon + 1, end - colon - 1, kStars);
  }
  for (std::size_t at = 0; (at = text.find('=', at)) != std::string::npos;) {
    const std::size_t start = at == 0 ? 0 : text.find_last_of("?&;,= \n", at - 1) + 1;
    const bool secret = looks_secret(std::string_view(text).substr(start, at - start));
    const std::size_t end = std::min(text.find_first_of("&; \n", ++at), text.size());
    if (secret && end > at) text.replace(at, end - at, kStars);
  }
  return text;
}

}  // namespace inject::agent
