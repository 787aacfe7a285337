#pragma once

#include <string>
#include <string_view>

// Text from a target must stay text on a terminal, so control characters are shown as escapes.
namespace inject {

// Quick. If true, the text is ASCII and printable() would return it unchanged.
bool is_plain_text(std::string_view text);

// Keeps line ends and tabs.
std::string printable(std::string_view text);

// Escapes those too: for a name that must not pose as further lines or columns.
std::string printable_line(std::string_view text);

}  // namespace inject
