#include "engine/run/typed/native.h"

#include <sys/mman.h>

#include <cstdlib>
#include <cstring>
#include <functional>
#include <map>

#include "engine/run/typed/allocation.h"
#include "engine/run/typed/arithmetic.h"
#include "engine/run/typed/routines.h"
#include "engine/value/in_place.h"

#if defined(__x86_64__) && __has_include(<xbyak/xbyak.h>)
#define SHEAF_HAS_NATIVE_CODE
#define XBYAK_NO_OP_NAMES
#include <xbyak/xbyak.h>
#endif

namespace sheaf::typed {

NativeCode::~NativeCode() { munmap(pages_, size_); }

#ifndef SHEAF_HAS_NATIVE_CODE

bool NativeCode::is_available() { return false; }
std::unique_ptr<NativeCode> NativeCode::compile(const TypedProgram& /*program*/) { return nullptr; }

#else

namespace {

using Xbyak::Label;
using Xbyak::RegExp;
using Xbyak::Xmm;

void release(Value* values, size_t count) { std::destroy_n(values, count); }
double snap(double a, double b) { return compute<Op::snap>(a, b); }

// rbx points at the Registers, r12 at the slots and r15 at the flag that stops a calculation. r13 is the step's index,
// rbp the count of steps, and r14 how many more calls may nest. A function gives 0 in eax if it has failed.
class Emitter : Xbyak::CodeGenerator {
 public:
  Emitter(const TypedProgram& program, std::span<uint8_t> buffer)
      : CodeGenerator(buffer.size(), buffer.data()), program_(program), entries_(program.functions.size()) {
    setDefaultJmpNEAR(true);
  }

  void emit_all() {
    for (size_t i = 0; i < program_.functions.size(); ++i) emit_function(i);
    emit_snap_thunk();
    align(16);
    for (auto& [bits, label] : numbers_) {
      L(label);
      dq(bits);
      dq(0);  // bitwise instructions read 16 bytes
    }
  }

 private:
  static constexpr int kPayload = 8;                                              // its offset in a Value
  static constexpr uint8_t kEqual = 0, kLess = 1, kLessEqual = 2, kNotEqual = 4;  // predicates of vcmpsd
  static constexpr uint8_t kRoundDown = 9, kRoundToZero = 11;                     // modes of vroundsd

  RegExp field(size_t offset) const { return rbx + offset; }
  Xbyak::Address bits(uint64_t pattern) { return ptr[rip + numbers_[pattern]]; }
  Xbyak::Address number(double value) { return bits(std::bit_cast<uint64_t>(value)); }
  Label& new_label() { return labels_.emplace_back(); }

  // Emits work() after the function, out of the usual path.
  Label& out_of_line(std::function<void()> work) {
    Label& label = new_label();
    cold_.emplace_back(&label, std::move(work));
    return label;
  }

  Label& failure(Site* site) {
    if (!site) return *failed_;
    return out_of_line([this, site] {
      mov(rax, std::bit_cast<uint64_t>(site));
      mov(qword[field(offsetof(Registers, failed))], rax);
      jmp(*failed_);
    });
  }

  // Where a box lies. For a constant this loads `spare`.
  RegExp box_at(Ref ref, const Xbyak::Reg64& spare) {
    if (ref.is_local()) return rsp + (*places_)[ref].offset;
    if (!ref.is_constant()) return r12 + ref.index * sizeof(Value);
    mov(spare, std::bit_cast<uint64_t>(&program_.constants[ref.index]));
    return spare;
  }

  bool is_in_register(Ref ref) const { return ref.is_local() && (*places_)[ref].reg != Location::kNone; }

  Xbyak::Address memory_of(Ref ref) {
    if (ref.is_constant()) return number(program_.constants[ref.index].number());
    return ptr[ref.is_local() ? rsp + (*places_)[ref].offset : r12 + ref.index * sizeof(Value) + kPayload];
  }

  // The register that holds a number, which is `spare` if it had to be loaded.
  Xmm in(Ref ref, const Xmm& spare) {
    if (is_in_register(ref)) return Xmm((*places_)[ref].reg);
    vmovsd(spare, memory_of(ref));
    return spare;
  }

  void load(const Xmm& to, Ref ref) {
    if (const Xmm from = in(ref, to); from != to) vmovaps(to, from);
  }

