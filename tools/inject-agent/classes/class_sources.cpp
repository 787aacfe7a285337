#include "classes/class_sources.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/log.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"

namespace inject::tool {
namespace {

constexpr std::size_t kMaxBytesOfClasses = std::size_t{2} << 30;

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto byte = text[at] == '%' && at + 2 < text.size() ? parse_number<unsigned char>(text.substr(at + 1, 2), 16)
                                                              : std::nullopt;
    decoded += byte ? static_cast<char>(*byte) : text[at];
    if (byte) at += 2;
  }
  return decoded;
}

class ClassCollector {
 public:
  explicit ClassCollector(int release) : release_(release) {}

  void add_file(const Path& path) {
    std::string bytes = platform::open_given_file(path)->read_all(kMaxJarBytes);
    if (bytes.starts_with("\xCA\xFE\xBA\xBE") || path.extension() == ".class") return add(to_text(path), bytes);
    if (!contains(bytes, "PK")) throw Failure(Exit::usage, to_text(path) + " is not a class file or a jar");
    const Jar jar = naming(to_text(path), [&] { return Jar(std::move(bytes)); });
    for (const auto& each : jar.class_entries(release_)) {
      const std::string where = to_text(path) + "!" + each.second;
      add(where, naming(where, [&] { return jar.read(each.second).value(); }));
    }
  }

  std::vector<FoundClass> found;

 private:
  template <class Read>
  static auto naming(const std::string& where, Read read) -> decltype(read()) {
    try {
      return read();
    } catch (const Failure& failure) {
      throw Failure(failure.code(), where + ": " + failure.what(), failure.hint());
    }
  }

  void add(const std::string& where, std::string_view bytes) {
    if ((total_ += bytes.size()) > kMaxBytesOfClasses)
      throw Failure(Exit::usage, "the classes are past the limit of " + byte_size(kMaxBytesOfClasses));
    auto file = naming(where, [&] { return classfile::ClassFile::parse(bytes); });
    if (file.name() != "module-info") found.push_back({where, std::move(file)});
  }

  int release_;
  std::size_t total_ = 0;
};

}  // namespace

std::vector<FoundClass> read_class_files(const Path& path, int release) {
  ClassCollector collector(release);
  if (std::filesystem::is_directory(path)) {
    std::vector<Path> files;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(path)) {
      if (entry.path().extension() == ".class" && entry.is_regular_file()) files.push_back(entry.path());
    }
    std::ranges::sort(files);
    for (const Path& file : files) collector.add_file(file);
  } else {
    collector.add_file(path);
  }
  if (collector.found.empty()) throw Failure(Exit::usage, to_text(path) + " holds no class files");
  return std::move(collector.found);
}

// As in file:/a/b.jar, jar:file:/a.jar!/lib/b.jar!/ and jar:nested:/a.jar/!lib/b.jar!/.
std::optional<SourcePlace> SourcePlace::of(std::string_view url) {
  const bool nested = url.starts_with("jar:") || url.starts_with("war:");
  if (nested) url.remove_prefix(4);
  if (!url.starts_with("file:") && !url.starts_with("nested:")) return std::nullopt;
  url.remove_prefix(url.find(':') + 1);
  if (url.size() > 2 && url[2] == ':') url.remove_prefix(1);  // /C:/…
  std::vector<std::string> parts;
  for (std::string_view part : split(url, nested ? "!*" : std::string_view("\0", 1))) {
    if (!parts.empty() && part.starts_with('/')) part.remove_prefix(1);
    if (part.size() > 1 && part.ends_with('/')) part.remove_suffix(1);
    if (!part.empty()) parts.push_back(percent_decoded(part));
  }
  if (parts.empty()) return std::nullopt;
  return SourcePlace{to_path(valid_utf8(parts[0])).make_preferred(), {parts.begin() + 1, parts.end()}};
}

std::string source_text(const std::string& url) {
  const auto place = SourcePlace::of(url);
  return place && place->inside.empty() ? to_text(place->file) : url;
}

std::optional<SourceReader::OpenJar> SourceReader::open_jar(const SourcePlace& place) const {
  auto bytes = process_.files().read(place.file, kMaxJarBytes);
  if (!bytes) return std::nullopt;
  OpenJar open{Jar(std::move(*bytes)), {}, {}};
  for (const std::string& entry : place.inside) {
    auto inner = open.jar.read(entry, kMaxJarBytes);
    if (inner) open.jar = Jar(std::move(*inner));
    open.prefix = inner ? "" : entry + "/";
  }
  open.entries = open.jar.class_entries(release_);
  return open;
}

std::optional<std::string> SourceReader::read_from_runtime(const std::string& name) {
  for (const platform::MappedFile& file : runtime_ ? std::vector<platform::MappedFile>{} : process_.mapped_files()) {
    if (file.deleted || (file.path.filename() != "libjvm.so" && file.path.filename() != "jvm.dll")) continue;
    auto bytes =
        process_.files().read(file.path.parent_path().parent_path().parent_path() / "lib" / "modules", kMaxJarBytes);
    if (bytes) runtime_.emplace(std::move(*bytes));
    break;
  }
  return runtime_ ? runtime_->read(name) : std::nullopt;
}

std::optional<std::string> SourceReader::read(const std::string& url, const std::string& binary_name) {
  std::string entry = binary_name;
  std::ranges::replace(entry, '.', '/');
  entry += ".class";
  try {
    if (constexpr std::string_view kRuntime = "jrt:/"; url.starts_with(kRuntime))
      return read_from_runtime(url.substr(kRuntime.size()) + "/" + entry);
    const auto place = SourcePlace::of(url);
    if (!place) return std::nullopt;
    if (auto bytes = process_.files().read(place->file / to_path(entry).relative_path(), kMaxClassFileBytes))
      return bytes;
    auto [known, is_new] = jars_.try_emplace(url);
    if (is_new) known->second = open_jar(*place);
    if (!known->second) return std::nullopt;
    const auto found = known->second->entries.find(known->second->prefix + entry);
    return found == known->second->entries.end() ? std::nullopt : known->second->jar.read(found->second);
  } catch (const Failure& damage) {
    log::step("{}: {}", url, damage.what());
    return std::nullopt;
  }
}

}  // namespace inject::tool
