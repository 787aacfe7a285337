#include "debug/call.hpp"

#include "base/text.hpp"
#include "debug/frames.hpp"

namespace inject::debug {

jobject Call::object(char tag, Error otherwise) {
  jobject found = mirrors.object(jni, in.id<ObjectId>());
  require(found != nullptr && (tag == 0 || mirrors.tag_of(jni, found) == tag),
          found == nullptr && tag != 't' ? Error::invalid_object : otherwise);
  return found;
}

MemberId Call::method() {
  type();
  const auto id = in.id<MemberId>();
  static_cast<void>(mirrors.method(id));
  return id;
}

std::shared_ptr<std::vector<Frame>> frames_of(Call& call, const std::shared_ptr<Thread>& thread) {
  require(thread->suspensions > 0, Error::thread_not_suspended);
  if (thread->frames) return thread->frames;
  // One that is spared runs on, so the ids of its frames' methods could go stale.
  const bool stands_still = thread->is_held || thread->is_waiting();
  auto frames = std::make_shared<std::vector<Frame>>(stands_still ? capture_frames(call.debugger, call.jni, *thread)
                                                                  : std::vector<Frame>{});
  locate_frames(call.preparer, *frames);
  return thread->frames = frames;
}

std::string answer(Call& call, std::uint8_t set, std::uint8_t command) {
  const auto refuse = [&](Error error, const std::string& why) {
    if (!why.empty()) call.debugger.note(why);
    return Writer().as_reply(call.packet, static_cast<std::uint16_t>(error));
  };
  try {
    const jvm::LocalFrame frame(call.jni, 256);
    for (const auto& table :
         {event_commands(), thread_commands(), object_commands(), type_commands(), machine_commands()}) {
      for (const CommandEntry& entry : table) {
        if (entry.set != set || entry.command != command) continue;
        entry.answer(call);
        if (call.out.data().size() > wire::jdwp::kMaxPacketBytes)
          throw Refusal(Error::out_of_memory, "an answer to the debugger would be past the limit of 64 MiB");
        return call.then == Call::Then::reply_later ? "" : call.out.as_reply(call.packet);
      }
    }
    return refuse(Error::not_implemented, "");
  } catch (const Refusal& refusal) {
    return refuse(refusal.error, refusal.what());
  } catch (const Malformed&) {
    throw;
  } catch (const jvm::JavaException& thrown) {
    return refuse(contains(thrown.description(), "OutOfMemoryError") ? Error::out_of_memory : Error::internal,
                  thrown.what());
  } catch (const Failure& failure) {
    return refuse(failure.code() == Exit::usage ? Error::illegal_argument : Error::internal, failure.what());
  } catch (const jvm::UnexpectedLayout& surprise) {
    return refuse(Error::internal, surprise.what());
  }
}

}  // namespace inject::debug
