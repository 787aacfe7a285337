#pragma once

#include <span>

#include "debug/preparer.hpp"
#include "debug/values.hpp"

namespace inject::debug {

// What a debugger may ask of the JVM as a whole. It is read beforehand, as a suspended thread may hold the properties.
struct MachineFacts {
  static MachineFacts read(const Jni& jni);

  int release = 0;
  std::string version, name, directory;
  std::vector<std::string> class_path, boot_class_path;
};

// One command of the debugger's, answered under probe_lock(). Its handler throws Refusal for an error.
struct Call {
  // These read an id from the packet. Each is checked for what it must be, so JNI is never given anything else.
  jobject object(char tag = 0, Error otherwise = Error::invalid_object);
  HeldType type() { return mirrors.type(jni, in.id<ObjectId>()); }
  std::shared_ptr<Thread> thread() { return debugger.threads.of(jni, object('t', Error::invalid_thread)); }
  MemberId method();

  void write(const Value& value) { write_value(jni, mirrors, out, value); }
  void write_id(jobject found) { out.id(mirrors.id_of(jni, found)); }

  Debugger& debugger;
  Preparer& preparer;
  const MachineFacts& facts;
  const Jni& jni;
  std::uint32_t packet = 0;
  Reader in;
  const jvm::Jvmti& jvmti = debugger.jvmti;
  Mirrors& mirrors = debugger.mirrors;
  Writer out{};
  enum class Then { reply, reply_later, hold_events, release_events, disconnect } then = Then::reply;
};

// By the numbers of the JDWP specification.
struct CommandEntry {
  std::uint8_t set;
  std::uint8_t command;
  void (*answer)(Call&);
};

// Each is in the file of its name.
std::span<const CommandEntry> machine_commands();
std::span<const CommandEntry> type_commands();
std::span<const CommandEntry> object_commands();
std::span<const CommandEntry> thread_commands();
std::span<const CommandEntry> event_commands();

struct Frame;
// Located, and good until the thread runs. Throws Refusal unless it is suspended.
std::shared_ptr<std::vector<Frame>> frames_of(Call& call, const std::shared_ptr<Thread>& thread);

// Throws Malformed. What it cannot do becomes an error in the reply.
std::string answer(Call& call, std::uint8_t set, std::uint8_t command);

}  // namespace inject::debug
