#include "backends/cpu/kernels/int16_sum_jit.h"

#include <xbyak/xbyak.h>
#include <xbyak/xbyak_util.h>

#include <array>
#include <cstddef>

#include "base/errors.h"
#include "base/system.h"

namespace fluister::cpu {
namespace {

using Xbyak::Label;
using Xbyak::Reg64;
using Xbyak::RegExp;
using Xbyak::Xmm;

constexpr int kStepBytes = 4 * kPanelColumns;
constexpr std::size_t kCodeBytes = 96 * 1024;
constexpr int kTotalsBytes = (kTileRows + 1) * kStepBytes;
// In the Windows calling convention, xmm6 to xmm15 are callee-saved.
constexpr int kFirstKeptVector = 6;
constexpr int kKeptVectors = kOnWindows ? 10 : 0;
constexpr int kKeptVectorBytes = 16;

enum class RowKind { activations, probabilities };

class Int16SumJit final : Xbyak::CodeGenerator {
 public:
  using Function = void (*)(const Int8Matmul*);

  explicit Int16SumJit(VectorWidth width)
      : CodeGenerator(kCodeBytes, Xbyak::DontSetProtectRWE), parts_(width == VectorWidth::ymm ? 2 : 1) {
    L(ones_);
    for (int lane = 0; lane < kStepBytes / 2; ++lane) dw(1);
    for (rows_ = 1; rows_ <= kTileRows; ++rows_) {
      multiply[rows_ - 1] = generate(RowKind::activations, kBlockSteps);
      multiply_finely[rows_ - 1] = generate(RowKind::activations, kBlockSteps / 2);
      weigh[rows_ - 1] = generate(RowKind::probabilities, kBlockSteps);
    }
    setProtectModeRE();
  }

  std::array<Function, kTileRows> multiply{};
  std::array<Function, kTileRows> multiply_finely{};
  std::array<Function, kTileRows> weigh{};

 private:
  // A row of the tile has `parts_` vectors.
  int vector_bytes() const { return kStepBytes / parts_; }
  Xmm vector(int index) const { return parts_ == 2 ? Xmm(Xbyak::Ymm(index)) : Xmm(Xbyak::Zmm(index)); }
  Xmm sum(int row, int part) const { return vector(parts_ * row + part); }
  Xmm columns(int part) const { return vector(12 + part); }
  Xmm broadcast() const { return vector(14); }

  // No registers are left for the totals across blocks, so those are on the stack.
  Xbyak::Address total(int row, int part) { return ptr[totals_ + row * kStepBytes + part * vector_bytes()]; }

  void load_columns(const RegExp& from) {
    for (int part = 0; part < parts_; ++part) vmovups(columns(part), ptr[from + part * vector_bytes()]);
  }

  RegExp block_of(int row) const {
    const Reg64& base = row < 3 ? first_rows_ : last_rows_;
    return row % 3 == 0 ? RegExp(base) : base + row_bytes_ * (row % 3);
  }

  template <typename Body>
  void for_each_sum(const Body& body) {
    for (int row = 0; row < rows_; ++row) {
      for (int part = 0; part < parts_; ++part) body(row, part);
    }
  }

