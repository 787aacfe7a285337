// Compiled here because the agent is also built for systems that Debian has no archive for.
#include <boost/json/src.hpp>