  Xmm target(Ref result) const { return is_in_register(result) ? Xmm((*places_)[result].reg) : xmm0; }

  void store(Ref result, const Xmm& from) {
    const Location& place = (*places_)[result];
    if (place.reg != Location::kNone && place.reg != from.getIdx()) vmovaps(Xmm(place.reg), from);
    if (place.offset != Location::kNone) vmovsd(ptr[rsp + place.offset], from);
  }

  void copy_borrowed(const RegExp& to, const RegExp& from) {
    mov(rax, qword[from]);
    mov(rcx, qword[from + kPayload]);
    btr(rax, uint8_t(std::countr_zero(Value::kOwner)));
    mov(qword[to], rax);
    mov(qword[to + kPayload], rcx);
  }

  void call_address(const void* function) {
    mov(rax, std::bit_cast<uint64_t>(function));
    call(rax);
  }

  void reload_after_call(int position) {
    for (const int local : places_->kept_across[position]) {
      const Location& place = places_->locations[local];
      if (place.reg != Location::kNone) vmovsd(Xmm(place.reg), ptr[rsp + place.offset]);
    }
  }

  void release_owners() {
    if (places_->owner_count == 0) return;
    lea(rdi, ptr[rsp + places_->owners_offset]);
    mov(esi, places_->owner_count);
    call_address(reinterpret_cast<const void*>(release));
  }

  void emit_function(size_t index) {
    const Function& function = program_.functions[index];
    const Allocation places(program_, function);
    places_ = &places;
    failed_ = &new_label();
    index == 0 ? emit_loop(function) : emit_recursive(function, entries_[index]);
    for (auto& [label, work] : std::exchange(cold_, {})) {
      L(*label);
      work();
    }
  }

  void open_frame() {
    sub(rsp, places_->frame_size);
    for (int i = 0; i < places_->owner_count; ++i) mov(qword[rsp + places_->owners_offset + i * sizeof(Value)], 0);
  }

  void emit_body(const Function& function) {
    for (size_t i = 0; i < function.body.size(); ++i) emit(function.body[i], int(i) + 1);
  }

  void emit_loop(const Function& step) {
    const Xbyak::Reg64 saved[] = {rbx, rbp, r12, r13, r14, r15};
    for (const Xbyak::Reg64& reg : saved) push(reg);
    mov(rbx, rdi);
    mov(r12, qword[field(offsetof(Registers, slots))]);
    mov(r14, qword[field(offsetof(Registers, depth_left))]);
    mov(r15, qword[field(offsetof(Registers, stop))]);
    mov(rbp, qword[field(offsetof(Registers, count))]);
    xor_(r13d, r13d);
    open_frame();
    for (const Carried& carried : program_.carried) store(carried.current, in(carried.home, xmm0));

    Label again;
    align(32);
    L(again);
    if (program_.has_routines) begin_step();
    emit_body(step);
    if (!step.results.empty()) {
      mov(rax, qword[field(offsetof(Registers, numbers))]);
      vmovsd(ptr[rax + r13 * sizeof(double)], in(step.results[0], xmm0));
    }
    for (const Carried& carried : program_.carried) store(carried.current, in(carried.next, xmm0));
    inc(r13);
    cmp(r13, rbp);
    jb(again);

    // A failed routine has not kept the registers, but then each carried number also lies on the stack.
    L(*failed_);
    for (const Carried& carried : program_.carried) {
      const Location& place = (*places_)[carried.current];
      if (place.offset != Location::kNone) vmovsd(xmm0, ptr[rsp + place.offset]);
      vmovsd(memory_of(carried.home), place.offset != Location::kNone ? xmm0 : Xmm(place.reg));
    }
    release_owners();
    mov(rax, r13);
    add(rsp, places_->frame_size);
    for (auto reg = std::rbegin(saved); reg != std::rend(saved); ++reg) pop(*reg);
    ret();
  }

  // Tells the routines which step this is, and keeps what a failure must set back.
  void begin_step() {
    Label is_no_fill;
    mov(qword[field(offsetof(Registers, index))], r13);
    mov(rax, qword[field(offsetof(Registers, draws))]);
    mov(rcx, qword[field(offsetof(Registers, row))]);
    test(rcx, rcx);
    jz(is_no_fill);
    mov(rdx, qword[field(offsetof(Registers, first_row))]);
    add(rdx, r13);
    mov(dword[rcx], edx);
    mov(qword[rax], 0);
    L(is_no_fill);
    mov(rax, qword[rax]);
    mov(qword[field(offsetof(Registers, draws_before_step))], rax);
  }

