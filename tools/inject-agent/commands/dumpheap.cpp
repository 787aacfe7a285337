#include <fmt/format.h>

#include "attach/heap_dump.hpp"
#include "base/printable.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "commands/operations.hpp"
#include "output_file.hpp"
#include "render/units.hpp"

namespace inject::tool {
namespace {

void run_dumpheap(Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  render::Output& output = invocation.output;
  const Path typed = to_path(arguments.operands[0]);
  if (!typed.has_filename()) throw arguments.usage_error("dumpheap needs the name of a file, such as heap.hprof");
  const attach::HeapDumpOrder order{
      path_for_one_jvm(invocation, typed), wants_live_only(arguments), existing_files(arguments),
      static_cast<int>(arguments.number("level", 1, 9).value_or(1)), invocation.path_in_jvm("via")};
  if (arguments.has("level") && !order.compresses())
    throw arguments.usage_error("--level needs a file name that ends in .gz");
  const auto dump =
      attach::dump_heap(invocation.jvm(), order, [&](std::string_view step, std::uint64_t done, std::uint64_t total) {
        output.progress(fmt::format("{}: {} of about {}", step, byte_size(done), byte_size(std::max(done, total))));
      });
  const std::string path = valid_utf8(to_text(order.destination));
  const double seconds = in_seconds(dump.jvm_time);
  const std::string text =
      fmt::format("Wrote {} ({}). The JVM took {}.\n", path, byte_size(dump.bytes), render::time_span(seconds));
  output.emit(json::object{{"type", "reply"},
                           {"ok", true},
                           {"text", text},
                           {"path", path},
                           {"bytes", dump.bytes},
                           {"jvm_seconds", seconds}},
              [&] { return printable(text); });
}

}  // namespace

Command dumpheap_command() {
  return {.name = "dumpheap",
          .operands = "FILE",
          .fewest_operands = 1,
          .most_operands = 1,
          .summary = "write a heap dump to FILE, here; compressed if it ends in .gz",
          .details =
              "The application is paused while the JVM writes. FILE is yours, readable only by you, and is where you "
              "name it even if the JVM is in a container. %p in its name stands for the PID.",
          .options = {kLive,
                      kUnreachable,
                      kForce,
                      {"level", 0, "N", "gzip level, from 1 (the default) to 9"},
                      {"via", 0, "DIR", "where the JVM writes first, as it sees it; skips the checks for space"}},
          .examples = {"4242 dumpheap heap.hprof", "4242 dumpheap heap.hprof.gz"},
          .disruptive = always,
          .run = run_dumpheap};
}

}  // namespace inject::tool