  Function generate(RowKind kind, int accumulator_steps) {
    align(64);
    const auto function = getCurr<Function>();
    Xbyak::util::StackFrame frame(this, 1, 10, kTotalsBytes + kKeptVectors * kKeptVectorBytes);
    const auto kept = [&](int index) { return ptr[rsp + kTotalsBytes + index * kKeptVectorBytes]; };
    for (int index = 0; index < kKeptVectors; ++index) vmovups(kept(index), Xmm(kFirstKeptVector + index));
    arguments_ = frame.p[0];
    const std::array registers = {&first_rows_, &last_rows_,   &row_bytes_, &panel_, &blocks_left_,
                                  &column_,     &panels_left_, &totals_,    &out_,   &ahead_};
    for (std::size_t i = 0; i < registers.size(); ++i) *registers[i] = frame.t[i];

    lea(totals_, ptr[rsp + kStepBytes - 1]);
    and_(totals_, -kStepBytes);
    imul(row_bytes_, argument(offsetof(Int8Matmul, blocks)), sizeof(Block));
    mov(panel_, argument(offsetof(Int8Matmul, panels)));
    mov(ahead_, argument(offsetof(Int8Matmul, prefetch_distance)));
    add(ahead_, panel_);
    mov(ahead_step_, argument(offsetof(Int8Matmul, prefetch_step)));
    mov(panels_left_, argument(offsetof(Int8Matmul, panel_count)));
    xor_(column_, column_);
    Label next_panel;
    L(next_panel);
    generate_panel(kind, accumulator_steps);
    if (kind == RowKind::probabilities) {
      add(panel_, argument(offsetof(Int8Matmul, panel_gap)));
      add(ahead_, argument(offsetof(Int8Matmul, panel_gap)));
    }
    add(column_, kPanelColumns * sizeof(float));
    dec(panels_left_);
    jnz(next_panel, T_NEAR);
    for (int index = 0; index < kKeptVectors; ++index) vmovups(Xmm(kFirstKeptVector + index), kept(index));
    vzeroupper();
    return function;
  }

  Xbyak::Address argument(std::size_t offset) { return qword[arguments_ + offset]; }

  void generate_panel(RowKind kind, int accumulator_steps) {
    Label next_block;
    Label first_block;
    Label last_block;
    mov(first_rows_, argument(offsetof(Int8Matmul, rows)));
    lea(last_rows_, ptr[first_rows_ + row_bytes_ * 2]);
    add(last_rows_, row_bytes_);
    mov(blocks_left_, argument(offsetof(Int8Matmul, blocks)));

    L(next_block);
    sum_run(kind, 0, accumulator_steps);
    if (kind == RowKind::probabilities) scale_sums();
    cmp(blocks_left_, argument(offsetof(Int8Matmul, blocks)));
    je(first_block, T_NEAR);
    add_totals(kind);
    L(first_block);
    if (accumulator_steps < kBlockSteps) {
      store_totals();
      sum_run(kind, 1, accumulator_steps);
      add_totals(kind);
    }
    dec(blocks_left_);
    jz(last_block, T_NEAR);
    store_totals();
    add(first_rows_, sizeof(Block));
    add(last_rows_, sizeof(Block));
    jmp(next_block, T_NEAR);

    L(last_block);
    if (kind == RowKind::activations) {
      scale_sums();
      add_bias();
    }
    store_sums();
  }

  void add_totals(RowKind kind) {
    for_each_sum([&](int row, int part) {
      if (kind == RowKind::probabilities) return vaddps(sum(row, part), sum(row, part), total(row, part));
      vpaddd(sum(row, part), sum(row, part), total(row, part));
    });
  }

  void store_totals() {
    for_each_sum([&](int row, int part) { vmovaps(total(row, part), sum(row, part)); });
  }

  // Emits one run of a block's steps. It leaves 32-bit sums in the registers, and advances the panel pointer.
  void sum_run(RowKind kind, int run, int steps) {
    if (kind == RowKind::activations) {
      const std::size_t start = offsetof(Block, start) + run * sizeof(std::int32_t);
      for_each_sum([&](int row, int part) { vpbroadcastd(sum(row, part), ptr[block_of(row) + start]); });
    }
    // Pointing into the middle of four steps keeps the displacements in one byte.
    add(panel_, 2 * kStepBytes);
    for (int step = 0; step < steps; ++step) {
      load_columns(panel_ + (step % 4 - 2) * kStepBytes);
      prefetcht0(step % 2 == 0 ? ptr[ahead_] : ptr[ahead_ + ahead_step_]);
      if (step % 2 == 1) lea(ahead_, ptr[ahead_ + ahead_step_ * 2]);
      if (step % 4 == 3) add(panel_, (step + 1 == steps ? 2 : 4) * kStepBytes);
      for (int row = 0; row < rows_; ++row) {
        vpbroadcastd(broadcast(), ptr[block_of(row) + 4 * (run * steps + step)]);
        for (int part = 0; part < parts_; ++part) add_products(kind, step, row, part);
      }
    }
    const Xmm ones = columns(0);
    vmovups(ones, ptr[rip + ones_]);
    for_each_sum([&](int row, int part) { vpmaddwd(sum(row, part), sum(row, part), ones); });
  }

