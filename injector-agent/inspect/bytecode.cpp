#include "inspect/bytecode.hpp"

#include "classfile/class_file.hpp"
#include "inspect/class_catalogue.hpp"
#include "jvm/class_hook.hpp"

namespace inject::agent {
namespace {

std::string outline_of(const jvm::Jni& jni, const jvm::Jvmti& jvmti, jclass type) {
  const jvm::LocalFrame frame(jni, 256);
  const auto internal_name = [&](jclass each) {
    std::string signature = jvmti.signature(each);
    std::ranges::replace(signature, '.', '+');  // a hidden class's suffix, as HotSpot itself writes it
    return signature.substr(1, signature.size() - 2);
  };
  auto file = classfile::ClassFile::empty(internal_name(type));
  file.access = static_cast<std::uint16_t>(jvmti.modifiers(type));
  if (jclass super = jni->GetSuperclass(type)) file.super_class = file.pool.add_class(internal_name(super));
  for (jclass each : jvmti.interfaces(type)) file.interfaces.push_back(file.pool.add_class(internal_name(each)));
  const auto as_member = [&](const auto& facts) {
    return classfile::Member{static_cast<std::uint16_t>(facts.access), file.pool.add_utf8(facts.name),
                             file.pool.add_utf8(facts.descriptor)};
  };
  for (const auto& field : jvmti.fields(type)) file.fields.push_back(as_member(field));
  for (const auto& method : jvmti.methods(type)) file.methods.push_back(as_member(method));
  return file.write();
}

}  // namespace

void read_in_batches(Session& session, const std::vector<std::size_t>& indices, const std::vector<jclass>& types,
                     const BatchReader& read, const BytesTaker& take) {
  // Each class in a batch takes metaspace until the batch is abandoned, and the next full collection gives it back.
  constexpr std::size_t kBatchSize = 200;
  for (std::size_t first = 0; first < indices.size(); first += kBatchSize) {
    session.check_wanted();
    std::vector<jclass> batch;
    for (const std::size_t index : std::span(indices).subspan(first, std::min(kBatchSize, indices.size() - first)))
      batch.push_back(types[index]);
    for (std::size_t at = first; const auto& bytes : read(batch)) take(indices[at++], bytes);
  }
}

void send_bytecode(Session& session) {
  const jvm::Jni& jni = session.jni();
  ClassCatalogue catalogue(session);
  catalogue.pick_requested();
  catalogue.send_table();
  const auto send = [&](std::size_t index, std::string_view bytes, bool is_outline) {
    session.send({{"type", "bytecode"}, {"index", index}, {"outline", is_outline}}, bytes);
  };

  std::vector<std::size_t> readable;
  for (std::size_t index = 0; index < catalogue.picked.size(); ++index) {
    const wire::LoadedClass& entry = catalogue.table.classes[index];
    // Linking can throw away compiled code on JDK 17+. On 8 it cannot, and for the JDK's own classes, whose source
    // is not recorded there, it runs none of the application's code either.
    const bool may_link = wire::flag_at(session.request(), "may_link") || (entry.loader == 0 && !jni.is_at_least(9));
    if (entry.modifiable && (entry.linked || may_link)) {
      readable.push_back(index);
    } else if (entry.linked && wire::flag_at(session.request(), "outline")) {
      send(index, outline_of(jni, catalogue.jvmti, catalogue.picked[index]), true);
    }
  }

  jvm::ClassHook hook(jni);  // a new one is the last in the chain, and so sees every agent's changes
  const jvm::ClassHook::Reading how{wire::flag_at(session.request(), "unverified"),
                                    wire::flag_at(session.request(), "with_probes")};
  // The lock is let go before sending, so that a slow reader holds up no other command.
  const auto read = [&](std::span<const jclass> batch) {
    return hook.read(jvm::ClassLock([&] { session.check_wanted(); }), jni, batch, how);
  };
  read_in_batches(session, readable, catalogue.picked, read, [&](std::size_t index, const auto& bytes) {
    if (bytes) send(index, *bytes, false);
  });
}

}  // namespace inject::agent
