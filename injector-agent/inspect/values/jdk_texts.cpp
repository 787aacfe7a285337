#include "inspect/values/jdk_texts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <map>

#include "base/unicode.hpp"

namespace inject::agent {
namespace {

using jvm::ObjectReader;

constexpr std::int64_t kMostWordsOfNumber = 1024;
constexpr std::int64_t kSecondsInDay = 86400;

std::string big_integer(ObjectReader& objects, jobject number) {
  jobject magnitude = objects.object(number, "mag");
  const std::int64_t length = objects.length(magnitude);
  if (length > kMostWordsOfNumber) throw jvm::UnexpectedLayout("the number is too long to write out");
  std::vector<std::uint32_t> words;
  for (std::int64_t at = 0; at < length; ++at)
    words.push_back(static_cast<std::uint32_t>(objects.element(magnitude, at).whole_number()));
  constexpr std::uint64_t kNineDigits = 1'000'000'000;
  std::string digits;
  while (std::ranges::any_of(words, [](std::uint32_t word) { return word != 0; })) {
    std::uint64_t rest = 0;
    for (std::uint32_t& word : words) {
      rest = rest << 32 | word;
      word = static_cast<std::uint32_t>(rest / kNineDigits);
      rest %= kNineDigits;
    }
    digits.insert(0, fmt::format("{:09}", rest));
  }
  if (digits.empty()) return "0";
  return (objects.number(number, "signum") < 0 ? "-" : "") + digits.substr(digits.find_first_not_of('0'));
}

// By the rule of BigDecimal.toString.
std::string big_decimal(ObjectReader& objects, jobject number) {
  const std::int64_t compact = objects.number(number, "intCompact");
  std::string digits =
      compact != INT64_MIN ? std::to_string(compact) : big_integer(objects, objects.object(number, "intVal"));
  const std::string sign = digits.starts_with('-') ? "-" : "";
  digits.erase(0, sign.size());
  const std::int64_t scale = objects.number(number, "scale");
  const std::int64_t exponent = std::ssize(digits) - 1 - scale;
  if (scale < 0 || exponent < -6)
    return fmt::format("{}{}{}{}E{:+}", sign, digits[0], digits.size() > 1 ? "." : "", digits.substr(1), exponent);
  if (scale == 0) return sign + digits;
  if (exponent < 0) digits.insert(0, static_cast<std::size_t>(-exponent), '0');
  return sign + digits.insert(digits.size() - static_cast<std::size_t>(scale), ".");
}

std::string fraction(std::int64_t nanos) {
  if (nanos == 0) return {};
  return fmt::format(".{:09}", nanos).substr(0, nanos % 1'000'000 == 0 ? 4 : nanos % 1000 == 0 ? 7 : 10);
}

std::string date_text(std::int64_t year, std::int64_t month, std::int64_t day) {
  return fmt::format("{}{:04}-{:02}-{:02}", year < 0 ? "-" : year > 9999 ? "+" : "", std::abs(year), month, day);
}

std::string instant_text(std::int64_t seconds, std::int64_t nanos) {
  // The calendar repeats every 400 years, and the standard library's covers only 32,767.
  constexpr std::int64_t kDaysIn400Years = 146097;
  const std::int64_t in_day = (seconds % kSecondsInDay + kSecondsInDay) % kSecondsInDay;
  const std::int64_t days = (seconds - in_day) / kSecondsInDay;
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(days % kDaysIn400Years))};
  return fmt::format(
      "{}T{:02}:{:02}:{:02}{}Z",
      date_text(int{date.year()} + days / kDaysIn400Years * 400, unsigned{date.month()}, unsigned{date.day()}),
      in_day / 3600, in_day / 60 % 60, in_day % 60, fraction(nanos));
}

std::string local_date(ObjectReader& objects, jobject date) {
  return date_text(objects.number(date, "year"), objects.number(date, "month"), objects.number(date, "day"));
}

