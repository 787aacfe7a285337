#pragma once

#include <set>
#include <vector>

#include "classfile/frames.hpp"

namespace inject::classfile {

// A method's instructions, and the ways from one to another.
class Flow {
 public:
  // The method must have code. Throws Failure if that is damaged.
  Flow(const ClassFile& file, const Member& method);

  // The frame at each place that is reached other than from the instruction before.
  struct Joins {
    Frames frames;
    // An old class has no stack maps, and HotSpot may drop those of a class that it does not verify. Inferred frames
    // tell the kind of each slot but not always its class, so they are not fit to be written.
    bool inferred = false;
  };
  [[nodiscard]] Joins joins() const;

  // Where a run of that line begins: once for each copy of a finally block and each turn of a loop, but not where
  // a statement merely comes back to the line.
  [[nodiscard]] std::set<Pc> starts_of_line(int line) const;

  // By index, whether the method's own code holds a monitor just before the instruction.
  [[nodiscard]] std::vector<bool> inside_monitors() const;
  // 0 if it is not known.
  [[nodiscard]] int line_at(Pc pc) const { return classfile::line_at(lines, pc); }

  Code code;
  std::vector<Instruction> instructions;
  std::vector<Line> lines;

 private:
  [[nodiscard]] std::size_t index_of(Pc pc) const;

  // By index, going on from `start` but never through `walls`. `start` itself is reached only by a loop.
  [[nodiscard]] std::vector<bool> reached_from(Pc start, const std::set<Pc>& walls) const;

  [[nodiscard]] std::set<Pc> join_places() const;
  [[nodiscard]] Frames infer_frames() const;
  [[nodiscard]] Frame after_subroutine(Frame before, Pc subroutine) const;

  const ClassFile& file_;
  const Member& method_;
};

}  // namespace inject::classfile
