#pragma once

#include <functional>
#include <string>

#include "agent/agent_command.hpp"
#include "wire/class_query.hpp"
#include "wire/class_table.hpp"

// The classes of the target, from its agent.
namespace inject::tool {

inline constexpr Option kLoader{"loader", 0, "TEXT",
                                "only classes whose loader is app, platform or bootstrap, or has TEXT in its name"};

// A request of that type, with --loader if it was given.
json::object class_request(const Invocation& invocation, std::string_view type);

// The same for what the query selects. With `unique`, a name that fits different classes is refused.
json::object class_request(const Invocation& invocation, std::string_view type, const wire::ClassQuery& query,
                           bool unique);

// Tells the agent whether the JVM verifies classes, which matters when it reads one.
json::object with_verification(Invocation& invocation, json::object request);

wire::ClassTable receive_class_table(AgentCommand& command);

// The target's feature release.
int jvm_release(Invocation& invocation);

enum class BytesFrom { jvm, outline, source };

struct LiveClass {
  const wire::ClassTable& table;
  std::size_t index;
  BytesFrom from;
  std::string bytes;

  [[nodiscard]] const wire::LoadedClass& entry() const { return table.classes[index]; }
};

// The bytes of the classes that a "bytecode" request selects.
class BytecodeReader {
 public:
  BytecodeReader(Invocation& invocation, json::object request);

  [[nodiscard]] const wire::ClassTable& table() const { return table_; }

  // Those that the JVM gives.
  void for_each_live(const std::function<void(LiveClass&&)>& visit);

  // Those, and then the ones that it has not linked, from their source. Notes that, and any that cannot be had.
  // Throws Failure if none can.
  void for_each(const std::function<void(LiveClass&&)>& visit);

 private:
  Invocation& invocation_;
  AgentCommand command_;
  wire::ClassTable table_;
  std::vector<bool> received_;
};

// What every record about a class says of it: "loader", "source", and "module" if it has one.
void describe_origin(json::object& record, const wire::ClassTable& table, const wire::LoadedClass& entry);

}  // namespace inject::tool