  // The first source operand of vpmaddubsw is the unsigned one.
  void add_products(RowKind kind, int step, int row, int part) {
    const Xmm sums = sum(row, part);
    const Xmm quad = broadcast();
    const Xmm scratch = part + 1 == parts_ ? quad : vector(15);
    if (kind == RowKind::probabilities && step == 0) return vpmaddubsw(sums, quad, columns(part));
    kind == RowKind::probabilities ? vpmaddubsw(scratch, quad, columns(part))
                                   : vpmaddubsw(scratch, columns(part), quad);
    vpaddw(sums, sums, scratch);
  }

  // Converts the sums to scaled floats, and advances the panel pointer past the columns' scales.
  void scale_sums() {
    load_columns(panel_);
    prefetcht0(ptr[ahead_]);
    add(ahead_, ahead_step_);
    add(panel_, kPanelScaleBytes);
    for_each_sum([&](int row, int part) {
      if (part == 0) vbroadcastss(broadcast(), ptr[block_of(row) + offsetof(Block, scale)]);
      vcvtdq2ps(sum(row, part), sum(row, part));
      vmulps(sum(row, part), sum(row, part), broadcast());
      vmulps(sum(row, part), sum(row, part), columns(part));
    });
  }

  void add_bias() {
    Label done;
    mov(out_, argument(offsetof(Int8Matmul, bias)));
    test(out_, out_);
    jz(done, T_NEAR);
    for_each_sum([&](int row, int part) {
      vaddps(sum(row, part), sum(row, part), ptr[out_ + column_ + part * vector_bytes()]);
    });
    L(done);
  }

  void store_sums() {
    const Reg64& stride = blocks_left_;  // This register is free until the next panel.
    mov(out_, argument(offsetof(Int8Matmul, out)));
    mov(stride, argument(offsetof(Int8Matmul, out_stride)));
    for_each_sum([&](int row, int part) {
      vmovups(ptr[out_ + column_ + part * vector_bytes()], sum(row, part));
      if (part + 1 == parts_) lea(out_, ptr[out_ + stride * sizeof(float)]);
    });
  }

  int parts_;
  int rows_ = 0;
  Label ones_;
  Reg64 arguments_, first_rows_, last_rows_, row_bytes_, panel_, blocks_left_, column_, panels_left_, totals_, out_;
  Reg64 ahead_;
  const Reg64 ahead_step_ = rax;  // Xbyak's StackFrame never allocates this register.
};

const Int16SumJit& int16_sum_jit(VectorWidth width) {
  try {
    if (width == VectorWidth::zmm) {
      static const Int16SumJit wide(width);
      return wide;
    }
    static const Int16SumJit narrow(width);
    return narrow;
  } catch (const Xbyak::Error& error) {
    fail(ErrorKind::device,
         "Cannot generate the kernels: {}. Use the instruction set 'portable', which needs no generated code.",
         error.what());
  }
}

}  // namespace

void multiply_with_int16_sums(VectorWidth width, const Int8Matmul& product) {
  const Int16SumJit& code = int16_sum_jit(width);
  (product.accumulator_steps == kBlockSteps ? code.multiply : code.multiply_finely)[product.row_count - 1](&product);
}

void weigh_values_with_int16_sums(VectorWidth width, const Int8Matmul& product) {
  int16_sum_jit(width).weigh[product.row_count - 1](&product);
}

}  // namespace fluister::cpu
