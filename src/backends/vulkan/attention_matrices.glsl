// Attention among packed rows, on cooperative matrices. A workgroup has one head, and takes 64 keys at a time.
//
// A running softmax would need each row of a matrix by itself. So a first pass over the keys finds the highest scores,
// and the second then treats all elements alike. The values get further columns of ones, which sum the weights.

BINDINGS
  READS(0, queries) WRITES(1, result) READS(2, padding) READS(4, cache0)
PARAMETERS(AttentionParameters)

// Each has 8 halves more than a row needs, so that rows fall in different banks.
CONSTANT(kKeyStride, BLOCK + 8)
CONSTANT(kValueStride, BLOCK + 16 + 8)
CONSTANT(kWeightStride, 16 + 8)
CONSTANT(kValuesAt, 64 * kKeyStride)
CONSTANT(kQuads, 4 * 64 / kThreads)
// The queries at first, and then keys and values.
SHARED(float16_t, halves, kValuesAt + 64 * kValueStride)
SHARED(float16_t, weights, kTileRows * kWeightStride)

#define FIRST_ROW ((p.first_y + GROUP_Y) * kTileRows)
#define RESULT_ROW(i) (FIRST_ROW + i * kTeams + TEAM)
#define RESULT_BLOCK(i) GROUP_X
#define HAS_RESULT(i) (RESULT_ROW(i) < p.rows)
#define LANE_ORDER xzyw
#define LIVE_TILES ((p.rows + 63) / 64)
#define OWN_SLOT(i) ((i * kThreads + THREAD) / 4)
// The highest weight is 2 to this power, so that the lowest that matter are still normal halves.
#define HEADROOM 14.0f

// This thread's share of the next 64 keys and values. Slots after the last are copies of it.
uvec4 key_bytes[kQuads];
float key_scales[kQuads];
uvec4 value_bytes[kQuads];
float value_scales[kQuads];
int slots_left;

#define FETCH(kind, from, blocks, first_block, first_slot, end_slot)                                   \
  slots_left = end_slot - (first_slot);                                                                \
  UNROLL for (int i = 0; i < kQuads; ++i) {                                                            \
    const int slot = min(first_slot + OWN_SLOT(i), end_slot - 1);                                      \
    kind##_bytes[i] = load_quad(from, bytes_at(slot, blocks, first_block + GROUP_X) + THREAD % 4);     \
    kind##_scales[i] = load_float(from, scale_at(slot, blocks, first_block + GROUP_X));                \
  }
#define FETCH_TILE(kind, live_first, padding_first)                                                    \
  if (tile < LIVE_TILES) {                                                                             \
    FETCH(kind, cache0, p.source_blocks, live_first, tile * 64, p.rows)                                \
  } else {                                                                                             \
    FETCH(kind, padding, 2 * p.heads, padding_first, p.rows + (tile - LIVE_TILES) * 64, p.padded_slots) \
  }
void fetch_keys(int tile) { FETCH_TILE(key, p.key_first, 0) }
void fetch_values(int tile) { FETCH_TILE(value, p.value_first, p.heads) }

void share_keys() {
  UNROLL for (int i = 0; i < kQuads; ++i) {
    STORE_SCALED(halves, OWN_SLOT(i) * kKeyStride + THREAD % 4 * 16, key_bytes[i], key_scales[i])
  }
}

void share_values() {
  UNROLL for (int i = 0; i < kQuads; ++i) {
    const int at = kValuesAt + OWN_SLOT(i) * kValueStride;
    const float exists = OWN_SLOT(i) < slots_left ? 1.0f : 0.0f;
    STORE_SCALED(halves, at + THREAD % 4 * 16, value_bytes[i], exists * value_scales[i])
    UNROLL for (int j = 0; j < 4; ++j) halves[at + BLOCK + THREAD % 4 * 4 + j] = float16_t(exists);
  }
}

// Sets `scores` to those of kN keys.
#define SCORE(first_key)                                                               \
  Accumulator scores[kDown];                                                           \
  UNROLL for (int m = 0; m < kDown; ++m) scores[m] = Accumulator(0.0f);                \
  UNROLL for (int k = 0; k < BLOCK / kK; ++k) {                                        \
    Right some;                                                                        \
    coopMatLoad(some, halves, (first_key) * kKeyStride + k * kK, kKeyStride, BY_COLUMNS); \
    UNROLL for (int m = 0; m < kDown; ++m) {                                           \
      scores[m] = coopMatMulAdd(own_queries[k * kDown + m], some, scores[m]);          \
    }                                                                                  \
  }