  RegExp argument_at(size_t index) const { return field(offsetof(Registers, arguments) + index * sizeof(Value)); }
  bool is_in_scratch(std::span<const Ref> formals, size_t index) const {
    return index < kScratchRegisters && !(formals[index].is_local() && program_.is_box(formals[index]));
  }

  // Hands values over to a function's parameters, or from its results.
  void pass(std::span<const Ref> formals, std::span<const Ref> actuals) {
    for (size_t i = actuals.size(); i-- > 0;) {
      if (is_in_scratch(formals, i)) {
        load(Xmm(int(i)), actuals[i]);
      } else if (formals[i].is_local() && program_.is_box(formals[i])) {
        copy_borrowed(argument_at(i), box_at(actuals[i], rdx));
      } else {
        vmovsd(ptr[argument_at(i)], in(actuals[i], xmm0));
      }
    }
  }

  void receive(std::span<const Ref> formals) {
    for (size_t i = 0; i < formals.size(); ++i) {
      if (is_in_scratch(formals, i)) {
        store(formals[i], Xmm(int(i)));
      } else if (program_.is_box(formals[i])) {
        copy_borrowed(box_at(formals[i], rdx), argument_at(i));
      } else {
        vmovsd(xmm0, ptr[argument_at(i)]);
        store(formals[i], xmm0);
      }
    }
  }

  void emit_recursive(const Function& function, Label& entry) {
    Label refused;
    align(32);
    L(entry);
    cmp(rsp, qword[field(offsetof(Registers, stack_floor))]);
    jb(refused);
    open_frame();
    if (places_->depth_offset != Location::kNone) mov(qword[rsp + places_->depth_offset], r14);
    L(*(restart_ = &new_label()));
    cmp(r14, function.depth);
    jl(*failed_);
    cmp(byte[r15], 0);
    jne(*failed_);
    receive(function.parameters);
    emit_body(function);
    if (places_->owner_count > 0) {
      release_owners();
      for (const Ref result : function.results) {
        if (is_in_register(result)) vmovsd(target(result), memory_of(result));
      }
    }
    pass(function.results, function.results);
    if (places_->depth_offset != Location::kNone) mov(r14, qword[rsp + places_->depth_offset]);
    add(rsp, places_->frame_size);
    mov(eax, 1);
    ret();

    L(*failed_);
    release_owners();
    add(rsp, places_->frame_size);
    L(refused);
    xor_(eax, eax);
    ret();
  }

  // Calls `snap` on xmm0 and xmm1, and keeps the allocated registers.
  void emit_snap_thunk() {
    constexpr int kRoom = (kRegisters - kScratchRegisters + 1) * sizeof(double);
    L(snap_thunk_);
    sub(rsp, kRoom);
    for (int reg = kScratchRegisters; reg < kRegisters; ++reg)
      vmovsd(ptr[rsp + (reg - kScratchRegisters) * 8], Xmm(reg));
    call_address(reinterpret_cast<const void*>(snap));
    for (int reg = kScratchRegisters; reg < kRegisters; ++reg)
      vmovsd(Xmm(reg), ptr[rsp + (reg - kScratchRegisters) * 8]);
    add(rsp, kRoom);
    ret();
  }

  // Numbers that agree in 15 digits are fewer than 256 doubles apart, so all others skip the call.
  void emit_snap(const Xmm& out, const Xmm& a, const Xmm& b) {
    Label& done = new_label();
    vpsubq(xmm3, a, b);
    vmovq(rax, xmm3);
    mov(rcx, rax);
    neg(rax);
    cmovs(rax, rcx);
    dec(rax);
    vmovaps(out, a);
    cmp(rax, 256);
    jb(out_of_line([=, this, &done] {
      vmovaps(xmm0, a);
      vmovaps(xmm1, b);
      call(snap_thunk_);
      vmovaps(out, xmm0);
      jmp(done);
    }));
    L(done);
  }

