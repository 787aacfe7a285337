#pragma once

#include "support/target.hpp"

// Real code to test on, from Debian's packages.
namespace inject::test {

inline const std::string kH2 = "/usr/share/java/h2.jar";
inline const std::string kTomcatLibraries = "/usr/share/tomcat10/lib";

// Unpacks H2 and Tomcat into the folder. Debian compiles both for a newer release than the oldest JDKs. Marked as
// older, most classes still link there.
void unpack_libraries(const Jdk& jdk, const Path& folder);

// The option that starts JaCoCo's agent on package fix.
std::string jacoco_option();

}  // namespace inject::test