std::string local_time(ObjectReader& objects, jobject time) {
  const std::int64_t second = objects.number(time, "second");
  const std::int64_t nanos = objects.number(time, "nano");
  return fmt::format("{:02}:{:02}{}", objects.number(time, "hour"), objects.number(time, "minute"),
                     second == 0 && nanos == 0 ? "" : fmt::format(":{:02}{}", second, fraction(nanos)));
}

std::string local_date_time(ObjectReader& objects, jobject moment) {
  return local_date(objects, objects.object(moment, "date")) + "T" +
         local_time(objects, objects.object(moment, "time"));
}

std::string zone_id(ObjectReader& objects, jobject zone) { return objects.text(objects.object(zone, "id")); }

std::string offset_date_time(ObjectReader& objects, jobject moment) {
  return local_date_time(objects, objects.object(moment, "dateTime")) +
         zone_id(objects, objects.object(moment, "offset"));
}

std::string zoned_date_time(ObjectReader& objects, jobject moment) {
  jobject zone = objects.object(moment, "zone");
  return offset_date_time(objects, moment) +
         (objects.is(zone, "java.time.ZoneOffset") ? "" : "[" + zone_id(objects, zone) + "]");
}

std::string duration_text(ObjectReader& objects, jobject duration) {
  const std::int64_t signed_seconds = objects.number(duration, "seconds");
  std::int64_t nanos = objects.number(duration, "nanos");
  const char* sign = signed_seconds < 0 ? "-" : "";
  auto seconds = static_cast<std::uint64_t>(signed_seconds);
  if (signed_seconds < 0) seconds = 0 - seconds - (nanos > 0 ? 1 : 0);
  if (signed_seconds < 0 && nanos > 0) nanos = 1'000'000'000 - nanos;
  std::string text = "PT";
  if (seconds >= 3600) text += fmt::format("{}{}H", sign, seconds / 3600);
  if (seconds / 60 % 60 != 0) text += fmt::format("{}{}M", sign, seconds / 60 % 60);
  if (seconds % 60 == 0 && nanos == 0 && text != "PT") return text;
  const std::string part = fraction(nanos);
  return text + fmt::format("{}{}{}S", sign, seconds % 60, part.substr(0, part.find_last_not_of('0') + 1));
}

std::string old_date(ObjectReader& objects, jobject date) {
  // After a setter, the milliseconds are stale until someone asks for them.
  if (jobject calendar = objects.object(date, "cdate");
      calendar != nullptr && objects.number(calendar, "normalized") == 0) {
    throw jvm::UnexpectedLayout("the date is being changed");
  }
  const std::int64_t millis = objects.number(date, "fastTime");
  const std::int64_t rest = (millis % 1000 + 1000) % 1000;
  return instant_text(millis / 1000 - (millis % 1000 < 0 ? 1 : 0),
                      objects.has(date, "nanos") ? objects.number(date, "nanos") : rest * 1'000'000);
}

std::string url_text(ObjectReader& objects, jobject url) {
  const auto part = [&](const char* mark, const char* field) {
    jobject text = objects.object(url, field);
    return text == nullptr || objects.text(text).empty() ? "" : mark + objects.text(text);
  };
  return part("", "protocol") + ":" + part("//", "authority") + part("", "file") + part("#", "ref");
}

std::string uri_text(ObjectReader& objects, jobject uri) {
  jobject text = objects.object(uri, "string");
  if (text == nullptr) throw jvm::UnexpectedLayout("the URI has not been written out yet");
  return objects.text(text);
}

std::string uuid_text(ObjectReader& objects, jobject uuid) {
  std::string hex = fmt::format("{:016x}{:016x}", static_cast<std::uint64_t>(objects.number(uuid, "mostSigBits")),
                                static_cast<std::uint64_t>(objects.number(uuid, "leastSigBits")));
  for (const std::size_t at : {20U, 16U, 12U, 8U}) hex.insert(at, "-");
  return hex;
}

