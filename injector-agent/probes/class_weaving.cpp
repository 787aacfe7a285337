#include "probes/class_weaving.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace inject::agent {
namespace {

using classfile::ClassFile;
using classfile::Member;

void refuse_what_probes_stand_on(const ClassFile& file, const Member& method) {
  const std::string name = file.name();
  if (name == "java/lang/Object" || name.ends_with("/misc/Unsafe") || name.starts_with("java/lang/InjectAgent") ||
      name.starts_with("inject/agent/"))
    throw Failure(Exit::failed, "probes themselves run on that class");
  // Asking for a stack while a virtual thread is being switched would wait for ever.
  const std::string own = file.name_of(method);
  const bool may_run_in_a_switch =
      name.starts_with("jdk/internal/vm/") || name.starts_with("java/lang/VirtualThread") ||
      name.starts_with("java/lang/System$") ||
      (name == "java/lang/Thread" && (!method.is(classfile::kPublic) || own == "isInterrupted" || own == "isVirtual"));
  if (may_run_in_a_switch && file.major_version >= 63)
    throw Failure(Exit::failed, "it may run while the JVM is switching virtual threads");
}

}  // namespace

std::vector<WovenMethod> weave_class(ClassFile& file, std::span<Probe* const> probes, bool is_new) {
  std::map<const Member*, std::vector<Probe*>> wanted;
  for (Probe* probe : probes) {
    for (const Member* method : probe->selection.methods(file, is_new)) wanted[method].push_back(probe);
  }
  std::vector<WovenMethod> results;
  std::vector<std::pair<const classfile::Attribute*, std::string>> new_code;
  for (const auto& [method, its_probes] : wanted) {
    const bool was_compiled = classfile::Code::of(file, *method).value().bytecode.size() <= kLargestCompiled;
    std::vector<std::unique_ptr<weave::Advice>> owned;
    std::vector<weave::Advice*> accepted;
    for (Probe* probe : its_probes) {
      results.push_back({probe, method, std::nullopt});
      try {
        refuse_what_probes_stand_on(file, *method);
        std::vector<weave::Advice*> tried = accepted;
        tried.push_back(owned.emplace_back(probe->advise(file, *method)).get());
        const classfile::Code code = weave::weave_method(file, *method, tried);
        if (was_compiled && code.bytecode.size() > kLargestCompiled && !probe->insists_on(file, *method))
          throw Failure(Exit::failed,
                        "it would pass 8,000 bytes, the size above which HotSpot stops compiling a method");
        new_code.emplace_back(file.find(method->attributes, "Code"), code.write());
        accepted = std::move(tried);
      } catch (const Failure& refusal) {
        results.back().refusal = refusal;
      }
    }
  }
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): they are the file's own
  for (auto& [attribute, bytes] : new_code) const_cast<classfile::Attribute*>(attribute)->bytes = std::move(bytes);
  return results;
}

bool is_intrinsic(const ClassFile& file, const Member& method) {
  // JDK 8 does not mark them, so these are its main ones.
  constexpr auto kUnmarked = std::to_array<std::string_view>(
      {"java/lang/Math.", "java/lang/StringBuilder.", "java/lang/StringBuffer.",
       "java/lang/String.equals:", "java/lang/String.compareTo:", "java/lang/String.indexOf:",
       "java/lang/Integer.valueOf:", "java/lang/Integer.intValue:", "java/lang/Integer.bitCount:",
       "java/lang/Long.valueOf:", "java/lang/Long.longValue:", "java/lang/Long.bitCount:", "java/util/Arrays.copyOf",
       "java/util/Arrays.equals:", "java/lang/ref/Reference.get:", "java/lang/reflect/Method.invoke:",
       "java/nio/Buffer.checkIndex:", "java/lang/Class.cast:"});
  const std::string whole = file.name() + "." + file.key_of(method);
  if (file.major_version <= 52)
    return std::ranges::any_of(kUnmarked, [&](std::string_view start) { return whole.starts_with(start); });
  const classfile::Attribute* annotations = file.find(method.attributes, "RuntimeVisibleAnnotations");
  if (annotations == nullptr) return false;
  // The JDK's markers have no values, so each is four bytes.
  ByteReader reader = annotations->reader();
  for (std::size_t left = reader.u2(); left > 0; --left) {
    if (file.pool.utf8(classfile::read_index(reader)).ends_with("IntrinsicCandidate;")) return true;
    if (reader.u2() != 0) break;
  }
  return false;
}

}  // namespace inject::agent
