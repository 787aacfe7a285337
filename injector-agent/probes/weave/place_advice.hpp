#pragma once

#include "probes/weave/call_advice.hpp"

// Advice at places inside a method. What each is given must outlive it.
namespace inject::weave {

// The variables that are in scope and assigned at the instruction. With no table of them, a slot is named slotN.
std::vector<Named> variables_at(const Weaver& weaver, classfile::Pc pc);

std::unique_ptr<Advice> snapshot_advice(Host& host, const OptionalCondition& condition, int line);

using FieldTest = std::function<bool(const classfile::Reference&)>;

// Whether the instruction writes the field or, with `reads`, reads it.
bool touches_field(const classfile::ClassFile& file, const Instruction& instruction, const FieldTest& is_it,
                   bool reads);

std::unique_ptr<Advice> field_advice(Host& host, const OptionalCondition& condition, FieldTest is_it, bool reads);

}  // namespace inject::weave
