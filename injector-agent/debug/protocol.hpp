#pragma once

#include <jvmti.h>

#include <compare>

#include "wire/jdwp.hpp"

// JDWP's constants and ids.
namespace inject::debug {

using wire::jdwp::Malformed;
using wire::jdwp::Reader;
using wire::jdwp::Writer;

// Up to `vm_dead`, JVMTI's errors have the same numbers.
enum class Error : std::uint16_t {
  invalid_thread = 10,
  thread_not_suspended = 13,
  invalid_object = 20,
  invalid_class = 21,
  class_not_prepared = 22,
  invalid_method = 23,
  invalid_location = 24,
  invalid_field = 25,
  invalid_frame = 30,
  no_more_frames = 31,
  opaque_frame = 32,
  type_mismatch = 34,
  invalid_slot = 35,
  invalid_module = 42,
  invalid_class_format = 60,
  not_implemented = 99,
  absent_information = 101,
  invalid_event_type = 102,
  illegal_argument = 103,
  out_of_memory = 110,
  vm_dead = 112,
  internal = 113,
  already_invoking = 502,
  invalid_index = 503,
  invalid_length = 504,
  invalid_string = 506,
  invalid_class_loader = 507,
  invalid_array = 508,
  native_method = 511,
  invalid_count = 512,
};

// A command's answer that is an error. `why`, if there is one, is for the user, as debuggers show only the number.
class Refusal : public std::runtime_error {
 public:
  explicit Refusal(Error code, const std::string& why = {}) : std::runtime_error(why), error(code) {}

  Error error;
};

inline void require(bool holds, Error error) {
  if (!holds) throw Refusal(error);
}

inline void check(jvmtiError error) {
  if (error == JVMTI_ERROR_THREAD_NOT_ALIVE) throw Refusal(Error::invalid_thread);
  require(error == JVMTI_ERROR_NONE, error <= JVMTI_ERROR_WRONG_PHASE ? static_cast<Error>(error) : Error::internal);
}

// A class's id is that of its Class object.
enum class ObjectId : std::uint64_t { null = 0 };
// A field or a method. It holds its class's id, and no address, so a stale or invented one can do no harm.
enum class MemberId : std::uint64_t { obsolete = 0 };

struct Location {
  auto operator<=>(const Location&) const = default;  // NOLINT(modernize-use-nullptr): it has no 0

  ObjectId type{};
  MemberId method{};
  std::int64_t index = 0;
};

enum class EventKind : std::uint8_t {
  step = 1,
  breakpoint = 2,
  exception = 4,
  thread_start = 6,
  thread_death = 7,
  class_prepare = 8,
  class_unload = 9,
  field_access = 20,
  field_modification = 21,
  method_entry = 40,
  method_exit = 41,
  method_exit_with_value = 42,
  vm_start = 90,
  vm_death = 99,
};

enum class Suspend : std::uint8_t { none, thread, all };

enum class TypeTag : std::uint8_t { of_class = 1, of_interface = 2, of_array = 3 };

}  // namespace inject::debug
