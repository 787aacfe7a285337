#pragma once

#include <string>
#include <string_view>

namespace inject::agent {

// Whether a field, variable or key by that name is likely to hold a password, a token or key material.
bool looks_secret(std::string_view name);

// As --password is, so that the next word of a command line is a secret.
bool is_secret_option(std::string_view word);

// The text with stars for the credentials in it, as in scheme://user:password@host and ?password=….
std::string without_embedded_secrets(std::string text);

}  // namespace inject::agent