// Its array is of chars on JDK 8, and later of bytes, one or two a character in the machine's order.
std::string builder_text(ObjectReader& objects, jobject builder, std::size_t most) {
  jobject array = objects.object(builder, "value");
  const bool in_pairs = objects.has(builder, "coder") && objects.number(builder, "coder") == 1;
  const auto count = static_cast<std::size_t>(objects.number(builder, "count"));
  const auto unit = [&](std::size_t at) {
    const jvm::Value value = objects.element(array, static_cast<std::int64_t>(at));
    return value.kind == 'C' ? value.raw.c : static_cast<unsigned char>(value.raw.b);
  };
  std::u16string units;
  for (std::size_t at = 0; at < std::min(count, most); ++at)
    units += static_cast<char16_t>(in_pairs ? unit(2 * at) | unit(2 * at + 1) << 8 : unit(at));
  return from_utf16(units) + (count > most ? fmt::format("… ({} characters)", count) : "");
}

std::string striped_sum(ObjectReader& objects, jobject adder) {
  auto sum = static_cast<std::uint64_t>(objects.number(adder, "base"));
  jobject cells = objects.object(adder, "cells");
  for (std::int64_t at = 0; cells != nullptr && at < objects.length(cells); ++at) {
    const jvm::LocalFrame frame(objects.jni, 2);
    if (jobject cell = objects.element(cells, at).raw.l)
      sum += static_cast<std::uint64_t>(objects.number(cell, "value"));
  }
  return std::to_string(static_cast<std::int64_t>(sum));
}

}  // namespace

std::optional<std::string> jdk_text(ObjectReader& objects, jobject object, std::size_t most_characters) {
  using Write = std::string (*)(ObjectReader&, jobject);
  constexpr Write kHeldNumber = [](ObjectReader& reader, jobject it) {
    return std::to_string(reader.number(it, "value"));
  };
  static const auto* const writers = new std::map<std::string_view, Write>{
      {"java.lang.Enum", [](ObjectReader& reader, jobject it) { return reader.text(reader.object(it, "name")); }},
      {"java.lang.Class", [](ObjectReader& reader, jobject it) { return reader.jvmti.name(static_cast<jclass>(it)); }},
      {"java.math.BigInteger", big_integer},
      {"java.math.BigDecimal", big_decimal},
      {"java.time.Instant",
       [](ObjectReader& reader, jobject it) {
         return instant_text(reader.number(it, "seconds"), reader.number(it, "nanos"));
       }},
      {"java.time.Duration", duration_text},
      {"java.time.LocalDate", local_date},
      {"java.time.LocalTime", local_time},
      {"java.time.LocalDateTime", local_date_time},
      {"java.time.OffsetDateTime", offset_date_time},
      {"java.time.ZonedDateTime", zoned_date_time},
      {"java.time.ZoneId", zone_id},
      {"java.util.Date", old_date},
      {"java.util.UUID", uuid_text},
      {"java.net.URL", url_text},
      {"java.net.URI", uri_text},
      {"java.io.File", [](ObjectReader& reader, jobject it) { return reader.text(reader.object(it, "path")); }},
      {"java.util.concurrent.atomic.AtomicInteger", kHeldNumber},
      {"java.util.concurrent.atomic.AtomicLong", kHeldNumber},
      {"java.util.concurrent.atomic.AtomicBoolean",
       [](ObjectReader& reader, jobject it) {
         return std::string(reader.number(it, "value") != 0 ? "true" : "false");
       }},
      {"java.util.concurrent.atomic.LongAdder", striped_sum},
  };
  for (const std::string& name : objects.layout_of(object).lineage) {
    if (name == "java.lang.AbstractStringBuilder") return builder_text(objects, object, most_characters);
    if (const auto writer = writers->find(name); writer != writers->end()) return writer->second(objects, object);
  }
  return std::nullopt;
}

}  // namespace inject::agent
