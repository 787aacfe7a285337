#include "session/roster.hpp"

#include <fmt/format.h>

#include <map>
#include <mutex>

namespace inject::agent {
namespace {

struct Roster {
  std::mutex lock;
  std::map<std::int64_t, std::shared_ptr<RunningCommand>> commands;
  std::int64_t last_id = 0;
};

// Never destroyed: the agent's threads may still run while the process exits.
Roster& roster() {
  static auto* const instance = new Roster;
  return *instance;
}

auto running_commands() {
  const std::scoped_lock held(roster().lock);
  return roster().commands;
}

}  // namespace

Enrolment::Enrolment(std::string user, std::string command_line) : command_(std::make_shared<RunningCommand>()) {
  command_->user = std::move(user);
  command_->command_line = std::move(command_line);
  const std::scoped_lock held(roster().lock);
  command_->id = ++roster().last_id;
  roster().commands.emplace(command_->id, command_);
}

Enrolment::~Enrolment() {
  const std::scoped_lock held(roster().lock);
  roster().commands.erase(command_->id);
}

std::int64_t command_holding_threads() {
  for (const auto& [id, command] : running_commands()) {
    if (command->holds_threads) return id;
  }
  return 0;
}

void report_status(Session& session) {
  for (const auto& [id, command] : running_commands()) {
    if (id == session.id()) continue;
    session.send({{"type", "command"},
                  {"id", id},
                  {"user", command->user},
                  {"age_seconds", in_seconds(Clock::now() - command->started)},
                  {"command", command->command_line}});
  }
}

void stop_command(Session& session) {
  const std::int64_t id = wire::number_at(session.request(), "id");
  const auto commands = running_commands();
  const auto found = commands.find(id);
  if (found == commands.end() || id == session.id()) {
    throw Failure(Exit::not_found, fmt::format("no running command has the id {}", id),
                  "List them with: inject-agent PID status");
  }
  found->second->stop_requested = true;
  while (running_commands().contains(id)) {
    if (!session.wait(Millis(2))) return;
  }
  session.send(
      {{"type", "stopped"}, {"id", id}, {"user", found->second->user}, {"command", found->second->command_line}});
}

}  // namespace inject::agent
