#include "debug/serve.hpp"

#include "base/unicode.hpp"
#include "classfile/java_types.hpp"
#include "debug/call.hpp"
#include "debug/visit.hpp"
#include "debug/watchman.hpp"
#include "probes/bridge.hpp"
#include "wire/conversation.hpp"

namespace inject::debug {
namespace {

namespace jdwp = wire::jdwp;

class OnlyOne {
 public:
  OnlyOne() {
    if (is_taken().exchange(true))
      throw Failure(Exit::failed, "another debug command is running on this JVM",
                    "See it, and end it, with status and stop.");
  }
  OnlyOne(const OnlyOne&) = delete;
  OnlyOne& operator=(const OnlyOne&) = delete;
  ~OnlyOne() { is_taken() = false; }

 private:
  static std::atomic<bool>& is_taken() {
    static std::atomic<bool> taken;
    return taken;
  }
};

// The agent property by which JDI's ProcessAttach finds the port.
class ListenerAddress {
 public:
  ListenerAddress(const Jni& jni, std::int64_t port) : jni_(jni) {
    const jvm::LocalFrame frame(jni);
    jclass support = jni.find_class(jni.is_at_least(9) ? "jdk/internal/vm/VMSupport" : "sun/misc/VMSupport");
    properties_ = {jni.env(), jni.call_static(support, "getAgentProperties", "()Ljava/util/Properties;")};
    jni.call_virtual(properties_.get(), "java/util/Map", "put",
                     "(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;", jni.new_string(kName),
                     jni.new_string("dt_socket:127.0.0.1:" + std::to_string(port)));
  }
  ListenerAddress(const ListenerAddress&) = delete;
  ListenerAddress& operator=(const ListenerAddress&) = delete;
  ~ListenerAddress() {
    try {
      const jvm::LocalFrame frame(jni_);
      jni_.call_virtual(properties_.get(), "java/util/Map", "remove", "(Ljava/lang/Object;)Ljava/lang/Object;",
                        jni_.new_string(kName));
    } catch (const std::exception&) {  // the JVM is out of memory
    }
  }

 private:
  static constexpr const char* kName = "sun.jdwp.listenerAddress";

  const Jni& jni_;
  jvm::KeptRef properties_;
};

// All that is set up for one debugger. Destroying it, with no lock, undoes that.
class Attachment {
 public:
  Attachment(agent::Session& session, std::shared_ptr<Debugger> begun)
      : debugger(std::move(begun)), jni_(session.jni()) {}
  Attachment(const Attachment&) = delete;
  Attachment& operator=(const Attachment&) = delete;
  ~Attachment() {
    debugger->let_go(jni_);
    preparer.reset();
    const std::scoped_lock held(agent::probe_lock());
    debugger->mirrors.clear();
    debugger->pending_changes.clear();
    debugger->mailbox->discard_packets();
  }

  std::shared_ptr<Debugger> debugger;
  std::optional<Preparer> preparer;
  bool holds_events = false;
  Clock::time_point kept_up = Clock::now();
  Clock::time_point swept = Clock::now();

 private:
  const Jni& jni_;
};

class Server {
 public:
  explicit Server(agent::Session& session) : session_(session), jni_(session.jni()), facts_(MachineFacts::read(jni_)) {
    const jvm::ClassLock lock([&] { session.check_wanted(); });
    agent::require_bridge(lock, jni_, agent::Installation::hook(lock, jni_).jvmti());
    frame_class_ = agent::require_frame_class(lock, jni_, on_place);
  }

  void run() {
    // Calls that begin from now on are prepared by the time that the first debugger comes.
    const std::size_t prepared = attach();
    std::optional<ListenerAddress> address;
    if (session_.request().contains("port")) address.emplace(jni_, wire::number_at(session_.request(), "port"));
    const Watchman watchman(session_, mailbox_);
    const agent::Session::WhileBlocked meanwhile(session_, [&] {
      if (watchman.is_over()) throw Cancelled();
    });
    session_.send({{"type", "ready"}, {"prepared", prepared}});
    try {
      while (!watchman.is_over()) take_turn(watchman);
    } catch (...) {
      attachment_.reset();
      throw;
    }
    attachment_.reset();
    session_.set_holds_threads(false);
  }

 private:
  std::size_t attach() {
    std::vector<wire::ClassQuery> patterns;
    for (const json::value& each : session_.request().at("classes").as_array())
      patterns.push_back(wire::ClassQuery::decode(each.as_object()));
    const bool has_patterns = !patterns.empty();
    attachment_.emplace(session_, Debugger::begin(jni_, frame_class_, mailbox_, std::move(patterns)));
    attachment_->preparer.emplace(session_, *attachment_->debugger);
    const std::scoped_lock held(agent::probe_lock());
    return has_patterns ? attachment_->preparer->prepare_patterns() : 0;
  }

