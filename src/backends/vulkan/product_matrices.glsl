// For many packed rows, on cooperative matrices. Both factors are scaled into halves, and summed in floats.
// Each of four subgroups has 32 x 32 of the tile.

layout(constant_id = 3) const int kM = 16;
layout(constant_id = 4) const int kN = 16;
layout(constant_id = 5) const int kK = 16;

CONSTANT(kTileRows, 64)
CONSTANT(kResults, kTileRows / kTeams)
// 32 halves of depth, and 8 more so that rows fall in different banks.
CONSTANT(kStride, 5)
SHARED(uvec4, row_halves, kTileRows * kStride)
SHARED(uvec4, column_halves, BLOCK * kStride)
SHARED(float, peaks, kTileRows * BLOCK)

uvec4 scaled_halves(uint first, uint second, float scale) {
  const vec4 low = clamp(unpack_bytes(first) * scale, -65504.0f, 65504.0f);
  const vec4 high = clamp(unpack_bytes(second) * scale, -65504.0f, 65504.0f);
  return uvec4(pack_halves(low.xy), pack_halves(low.zw), pack_halves(high.xy), pack_halves(high.zw));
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
      row_halves[at / 2 * kStride + at % 2 * 2] = scaled_halves(bytes.x, bytes.y, scale);
      row_halves[at / 2 * kStride + at % 2 * 2 + 1] = scaled_halves(bytes.z, bytes.w, scale);

      const int column = at % 16 * 4 + at % BLOCK / 16;
      bytes = load_quad(weights, weights_at / 4 + first_quad * BLOCK + at);
      scale = load_float(weights, weights_at + PANEL_SCALES + column);
      column_halves[column * kStride + at / BLOCK * 2] = scaled_halves(bytes.x, bytes.y, scale);
      column_halves[column * kStride + at / BLOCK * 2 + 1] = scaled_halves(bytes.z, bytes.w, scale);
    }
    BARRIER;
    UNROLL for (int k = 0; k < 32; k += kK) {
      coopmat<float16_t, gl_ScopeSubgroup, kK, kN, gl_MatrixUseB> columns[32 / kN];
      UNROLL for (int n = 0; n < 32 / kN; ++n) {
        coopMatLoad(columns[n], column_halves, (own_column + n * kN) * kStride + k / 8, kStride,
                    gl_CooperativeMatrixLayoutColumnMajor);
      }
      UNROLL for (int m = 0; m < 32 / kM; ++m) {
        coopmat<float16_t, gl_ScopeSubgroup, kM, kK, gl_MatrixUseA> rows;
        coopMatLoad(rows, row_halves, (own_row + m * kM) * kStride + k / 8, kStride,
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
