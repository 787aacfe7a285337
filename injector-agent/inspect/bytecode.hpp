#pragma once

#include "session/session.hpp"

namespace inject::agent {

using BatchReader = std::function<std::vector<std::optional<std::string>>(std::span<const jclass> batch)>;
using BytesTaker = std::function<void(std::size_t index, const std::optional<std::string>& bytes)>;

// Reads those of `types` that `indices` name, a few at a time.
void read_in_batches(Session& session, const std::vector<std::size_t>& indices, const std::vector<jclass>& types,
                     const BatchReader& read, const BytesTaker& take);

// Sends the table of the requested classes, then a "bytecode" message for each that can be read, with its "index"
// there. With "outline", a class whose bytes the JVM withholds is sent as its declarations alone. With "may_link",
// classes that are not linked yet are read too, which can make their loaders load others.
void send_bytecode(Session& session);

}  // namespace inject::agent
