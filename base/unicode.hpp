#pragma once

#include <string>
#include <string_view>

namespace inject {

// Valid UTF-8 from UTF-16. A lone surrogate becomes U+FFFD.
std::string from_utf16(std::u16string_view text);

// Valid UTF-8 from bytes that should be UTF-8 or the JVM's modified form of it. All else becomes U+FFFD.
std::string valid_utf8(std::string_view bytes);

// The text of a file that is in UTF-8, or in UTF-16 with a byte order mark, without that mark. Throws Failure
// otherwise.
std::string text_of_file(std::string bytes, std::string_view name);

// These two take valid UTF-8.
std::u16string to_utf16(std::string_view text);
std::string modified_utf8(std::string_view text);

}  // namespace inject