  // Jumps if the condition is `wanted`. A comparison with NaN is false.
  void jump_if(bool wanted, Ref condition, Label& to) {
    const Instruction* test = condition.is_local() ? (*places_)[condition].fused : nullptr;
    if (!test) {
      vucomisd(in(condition, xmm0), number(0));
      return wanted ? jne(to) : je(to);
    }
    const Ref a = test->operands.front();
    const Ref b = test->operands.back();
    if (test->op == Op::negation) return jump_if(!wanted, a, to);
    if (test->op == Op::both || test->op == Op::either) {
      const bool decides = test->op == Op::either;
      Label past;
      jump_if(decides, a, decides == wanted ? to : past);
      jump_if(wanted, b, to);
      return L(past);
    }
    const Xmm first = in(a, xmm0);
    if (test->op == Op::is_finite) {
      vsubsd(xmm1, first, first);
      vucomisd(xmm1, xmm1);
      return wanted ? jnp(to) : jp(to);
    }
    vucomisd(in(b, xmm1), first);
    if (test->op == Op::less) return wanted ? ja(to) : jbe(to);
    if (test->op == Op::less_equal) return wanted ? jae(to) : jb(to);
    wanted ? je(to) : jne(to);  // the operands of an equality are finite
  }

  void compare(const Xmm& mask, const Instruction& test) {
    const uint8_t predicate = test.op == Op::less ? kLess : test.op == Op::equal ? kEqual : kLessEqual;
    vcmpsd(mask, in(test.operands[0], xmm1), in(test.operands[1], xmm2), predicate);
  }

  void emit_arithmetic(const Instruction& step, const Xmm& out) {
    if (step.op >= Op::less && step.op <= Op::equal) {
      compare(out, step);
      return vandpd(out, out, number(1));
    }
    const Xmm a = in(step.operands.front(), xmm1);
    const Xmm b = step.operands.size() > 1 ? in(step.operands[1], xmm2) : a;
    // clang-format off
    switch (step.op) {
      case Op::add: return vaddsd(out, a, b);
      case Op::subtract: return vsubsd(out, a, b);
      case Op::multiply: return vmulsd(out, a, b);
      case Op::divide: return vdivsd(out, a, b);
      case Op::minimum: return vminsd(out, a, b);
      case Op::maximum: return vmaxsd(out, a, b);
      case Op::negate: return vxorpd(out, a, number(-0.0));
      case Op::absolute: return vandpd(out, a, bits(INT64_MAX));
      case Op::square_root: return vsqrtsd(out, a, a);
      case Op::floor: return vroundsd(out, a, a, kRoundDown);
      case Op::truncate: return vroundsd(out, a, a, kRoundToZero);
      case Op::snap: return emit_snap(out, a, b);
      case Op::both: return vandpd(out, a, b);
      case Op::either: return vorpd(out, a, b);
      case Op::negation: return vxorpd(out, a, number(1));
      default: break;
    }
    // clang-format on
    SHEAF_ASSERT(step.op == Op::is_finite);
    vandpd(out, a, bits(INT64_MAX));
    vcmpsd(out, out, number(DBL_MAX), kLessEqual);
    vandpd(out, out, number(1));
  }

  void emit_routine(const Instruction& step, int position) {
    Label past;
    // An invariant that only some steps need is evaluated by the first of them.
    if (step.is_once) {
      cmp(qword[box_at(step.result, rdx)], 0);
      jne(past);
    }
    for (size_t i = 0; i < step.operands.size(); ++i) {
      lea(rax, ptr[box_at(step.operands[i], rax)]);
      mov(qword[rsp + i * sizeof(Value*)], rax);
    }
    mov(qword[field(offsetof(Registers, depth_left))], r14);
    mov(rdi, rbx);
    mov(rsi, std::bit_cast<uint64_t>(&step));
    lea(rdx, ptr[box_at(step.result, rdx)]);
    mov(rcx, rsp);
    call_address(reinterpret_cast<const void*>(step.routine));
    test(al, al);
    jz(*failed_);
    reload_after_call(position);
    L(past);
  }

  void emit_call(const Instruction& step, int position) {
    pass(program_.functions[step.number].parameters, step.operands);
    sub(r14, step.depth + 1);
    call(entries_[step.number]);
    add(r14, step.depth + 1);
    test(eax, eax);
    jz(*failed_);
    reload_after_call(position);
    receive(step.results);
  }

