#include <fmt/format.h>

#include "base/printable.hpp"
#include "base/unicode.hpp"
#include "classes/dump_paths.hpp"
#include "classes/live_classes.hpp"
#include "render/units.hpp"
#include "wire/typed_name.hpp"

namespace inject::tool {
namespace {

namespace fs = std::filesystem;

// Below the user's own directory no link is followed, as it could lead anywhere.
void make_folders(const Path& directory, const Path& below) {
  Path folder = directory;
  for (const Path& part : below) {
    folder /= part;
    if (!fs::create_directory(folder) && fs::is_symlink(folder))
      throw Failure(Exit::failed, to_text(folder) + " is a link, and may lead out of " + to_text(directory));
  }
}

void run_dump_class(Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  if (!arguments.has("output")) throw arguments.usage_error("dump-class needs a directory: -o DIR");
  Path directory = fs::absolute(*arguments.path("output")).lexically_normal();
  if (arguments.has("all")) directory /= std::to_string(number(invocation.jvm().pid()));
  json::object request =
      class_request(invocation, "bytecode", wire::TypedName::parse(arguments.operands[0]).query, true);
  request["with_probes"] = true;
  BytecodeReader reader(invocation, std::move(request));
  const std::vector<Path> paths = dump_paths(reader.table());
  for (const Path& path : arguments.has("force") || !fs::exists(directory) ? std::vector<Path>{} : paths) {
    if (fs::exists(fs::symlink_status(directory / path))) {
      throw Failure(Exit::usage, to_text(directory / path) + " already exists",
                    "Choose another directory, or overwrite with --force.");
    }
  }
  fs::create_directories(directory);

  render::Output& output = invocation.output;
  std::int64_t written = 0;
  Path last;
  reader.for_each([&](LiveClass&& live) {
    const Path path = directory / paths[live.index];
    if (path.parent_path() != last.parent_path()) make_folders(directory, paths[live.index].parent_path());
    if (arguments.has("force")) fs::remove(path);
    platform::own_files().create(path)->write(live.bytes);
    last = path;
    output.progress(fmt::format("{} of {} classes", ++written, paths.size()));
    output.emit(json::object{{"type", "dumped"},
                             {"class", valid_utf8(live.entry().name)},
                             {"loader", valid_utf8(live.table.loader_of(live.entry()))},
                             {"path", valid_utf8(to_text(path))},
                             {"bytes", live.bytes.size()},
                             {"live", live.from == BytesFrom::jvm}});
  });
  output.emit(std::span<const json::object>{}, [&] {
    return printable_line(
               written == 1 ? "Wrote " + to_text(last)
                            : fmt::format("Wrote {} classes below {}", render::grouped(written), to_text(directory))) +
           "\n";
  });
}

}  // namespace

Command dump_class_command() {
  return {
      .name = "dump-class",
      .operands = "PATTERN -o DIR",
      .fewest_operands = 1,
      .most_operands = 1,
      .summary = "write the bytecode that is live now, for javap or a decompiler",
      .details = "It includes other agents' changes. A class that several loaders define goes below a folder for each.",
      .options = {{"output", 'o', "DIR", "where to write"}, kLoader, kForce},
      .examples = {"4242 dump-class 'com.shop.*' -o live"},
      .group = Group::agent,
      .run = run_dump_class};
}

}  // namespace inject::tool
