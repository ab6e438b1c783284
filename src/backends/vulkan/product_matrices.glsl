// A matmul for many packed rows, with cooperative matrices. Both operands are dequantized to float16, and the sums are
// float32. Each of four subgroups computes 32 x 32 of the tile.

CONSTANT(kTileRows, 64)
CONSTANT(kResults, kTileRows / kTeams)
// A row has 32 float16 values, plus 8 of padding so that rows fall in different banks. The arrays are float16 because
// some drivers miscompute the stride for wider types.
CONSTANT(kStride, 40)
SHARED(float16_t, row_halves, kTileRows * kStride)
SHARED(float16_t, column_halves, BLOCK * kStride)
SHARED(float, peaks, kTileRows * BLOCK)

#define STORE_SCALED(to, at, bytes, scale)                                                         \
  UNROLL for (int word = 0; word < 4; ++word) {                                                    \
    const f16vec4 halves = f16vec4(clamp(unpack_bytes(bytes[word]) * scale, -65504.0f, 65504.0f)); \
    UNROLL for (int j = 0; j < 4; ++j) to[at + 4 * word + j] = halves[j];                          \
  }

#define Accumulator coopmat<float, gl_ScopeSubgroup, kM, kN, gl_MatrixUseAccumulator>

MAIN
  const int own_row = int(gl_SubgroupID) / 2 * 32;
  const int own_column = int(gl_SubgroupID) % 2 * 32;
  Accumulator sums[32 / kM * (32 / kN)];
  UNROLL for (int i = 0; i < 32 / kM * (32 / kN); ++i) sums[i] = Accumulator(0.0f);

  for (int half_block = 0; half_block < 2 * p.source_blocks; ++half_block) {
    const int block = half_block / 2;
    const int first_quad = half_block % 2 * 2;
    const int weights_at = PANEL + block * PANEL_BLOCK_WORDS;
    BARRIER;
    for (int at = THREAD; at < 2 * BLOCK; at += kThreads) {
      const int row = SOURCE_ROW(at / 2);
      uvec4 bytes = load_quad(source, bytes_at(row, p.source_blocks, block) + first_quad + at % 2);
      float scale = load_float(source, scale_at(row, p.source_blocks, block));
      STORE_SCALED(row_halves, at / 2 * kStride + at % 2 * 16, bytes, scale)

      const int column = at % 16 * 4 + at % BLOCK / 16;
      bytes = load_quad(weights, weights_at / 4 + first_quad * BLOCK + at);
      scale = load_float(weights, weights_at + PANEL_SCALES + column);
      STORE_SCALED(column_halves, column * kStride + at / BLOCK * 16, bytes, scale)
    }
    BARRIER;
    UNROLL for (int k = 0; k < 32; k += kK) {
      coopmat<float16_t, gl_ScopeSubgroup, kK, kN, gl_MatrixUseB> columns[32 / kN];
      UNROLL for (int n = 0; n < 32 / kN; ++n) {
        coopMatLoad(columns[n], column_halves, (own_column + n * kN) * kStride + k, kStride,
                    gl_CooperativeMatrixLayoutColumnMajor);
      }
      UNROLL for (int m = 0; m < 32 / kM; ++m) {
        coopmat<float16_t, gl_ScopeSubgroup, kM, kK, gl_MatrixUseA> rows;
        coopMatLoad(rows, row_halves, (own_row + m * kM) * kStride + k, kStride,
                    gl_CooperativeMatrixLayoutRowMajor);
        UNROLL for (int n = 0; n < 32 / kN; ++n) {
          sums[m * (32 / kN) + n] = coopMatMulAdd(rows, columns[n], sums[m * (32 / kN) + n]);
        }
      }
    }
  }

  UNROLL for (int i = 0; i < 32 / kM * (32 / kN); ++i) {
    coopMatStore(sums[i], peaks, (own_row + i / (32 / kN) * kM) * BLOCK + own_column + i % (32 / kN) * kN, BLOCK,
                 gl_CooperativeMatrixLayoutRowMajor);
  }
  BARRIER;
  vec4 results[kResults];
  UNROLL for (int i = 0; i < kResults; ++i) {
    const int at = (i * kTeams + TEAM) * BLOCK + 4 * LANE;
    results[i] = vec4(peaks[at], peaks[at + 1], peaks[at + 2], peaks[at + 3]);
  }