  void release(const std::string& why) {
    attachment_.reset();
    session_.set_holds_threads(false);
    send_packets(std::exchange(farewell_, {}));
    if (std::exchange(is_connected_, false)) session_.send({{"type", jdwp::kReleased}, {"why", valid_utf8(why)}});
  }

  void send_packets(const std::string& packets) {
    if (!packets.empty() && is_connected_) session_.send({{"type", jdwp::kPackets}}, packets);
  }

  void greet() {
    Debugger& debugger = *attachment_->debugger;
    const std::scoped_lock held(agent::probe_lock());
    const jvm::LocalFrame frame(jni_);
    Report report{Suspend::none, 1, {}};
    report.events.byte(EventKind::vm_start).int32(0).id(debugger.mirrors.id_of(jni_, debugger.threads.all(jni_).at(0)));
    debugger.deliver(jni_, report, nullptr, {});
  }

  void answer_packets(std::string_view bytes) {
    for (; const auto packet = jdwp::Packet::first_in(bytes); bytes.remove_prefix(packet->size)) {
      if (packet->is_reply || !attachment_) continue;
      Call call{*attachment_->debugger, *attachment_->preparer, facts_, jni_, packet->id, Reader(packet->data)};
      std::unique_lock held(agent::probe_lock());
      call.debugger.require_connected();
      std::string reply = answer(call, packet->set, packet->command);
      held.unlock();
      if (call.then == Call::Then::disconnect) {
        farewell_ = std::move(reply);  // which then tells the debugger that all is undone
        return release("");
      }
      if (call.then == Call::Then::hold_events || call.then == Call::Then::release_events)
        attachment_->holds_events = call.then == Call::Then::hold_events;
      send_packets(reply);
    }
  }

  void handle(const wire::Message& message) {
    if (message.type() == jdwp::kDisconnected && is_connected_) release("");
    if (message.type() == jdwp::kPackets && is_connected_) answer_packets(message.payload);
    if (message.type() != jdwp::kConnected) return;
    is_connected_ = true;
    if (!attachment_) attach();
    if (!session_.request().contains("port")) greet();  // a debugger that listens waits for that
  }

  void keep_up() {
    constexpr std::chrono::seconds kBetweenSweeps{2};
    Debugger& debugger = *attachment_->debugger;
    const auto now = Clock::now();
    const std::scoped_lock held(agent::probe_lock());
    debugger.require_connected();
    session_.set_holds_threads(debugger.threads.is_any_suspended());
    if (now - attachment_->kept_up < kWaitSlice) return;
    attachment_->kept_up = now;
    debugger.note_missed_events();
    attachment_->preparer->keep_up();
    if (now - attachment_->swept < kBetweenSweeps) return;
    attachment_->swept = now;
    for (const std::string& signature : debugger.mirrors.sweep(jni_)) {
      Report report;
      debugger.requests.report(jni_, {EventKind::class_unload, 0, false, nullptr, classfile::class_name_of(signature)},
                               report, [&](Writer& out) { out.text(signature); });
      debugger.deliver(jni_, report, nullptr, {});
    }
  }

  // Whatever goes wrong for a debugger ends its connection, and nothing else.
  template <class Work>
  void for_the_debugger(Work work) {
    try {
      work();
    } catch (const Cancelled&) {
      release("");
    } catch (const std::exception& fault) {
      release(fault.what());
    }
  }

  void run_task(const std::function<void(Preparer&)>& task) {
    const std::scoped_lock held(agent::probe_lock());
    try {
      attachment_->debugger->require_connected();
      task(*attachment_->preparer);
    } catch (const std::runtime_error& refusal) {
      if (*refusal.what() != 0) attachment_->debugger->note(refusal.what());
    }
  }

  void take_turn(const Watchman& watchman) {
    session_.flush();
    const Mailbox::Mail mail = mailbox_->take(kWaitSlice, attachment_ && attachment_->holds_events);
    if (watchman.is_over()) return;
    send_packets(mail.events + mail.replies);
    for (const std::string& text : mail.notes) session_.send({{"type", "note"}, {"text", valid_utf8(text)}});
    for (const auto& task : mail.tasks) {
      if (attachment_) for_the_debugger([&] { run_task(task); });
    }
    for (const wire::Message& message : mail.messages) for_the_debugger([&] { handle(message); });
    session_.flush();
    if (attachment_) for_the_debugger([&] { keep_up(); });
  }

  agent::Session& session_;
  const Jni& jni_;
  MachineFacts facts_;
  jclass frame_class_ = nullptr;
  std::shared_ptr<Mailbox> mailbox_ = std::make_shared<Mailbox>();
  std::optional<Attachment> attachment_;
  bool is_connected_ = false;
  std::string farewell_;
};

}  // namespace

void serve_debuggers(agent::Session& session) {
  const OnlyOne only_one;
  Server(session).run();
}

}  // namespace inject::debug
