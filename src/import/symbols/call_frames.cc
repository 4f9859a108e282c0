#include "import/symbols/call_frames.h"

#include <dwarf.h>

#include <cstdlib>
#include <memory>
#include <span>

namespace assay::symbols {
namespace {

std::optional<uint64_t> Combine(uint8_t operation, uint64_t a, uint64_t b) {
  switch (operation) {
    case DW_OP_plus: return a + b;
    case DW_OP_minus: return a - b;
    case DW_OP_mul: return a * b;
    case DW_OP_and: return a & b;
    case DW_OP_or: return a | b;
    case DW_OP_shl: return b < 64 ? a << b : 0;
    case DW_OP_shr: return b < 64 ? a >> b : 0;
    case DW_OP_ge: return static_cast<int64_t>(a) >= static_cast<int64_t>(b) ? 1 : 0;
    default: return std::nullopt;
  }
}

// The operations that compilers, linkers and signal trampolines use for frames. Any other gives nothing.
class FrameExpression {
 public:
  FrameExpression(const Registers& registers, StackCopy& stack) : registers_(registers), stack_(stack) {}

  std::optional<uint64_t> Evaluate(std::span<const Dwarf_Op> operations) {
    depth_ = 0;
    for (const Dwarf_Op& operation : operations) {
      const std::optional<uint64_t> value = Step(operation);
      if (!value || depth_ == values_.size()) return std::nullopt;
      values_[depth_++] = *value;
    }
    return Pop();
  }

  // The value of a register, from an expression that says where it is.
  std::optional<uint64_t> Fetch(std::span<const Dwarf_Op> operations) {
    const Dwarf_Op& last = operations.back();
    if (last.atom == DW_OP_regx) return Register(last.number, 0);
    if (last.atom == DW_OP_stack_value) return Evaluate(operations.first(operations.size() - 1));
    const std::optional<uint64_t> address = Evaluate(operations);
    return address ? stack_.Word(*address) : std::nullopt;
  }

  std::optional<uint64_t> frame_address;

 private:
  std::optional<uint64_t> Pop() { return depth_ > 0 ? std::optional(values_[--depth_]) : std::nullopt; }

  std::optional<uint64_t> Register(uint64_t number, uint64_t offset) const {
    return registers_.Has(number) ? std::optional(registers_.values[number] + offset) : std::nullopt;
  }

  std::optional<uint64_t> Step(const Dwarf_Op& operation) {
    const uint8_t atom = operation.atom;
    if (atom == DW_OP_bregx) return Register(operation.number, operation.number2);
    if (atom == DW_OP_call_frame_cfa) return frame_address;
    if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31) return Register(atom - DW_OP_breg0, operation.number);
    if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31) return atom - DW_OP_lit0;
    if (atom >= DW_OP_const1u && atom <= DW_OP_consts) return operation.number;
    const std::optional<uint64_t> top = Pop();
    if (!top) return std::nullopt;
    if (atom == DW_OP_plus_uconst) return *top + operation.number;
    if (atom == DW_OP_deref) return stack_.Word(*top);
    const std::optional<uint64_t> below = Pop();
    return below ? Combine(atom, *below, *top) : std::nullopt;
  }

  const Registers& registers_;
  StackCopy& stack_;
  std::array<uint64_t, 8> values_;
  size_t depth_ = 0;
};

}  // namespace

std::optional<FrameRule> FrameRule::Compile(Dwarf_Frame* frame) {
  FrameRule rule;
  const int return_address = dwarf_frame_info(frame, nullptr, nullptr, &rule.is_signal_);
  Dwarf_Op* operations = nullptr;
  size_t count = 0;
  if (return_address < 0 || static_cast<size_t>(return_address) >= kRegisters) return std::nullopt;
  if (dwarf_frame_cfa(frame, &operations, &count) != 0 || count == 0) return std::nullopt;
  rule.return_address_ = return_address;
  rule.frame_address_.assign(operations, operations + count);

  for (size_t number = 0; number < kRegisters; ++number) {
    std::array<Dwarf_Op, 3> storage{};
    if (dwarf_frame_register(frame, static_cast<int>(number), storage.data(), &operations, &count) != 0)
      return std::nullopt;
    // elfutils calls rbx undefined where the ABI preserves it, so a register with no rule is taken to be unchanged.
    if (count == 0) {
      rule.is_outermost_ = rule.is_outermost_ || (number == rule.return_address_ && operations != nullptr);
    } else if (count == 2 && operations[0].atom == DW_OP_call_frame_cfa && operations[1].atom == DW_OP_plus_uconst) {
      rule.saved_.push_back({number, static_cast<int64_t>(operations[1].number)});
    } else {
      rule.saved_.push_back({number, 0, {operations, operations + count}});
    }
  }
  return rule;
}

std::optional<FrameRule> FrameRule::At(ElfFile& file, uint64_t address) {
  return file.WithModule([&](Dwfl_Module* module) -> std::optional<FrameRule> {
    for (const auto table : {dwfl_module_eh_cfi, dwfl_module_dwarf_cfi}) {
      Dwarf_Addr bias = 0;
      Dwarf_CFI* const frames = table(module, &bias);
      Dwarf_Frame* frame = nullptr;
      if (frames == nullptr || dwarf_cfi_addrframe(frames, address - bias, &frame) != 0) continue;
      const std::unique_ptr<Dwarf_Frame, decltype(&std::free)> owner(frame, &std::free);
      return Compile(frame);
    }
    return std::nullopt;
  });
}

FrameRule FrameRule::OfFramePointer(size_t frame_pointer, size_t return_address, size_t word_size) {
  const auto word = static_cast<int64_t>(word_size);
  FrameRule rule;
  rule.frame_address_ = {{.atom = DW_OP_bregx, .number = frame_pointer, .number2 = 2 * word_size}};
  rule.saved_ = {{frame_pointer, -2 * word}, {return_address, -word}};
  rule.return_address_ = return_address;
  return rule;
}

bool FrameRule::Apply(Registers& registers, size_t stack_pointer, StackCopy& stack) const {
  FrameExpression expression(registers, stack);
  expression.frame_address = expression.Evaluate(frame_address_);
  if (!expression.frame_address) return false;

  // Expressions read the callee's registers, so none changes until all are known.
  std::array<uint64_t, kRegisters> values;
  uint32_t fetched = 0;
  for (const Saved& saved : saved_) {
    const std::optional<uint64_t> value = saved.expression.empty()
                                              ? stack.Word(*expression.frame_address + saved.offset)
                                              : expression.Fetch(saved.expression);
    values[saved.number] = value.value_or(0);
    fetched |= (value ? 1U : 0U) << saved.number;
  }
  registers.Set(stack_pointer, expression.frame_address);
  for (const Saved& saved : saved_) {
    // After "pop", a rule may still name the slot that is now below the stack pointer, but the register is restored.
    const bool is_restored = saved.expression.empty() && *expression.frame_address + saved.offset < stack.start;
    if (is_restored && saved.number != return_address_) continue;
    registers.Set(saved.number,
                  (fetched >> saved.number & 1) != 0 ? std::optional(values[saved.number]) : std::nullopt);
  }
  registers.pc = registers.values[return_address_];
  return registers.Has(return_address_);
}

}  // namespace assay::symbols
