#include <zlib.h>

#include "support/target.hpp"

namespace inject::test {
namespace {

std::string gunzip(const std::string& compressed) {
  std::string plain(std::size_t{64} << 20, '\0');
  z_stream stream{};
  stream.next_in = reinterpret_cast<const Bytef*>(compressed.data());
  stream.avail_in = static_cast<uInt>(compressed.size());
  stream.next_out = reinterpret_cast<Bytef*>(plain.data());
  stream.avail_out = static_cast<uInt>(plain.size());
  EXPECT_EQ(inflateInit2(&stream, MAX_WBITS + 16), Z_OK);
  EXPECT_EQ(inflate(&stream, Z_FINISH), Z_STREAM_END);
  plain.resize(stream.total_out);
  inflateEnd(&stream);
  return plain;
}

}  // namespace

SUITE_ON_EACH_JDK(DumpHeap);

TEST_P(DumpHeap, LandsWhereTheUserTyped) {
  const Folder folder;
  Target target(jdk());
  target.ask("Scenes.keepMarkers 12000");
  const Result result = tool({target.id(), "dumpheap", "my heap.hprof", "--json"}, {.directory = folder.path()});
  ASSERT_THAT(result, Succeeds());
  const std::string dump = read_file(to_path(folder / "my heap.hprof"));
  EXPECT_TRUE(is_whole_heap_dump(dump));
  EXPECT_GT(dump.size(), 12'000'000U);
  EXPECT_EQ(number_at(result.record("reply"), "bytes"), std::ssize(dump));

  ASSERT_THAT(target.tool({"dumpheap", folder / "%p.hprof.GZ", "-all"}), Prints("Wrote"));
  const std::string compressed = read_file(to_path(folder / (target.id() + ".hprof.GZ")));
  EXPECT_LT(compressed.size(), dump.size() / 3);
  EXPECT_TRUE(is_whole_heap_dump(gunzip(compressed)));
  EXPECT_THAT(folder.names(), ElementsAre(target.id() + ".hprof.GZ", "my heap.hprof"));
  target.expect_unharmed();
}

TEST(DumpHeapFile, IsOverwrittenOnlyWithForce) {
  const Folder folder;
  Target target(usual_jdk());
  write_file(to_path(folder / "heap"), "precious");
  EXPECT_THAT(target.tool({"dumpheap", folder / "heap"}), Fails(2, "already exists"));
  EXPECT_THAT(target.tool({"dumpheap", folder / "heap", "--force", "--via", folder / "missing"}), Fails(1, "missing"));
  EXPECT_EQ(read_file(to_path(folder / "heap")), "precious");
  EXPECT_THAT(target.tool({"dumpheap", to_text(folder.path()), "--force"}), Fails(2, "not a regular file"));
  EXPECT_THAT(target.tool({"dumpheap", folder / "missing/heap"}), Fails(1, "cannot write in"));
  EXPECT_EQ(target.tool({"stat", "--json"}).record("stat").at("full_gcs"), 0) << "a refused dump paused the JVM";

  EXPECT_THAT(target.tool({"dumpheap", folder / "heap", "--force"}), Succeeds());
  EXPECT_TRUE(is_whole_heap_dump(read_file(to_path(folder / "heap"))));
  EXPECT_THAT(folder.names(), ElementsAre("heap"));
}

TEST_P(DumpHeap, ADiagnosticCommandsFileIsPointedAt) {
  const Folder folder;
  Target target(jdk(), {.setting = {.directory = folder.path()}});
  EXPECT_THAT(target.tool({"GC.heap_dump", "-all", "relative.hprof"}), Fails(0, folder / "relative.hprof"));
  EXPECT_THAT(target.tool({"dumpheap", folder / "by-way.hprof", "--via", "."}), Succeeds());
  EXPECT_EQ(text_at(target.tool({"--json", "GC.heap_dump", "'a b'"}).record("file"), "path"), folder / "a b");
}

}  // namespace inject::test