  // What a load or a store points at. This uses rax and rcx.
  RegExp element_at(const Instruction& step, int width) {
    mov(rax, qword[box_at(step.operands[0], rdx) + kPayload]);
    const RegExp first = rax + step.number * width;
    if (step.operands.size() == 1) return first;
    const double fixed = step.operands[1].is_constant() ? program_.constants[step.operands[1].index].number() : NAN;
    if (std::abs(fixed) <= kMaxArraySize) return first + ptrdiff_t(fixed) * width;
    vcvttsd2si(rcx, in(step.operands[1], xmm1));
    return first + rcx * width;
  }

  void emit_contents(const Instruction& step) {
    const auto shape = std::bit_cast<Shape>(step.number);
    Label& failed = failure(step.site);
    const auto require = [&](const Xbyak::Address& field, uint32_t wanted) {
      cmp(field, wanted);
      jne(failed);
    };
    const RegExp box = box_at(step.operands[0], rdx);
    require(byte[box], uint8_t(shape.type));
    mov(rax, qword[box + kPayload]);
    if (shape.type == sheaf::Type::text) {
      test(dword[rax + text_.word], text_.ascii_mask);
      jz(failed);
      add(rax, sizeof(Text));
    } else {
      require(byte[rax + array_.is_deferred], 0);
      if (shape.rows != 0) require(dword[rax + array_.rows], shape.rows);
      if (shape.columns != 0) require(dword[rax + array_.columns], shape.columns);
      if (shape.is_plain) {
        require(byte[rax + array_.is_numeric], 1);
        movzx(ecx, word[rax + array_.format]);
        cmp(ecx, shape.format.id());
        jne(failed);
      }
      mov(rax, qword[rax + array_.data]);
    }
    mov(qword[box_at(step.result, rdx) + kPayload], rax);
  }

  // Leaves the number that an instruction gives in `out`.
  void emit_number(const Instruction& step, const Xmm& out, int position) {
    const std::vector<Ref>& operands = step.operands;
    switch (step.op) {
      case Op::select:
        if (const Instruction* test = operands[0].is_local() ? (*places_)[operands[0]].fused : nullptr) {
          compare(xmm3, *test);
        } else {
          vcmpsd(xmm3, in(operands[0], xmm1), number(0), kNotEqual);
        }
        return vblendvpd(out, in(operands[2], xmm1), in(operands[1], xmm2), xmm3);
      case Op::kernel:
        for (size_t i = 0; i < 3; ++i)
          i < operands.size() ? load(Xmm(int(i)), operands[i]) : vmovsd(Xmm(int(i)), number(NAN));
        call_address(reinterpret_cast<const void*>(step.kernel));
        reload_after_call(position);
        return vmovaps(out, xmm0);
      case Op::stream_number:
        mov(rax, qword[field(offsetof(Registers, streams) + step.number * sizeof(void*))]);
        return vmovsd(out, ptr[rax + r13 * sizeof(double)]);
      case Op::copy:
        return load(out, operands[0]);
      case Op::unbox: {
        const RegExp box = box_at(operands[0], rdx);
        cmp(dword[box], uint32_t(step.number));
        jne(failure(step.site));
        return vmovsd(out, ptr[box + kPayload]);
      }
      case Op::has_type:
        xor_(eax, eax);
        cmp(byte[box_at(operands[0], rdx)], uint8_t(step.number));
        sete(al);
        return from_integer(out);
      case Op::load_number:
        return vmovsd(out, ptr[element_at(step, sizeof(double))]);
      case Op::load_byte:
        movzx(eax, byte[element_at(step, 1)]);
        return from_integer(out);
      case Op::extent:
        mov(rax, qword[box_at(operands[0], rdx) + kPayload]);
        if (const auto which = routines::Extent(step.number); which == routines::Extent::bytes) {
          mov(eax, dword[rax + text_.word]);
          and_(eax, text_.size_mask);
        } else {
          mov(eax, dword[rax + (which == routines::Extent::rows ? array_.rows : array_.columns)]);
        }
        return from_integer(out);
      default:
        emit_arithmetic(step, out);
    }
  }

  void from_integer(const Xmm& out) {
    vxorps(out, out, out);
    vcvtsi2sd(out, out, eax);
  }