MAIN
  const int tiles = LIVE_TILES + max(p.padded_slots - p.rows + 63, 0) / 64;
  fetch_keys(0);
  for (int at = THREAD; at < 4 * kTileRows; at += kThreads) {
    const int row = min(FIRST_ROW + at / 4, p.rows - 1);
    const uvec4 bytes = load_quad(queries, bytes_at(row, p.query_blocks, p.query_first + GROUP_X) + at % 4);
    const float scale = SCORE_SCALE * load_float(queries, scale_at(row, p.query_blocks, p.query_first + GROUP_X));
    STORE_SCALED(halves, at / 4 * kKeyStride + at % 4 * 16, bytes, scale)
  }
  BARRIER;
  Left own_queries[BLOCK / kK * kDown];
  UNROLL for (int i = 0; i < BLOCK / kK * kDown; ++i) {
    const int at = (OWN_FIRST_ROW + i % kDown * kM) * kKeyStride + i / kDown * kK;
    coopMatLoad(own_queries[i], halves, at, kKeyStride, BY_ROWS);
  }

  Accumulator highest[kDown];
  UNROLL for (int m = 0; m < kDown; ++m) highest[m] = Accumulator(HIDDEN);
  for (int tile = 0; tile < tiles; ++tile) {
    BARRIER;
    share_keys();
    BARRIER;
    fetch_keys(tile + 1 < tiles ? tile + 1 : 0);
    UNROLL for (int key = 0; key < 64; key += kN) {
      SCORE(key)
      UNROLL for (int m = 0; m < kDown; ++m) {
        UNROLL for (int i = 0; i < highest[m].length(); ++i) highest[m][i] = max(highest[m][i], scores[m][i]);
      }
    }
  }

  fetch_values(0);
  UNROLL for (int m = 0; m < kDown; ++m) coopMatStore(highest[m], peaks, (OWN_FIRST_ROW + m * kM) * kN, kN, BY_ROWS);
  BARRIER;
  for (int row = THREAD; row < kTileRows; row += kThreads) {
    float peak = HIDDEN;
    for (int n = 0; n < kN; ++n) peak = max(peak, peaks[row * kN + n]);
    for (int n = 0; n < kN; ++n) peaks[row * kN + n] = peak - HEADROOM;
  }
  BARRIER;
  UNROLL for (int m = 0; m < kDown; ++m) coopMatLoad(highest[m], peaks, (OWN_FIRST_ROW + m * kM) * kN, kN, BY_ROWS);

  Accumulator sums[kDown * kAcross];
  Accumulator masses[kDown];
  UNROLL for (int i = 0; i < kDown * kAcross; ++i) sums[i] = Accumulator(0.0f);
  UNROLL for (int m = 0; m < kDown; ++m) masses[m] = Accumulator(0.0f);
  for (int tile = 0; tile < tiles; ++tile) {
    BARRIER;
    share_keys();
    share_values();
    BARRIER;
    fetch_keys(min(tile + 1, tiles - 1));
    fetch_values(min(tile + 1, tiles - 1));
    for (int first_key = 0; first_key < 64; first_key += 16) {
      // Only through memory can an accumulator become a factor.
      UNROLL for (int key = 0; key < 16; key += kN) {
        SCORE(first_key + key)
        UNROLL for (int m = 0; m < kDown; ++m) {
          UNROLL for (int i = 0; i < scores[m].length(); ++i) scores[m][i] = exp2(scores[m][i] - highest[m][i]);
          coopMatStore(coopmat<float16_t, gl_ScopeSubgroup, kM, kN, gl_MatrixUseAccumulator>(scores[m]), weights,
                       (OWN_FIRST_ROW + m * kM) * kWeightStride + key, kWeightStride, BY_ROWS);
        }
      }
      subgroupBarrier();
      UNROLL for (int key = 0; key < 16; key += kK) {
        Left own[kDown];
        UNROLL for (int m = 0; m < kDown; ++m) {
          coopMatLoad(own[m], weights, (OWN_FIRST_ROW + m * kM) * kWeightStride + key, kWeightStride, BY_ROWS);
        }
        const int at = kValuesAt + (first_key + key) * kValueStride;
        Right some;
        UNROLL for (int n = 0; n < kAcross; ++n) {
          coopMatLoad(some, halves, at + n * kN, kValueStride, BY_ROWS);
          UNROLL for (int m = 0; m < kDown; ++m) sums[m * kAcross + n] = coopMatMulAdd(own[m], some, sums[m * kAcross + n]);
        }
        coopMatLoad(some, halves, at + BLOCK, kValueStride, BY_ROWS);
        UNROLL for (int m = 0; m < kDown; ++m) masses[m] = coopMatMulAdd(own[m], some, masses[m]);
      }
      subgroupBarrier();
    }
  }
  UNROLL for (int i = 0; i < kDown * kAcross; ++i) sums[i] = sums[i] / masses[i / kAcross];
