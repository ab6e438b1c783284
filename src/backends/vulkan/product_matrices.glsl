// A matmul for many packed rows, with cooperative matrices. A tile has kOwnRows bands of 64 rows, and each of four
// subgroups computes 32 x 32 of each band. The sums are float32.
//
// The operands go through shared memory in steps. With BYTES, a step is a block, which is multiplied as int8 and then
// scaled. Otherwise it is half a block, dequantized to float16. Each step's operands are loaded from global memory
// during the step before.

CONSTANT(kTileRows, 64 * kOwnRows)
CONSTANT(kResults, kTileRows / kTeams)
#if defined(BYTES)
#define Operand int8_t
CONSTANT(kQuadsInStep, 4)
SHARED(float, scales, kTileRows + BLOCK)
#else
#define Operand float16_t
CONSTANT(kQuadsInStep, 2)
#endif
// `operands` has a line for each row of the tile, and then one for each column. A line has 16 bytes of padding, so that
// lines fall in different banks. The array has the operands' own type, because some drivers miscompute the stride for
// wider types.
CONSTANT(kStride, 20 * kQuadsInStep)
CONSTANT(kQuads, (kTileRows + BLOCK) * kQuadsInStep)
CONSTANT(kOwnQuads, (kQuads + kThreads - 1) / kThreads)
SHARED(Operand, operands, (kTileRows + BLOCK) * kStride)
SHARED(float, peaks, 64 * BLOCK)

CONSTANT(kRowParts, kOwnRows * 32 / kM)
CONSTANT(kColumnParts, 32 / kN)
#define Accumulator coopmat<float, gl_ScopeSubgroup, kM, kN, gl_MatrixUseAccumulator>
#define ROW_OF_PART(m) ((m) * kM / 32 * 64 + own_row + (m) * kM % 32)

uvec4 next_bytes[kOwnQuads];
float next_scales[kOwnQuads];

void load_step(int step) {
  const int block = step * kQuadsInStep / 4;
  const int weights_at = PANEL + block * PANEL_BLOCK_WORDS;
  UNROLL for (int i = 0; i < kOwnQuads; ++i) {
    const int at = min(i * kThreads + THREAD, kQuads - 1);
    const int line = at / kQuadsInStep;
    const int quad = step * kQuadsInStep % 4 + at % kQuadsInStep;
    if (line < kTileRows) {
      next_bytes[i] = load_quad(source, bytes_at(SOURCE_ROW(line), p.source_blocks, block) + quad);
      next_scales[i] = load_float(source, scale_at(SOURCE_ROW(line), p.source_blocks, block));
    } else {
      const int column = line - kTileRows;
      next_bytes[i] = load_quad(weights, weights_at / 4 + quad * BLOCK + column % 4 * 16 + column / 4);
      next_scales[i] = load_float(weights, weights_at + PANEL_SCALES + column);
    }
  }
}

void stage_step() {
  UNROLL for (int i = 0; i < kOwnQuads; ++i) {
    const int at = i * kThreads + THREAD;
    if (at >= kQuads) continue;
    const int first = at / kQuadsInStep * kStride + at % kQuadsInStep * 16;
    UNROLL for (int word = 0; word < 4; ++word) {
#if defined(BYTES)
      const i8vec4 values = unpack8(int(next_bytes[i][word]));
#else
      const f16vec4 values = f16vec4(clamp(unpack_bytes(next_bytes[i][word]) * next_scales[i], -65504.0f, 65504.0f));
#endif
      UNROLL for (int j = 0; j < 4; ++j) operands[first + 4 * word + j] = values[j];
    }
#if defined(BYTES)
    if (at % kQuadsInStep == 0) scales[at / kQuadsInStep] = next_scales[i];
#endif
  }
}

MAIN
  const int own_row = int(gl_SubgroupID) / 2 * 32;
  const int own_column = int(gl_SubgroupID) % 2 * 32;
  Accumulator sums[kRowParts * kColumnParts];
  UNROLL for (int i = 0; i < kRowParts * kColumnParts; ++i) sums[i] = Accumulator(0.0f);

  const int steps = p.source_blocks * 4 / kQuadsInStep;
  load_step(0);
  for (int step = 0; step < steps; ++step) {
    BARRIER;
    stage_step();
    BARRIER;
    load_step(min(step + 1, steps - 1));

    CONSTANT(kDepthParts, 16 * kQuadsInStep / kK)
    coopmat<Operand, gl_ScopeSubgroup, kK, kN, gl_MatrixUseB> columns[kColumnParts * kDepthParts];
    UNROLL for (int i = 0; i < kColumnParts * kDepthParts; ++i) {
      const int line = kTileRows + own_column + i / kDepthParts * kN;
      coopMatLoad(columns[i], operands, line * kStride + i % kDepthParts * kK, kStride,
                  gl_CooperativeMatrixLayoutColumnMajor);
    }
    UNROLL for (int m = 0; m < kRowParts; ++m) {
      coopmat<Operand, gl_ScopeSubgroup, kM, kK, gl_MatrixUseA> rows[kDepthParts];
      UNROLL for (int k = 0; k < kDepthParts; ++k)
        coopMatLoad(rows[k], operands, ROW_OF_PART(m) * kStride + k * kK, kStride, gl_CooperativeMatrixLayoutRowMajor);
      UNROLL for (int n = 0; n < kColumnParts; ++n) {
        const int own = m * kColumnParts + n;
#if defined(BYTES)
#define Integers coopmat<int, gl_ScopeSubgroup, kM, kN, gl_MatrixUseAccumulator>
        Integers exact = Integers(0);
        UNROLL for (int k = 0; k < kDepthParts; ++k) exact = coopMatMulAdd(rows[k], columns[n * kDepthParts + k], exact);
        // A stride of zero repeats the scales in every column, or in every row.
        Accumulator row_scales;
        Accumulator column_scales;
        coopMatLoad(row_scales, scales, ROW_OF_PART(m), 0, gl_CooperativeMatrixLayoutColumnMajor);
        coopMatLoad(column_scales, scales, kTileRows + own_column + n * kN, 0, gl_CooperativeMatrixLayoutRowMajor);
        sums[own] = sums[own] + Accumulator(exact) * row_scales * column_scales;
#else
        UNROLL for (int k = 0; k < kDepthParts; ++k)
          sums[own] = coopMatMulAdd(rows[k], columns[n * kDepthParts + k], sums[own]);
#endif
      }
    }
  }

  vec4 results[kResults];
  UNROLL for (int band = 0; band < kOwnRows; ++band) {
    BARRIER;
    UNROLL for (int i = 0; i < 32 / kM * kColumnParts; ++i) {
      const int at = (own_row + i / kColumnParts * kM) * BLOCK + own_column + i % kColumnParts * kN;
      coopMatStore(sums[band * (32 / kM) * kColumnParts + i], peaks, at, BLOCK, gl_CooperativeMatrixLayoutRowMajor);
    }
    BARRIER;
    UNROLL for (int i = 0; i < 64 / kTeams; ++i) {
      const int at = (i * kTeams + TEAM) * BLOCK + 4 * LANE;
      results[band * (64 / kTeams) + i] = vec4(peaks[at], peaks[at + 1], peaks[at + 2], peaks[at + 3]);
    }
  }