  void emit(const Instruction& step, int position) {
    switch (step.op) {
      case Op::guard:
        return jump_if(false, step.operands[0], failure(step.site));
      case Op::begin_if:
        return jump_if(false, step.operands[0], *open_branches_.emplace_back(&new_label()));
      case Op::begin_else: {
        Label& otherwise = *std::exchange(open_branches_.back(), &new_label());
        jmp(*open_branches_.back());
        return L(otherwise);
      }
      case Op::end_if:
        L(*open_branches_.back());
        return open_branches_.pop_back();
      case Op::tail_call:
        pass(program_.functions[step.number].parameters, step.operands);
        sub(r14, step.depth + 1);
        return jmp(*restart_);
      case Op::begin_loop:
        cmp(byte[r15], 0);  // short loops within each other can take long
        jne(*failed_);
        return L(*open_loops_.emplace_back(&new_label(), &new_label()).first);
      case Op::end_loop:
        jump_if(true, step.operands[0], *open_loops_.back().first);
        L(*open_loops_.back().second);
        return open_loops_.pop_back();
      case Op::stop:
        if (!open_loops_.empty()) return jmp(*open_loops_.back().second);
        mov(r13, NativeCode::kStopped);
        return jmp(*failed_);
      case Op::routine:
        return emit_routine(step, position);
      case Op::call:
        return emit_call(step, position);
      case Op::contents:
        return emit_contents(step);
      case Op::store_number: {
        const Xmm number = in(step.operands[2], xmm0);
        return vmovsd(ptr[element_at(step, sizeof(double))], number);
      }
      case Op::box:
        mov(eax, uint32_t(step.number));
        mov(qword[box_at(step.result, rdx)], rax);
        return vmovsd(ptr[box_at(step.result, rdx) + kPayload], in(step.operands[0], xmm0));
      case Op::stream_value:
        imul(rdx, r13, sizeof(Value));
        add(rdx, qword[field(offsetof(Registers, streams) + step.number * sizeof(void*))]);
        return copy_borrowed(box_at(step.result, rdx), rdx);
      default:
        if (program_.is_box(step.result)) return copy_borrowed(box_at(step.result, rdx), box_at(step.operands[0], rdx));
        if ((*places_)[step.result].fused) return;
        emit_number(step, target(step.result), position);
        store(step.result, target(step.result));
    }
  }

  const TypedProgram& program_;
  const ArrayLayout array_ = array_layout();
  const TextLayout text_ = text_layout();
  std::vector<Label> entries_;
  Label snap_thunk_;
  std::map<uint64_t, Label> numbers_;
  std::deque<Label> labels_;
  // These belong to the function being emitted.
  const Allocation* places_ = nullptr;
  Label* failed_ = nullptr;
  Label* restart_ = nullptr;
  std::vector<Label*> open_branches_;
  std::vector<std::pair<Label*, Label*>> open_loops_;  // where each begins and ends
  std::vector<std::pair<Label*, std::function<void()>>> cold_;
};

size_t most_bytes(const TypedProgram& program) {
  constexpr size_t kForEachInstruction = 384;
  constexpr size_t kForEachOperand = 64;
  size_t bytes = 1024 + program.carried.size() * 2 * kForEachOperand;
  for (const Function& function : program.functions) {
    bytes += 1024 + (function.parameters.size() + function.results.size()) * kForEachOperand;
    for (const Instruction& step : function.body) {
      bytes += kForEachInstruction + (step.operands.size() + step.results.size()) * kForEachOperand;
    }
  }
  return bytes;
}

}  // namespace

bool NativeCode::is_available() {
  const char* setting = std::getenv("SHEAF_NATIVE");
  return __builtin_cpu_supports("avx") && !(setting && std::strcmp(setting, "0") == 0);
}

std::unique_ptr<NativeCode> NativeCode::compile(const TypedProgram& program) {
  constexpr size_t kPage = 4096;
  const size_t room = (most_bytes(program) + kPage - 1) / kPage * kPage;
  void* pages = mmap(nullptr, room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) return nullptr;
  auto code = std::make_unique<NativeCode>(pages, room);
  Emitter(program, {static_cast<uint8_t*>(pages), room}).emit_all();
  return mprotect(pages, room, PROT_READ | PROT_EXEC) == 0 ? std::move(code) : nullptr;
}

#endif

}  // namespace sheaf::typed
