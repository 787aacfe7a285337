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

constexpr std::string_view kStars = "***";

// In //user:password@host, or in the same at the start of the text.
void star_user_information(std::string& text) {
  for (std::size_t start = 0; start != std::string::npos;) {
    const std::string_view authority = std::string_view(text).substr(start, text.find_first_of("/ \n", start) - start);
    const std::size_t colon = authority.find(':');
    const std::size_t at = authority.rfind('@');
    if (at != std::string_view::npos && colon < at && !authority.starts_with("mailto:"))
      text.replace(start + colon + 1, at - colon - 1, kStars);
    start = text.find("//", start);
    if (start != std::string::npos) start += 2;
  }
}

// In password=x, "password": "x y" and Authorization: Bearer x.
void star_labelled_values(std::string& text) {
  constexpr std::size_t kLongestLabel = 80;
  for (std::size_t at = 1; (at = text.find_first_of("=:", at)) != std::string::npos; ++at) {
    std::string_view label =
        std::string_view(text).substr(at - std::min(at, kLongestLabel), std::min(at, kLongestLabel));
    label = label.substr(0, label.find_last_not_of(" \"'") + 1);
    label.remove_prefix(label.find_last_of("?&;,=:/{ \"'\n") + 1);
    std::size_t start = text.find_first_not_of(' ', at + 1);
    if (start == std::string::npos || !looks_secret(label)) continue;
    const bool quoted = text[start] == '"' || text[start] == '\'';
    const std::string ends = quoted ? std::string(1, text[start++]) : text[at] == ':' ? "\n" : "&; \n";
    const std::size_t end = std::min(text.find_first_of(ends, start), text.size());
    if (end > start) text.replace(start, end - start, kStars);
  }
}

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
  const WordList anywhere{"password",    "passwd",     "passphrase", "secret",       "credential",
                          "apikey",      "privatekey", "accesskey",  "signingkey",   "encryptionkey",
                          "masterkey",   "licensekey", "sessionkey", "aeskey",       "hmackey",
                          "keymaterial", "keybytes",   "userinfo",   "authorization"};
  return std::ranges::any_of(anywhere, [&](std::string_view part) { return contains(joined, part); }) ||
         std::ranges::any_of(words, [](const std::string& word) {
           return word.ends_with("token") ||
                  is_one_of(word, {"tokens", "pwd", "pass", "pin", "jwt", "bearer", "cookie", "cookies"});
         });
}

bool is_secret_option(std::string_view word) {
  return word.starts_with('-') && !contains(word, "=") && looks_secret(word);
}

std::string without_embedded_secrets(std::string text) {
  star_user_information(text);
  star_labelled_values(text);
  return text;
}

}  // namespace inject::agent
