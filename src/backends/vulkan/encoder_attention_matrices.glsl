// The matmuls of encoder_attention.kernel with cooperative matrices of float16. The subgroups take turns at the tiles
// of a product, and pass it to the lanes through `peaks`.

// A row has 64 float16 values, plus 8 of padding so that rows fall in different banks. The arrays are float16 because
// some drivers miscompute the stride for wider types.
CONSTANT(kStride, 72)
SHARED(float16_t, query_halves, kTileRows * kStride)
SHARED(float16_t, weight_halves, kTileRows * kStride)
SHARED(float16_t, column_halves, 64 * kStride)  // The keys, and later the transposed values.
SHARED(float, peaks, kTileRows * 64)

#define PUT_WORD(to, at, word)                      \
  {                                                 \
    const f16vec2 halves = unpackFloat2x16(word); \
    to[at] = halves.x;                              \
    to[(at) + 1] = halves.y;                        \
  }
#define PUT_BYTES(to, row, quad, bytes)    \
  UNROLL for (int j = 0; j < 8; ++j) \
    PUT_WORD(to, row * kStride + 16 * (quad) + 2 * j, halves_of(bytes[j / 2] >> j % 2 * 8))

#define MULTIPLY(row_halves, sums)                                                                                  \
  for (int part = int(gl_SubgroupID); part < kTileRows / kM * (64 / kN); part += int(gl_NumSubgroups)) {            \
    const int row = part / (64 / kN) * kM;                                                                          \
    const int column = part % (64 / kN) * kN;                                                                       \
    Accumulator sum = Accumulator(0.0f);                                                                            \
    UNROLL for (int k = 0; k < 64; k += kK) {                                                                       \
      coopmat<float16_t, gl_ScopeSubgroup, kM, kK, gl_MatrixUseA> rows;                                             \
      coopmat<float16_t, gl_ScopeSubgroup, kK, kN, gl_MatrixUseB> columns;                                          \
      coopMatLoad(rows, row_halves, row * kStride + k, kStride, gl_CooperativeMatrixLayoutRowMajor);                \
      coopMatLoad(columns, column_halves, column * kStride + k, kStride, gl_CooperativeMatrixLayoutColumnMajor); \
      sum = coopMatMulAdd(rows, columns, sum);                                                                      \
    }                                                                                                               \
    coopMatStore(sum, peaks, row * 64 + column, 64, gl_CooperativeMatrixLayoutRowMajor);                            \
  }                                                                                                                 \
  BARRIER;                                                                                                          \
  UNROLL for (int i = 0; i < kOwnRows; ++i) {                                                                       \
    const int at = (i * kTeams + TEAM) * 64 + 4 * LANE;                                                             \
    sums[i] = vec4(peaks[at], peaks[at + 1], peaks[at + 2], peaks[at + 3]);                                         \
  }
#define Accumulator coopmat<float, gl_ScopeSubgroup, kM, kN, gl_MatrixUseAccumulator>

#define PUT_QUERY(row, quad, bytes) PUT_BYTES(query_halves, row, quad, bytes)
#define PUT_KEY(key, quad, bytes) PUT_BYTES(column_halves, key, quad, bytes)
#define SCORE(scores)              \
  MULTIPLY(query_halves, scores) \
  UNROLL for (int i = 0; i < kOwnRows; ++i) scores[i] *= 128.0f * 128.0f;

#define PUT_WEIGHTS(row, turn, word) PUT_WORD(weight_halves, (row)*kStride + 32 * turn + 2 * LANE, word)
#define PUT_VALUES(turn, pair, channel, word) PUT_WORD(column_halves, (channel)*kStride + 32 * turn + 2 * (pair), word)
#define START_WEIGHING
#define END_TURN
#define END_WEIGHING(sums) MULTIPLY(weight_halves, sums)
