// For many packed rows, on cooperative matrices. Half a block of depth at a time goes through shared memory, while the
// next is on its way to the registers.

// 32 halves of depth, and 8 more so that rows fall in different banks.
CONSTANT(kStride, 40)
CONSTANT(kRowQuads, (2 * kTileRows + kThreads - 1) / kThreads)
CONSTANT(kColumnQuads, (2 * BLOCK + kThreads - 1) / kThreads)
SHARED(float16_t, row_halves, kTileRows * kStride)
SHARED(float16_t, column_halves, BLOCK * kStride)

#define LANE_ORDER xyzw
// Threads that are left over repeat the reads of others, and store nothing.
#define ROW_QUAD(i) ((i * kThreads + THREAD) % (2 * kTileRows))
#define COLUMN_QUAD(i) ((i * kThreads + THREAD) % (2 * BLOCK))
// Neighbours take neighbouring columns, whose places in shared memory do not collide.
#define COLUMN(i) (COLUMN_QUAD(i) % BLOCK)

uvec4 row_bytes[kRowQuads];
float row_scales[kRowQuads];
uvec4 column_bytes[kColumnQuads];
float column_scales[kColumnQuads];

void fetch(int half_block) {
  const int block = half_block / 2;
  const int first_quad = half_block % 2 * 2;
  UNROLL for (int i = 0; i < kRowQuads; ++i) {
    const int row = SOURCE_ROW(ROW_QUAD(i) / 2);
    row_bytes[i] = load_quad(source, bytes_at(row, p.source_blocks, block) + first_quad + ROW_QUAD(i) % 2);
    row_scales[i] = load_float(source, scale_at(row, p.source_blocks, block));
  }
  const int weights_at = PANEL + block * PANEL_BLOCK_WORDS;
  UNROLL for (int i = 0; i < kColumnQuads; ++i) {
    const int position = COLUMN(i) % 4 * 16 + COLUMN(i) / 4;
    column_bytes[i] = load_quad(weights, weights_at / 4 + (first_quad + COLUMN_QUAD(i) / BLOCK) * BLOCK + position);
    column_scales[i] = load_float(weights, weights_at + PANEL_SCALES + COLUMN(i));
  }
}

void share() {
  UNROLL for (int i = 0; i < kRowQuads; ++i) {
    if (kThreads > 2 * kTileRows && THREAD >= 2 * kTileRows) break;
    STORE_SCALED(row_halves, ROW_QUAD(i) / 2 * kStride + ROW_QUAD(i) % 2 * 16, row_bytes[i], row_scales[i])
  }
  UNROLL for (int i = 0; i < kColumnQuads; ++i) {
    if (kThreads > 2 * BLOCK && THREAD >= 2 * BLOCK) break;
    STORE_SCALED(column_halves, COLUMN(i) * kStride + COLUMN_QUAD(i) / BLOCK * 16, column_bytes[i], column_scales[i])
  }
}

MAIN
  Accumulator sums[kDown * kAcross];
  UNROLL for (int i = 0; i < kDown * kAcross; ++i) sums[i] = Accumulator(0.0f);

  fetch(0);
  for (int half_block = 0; half_block < 2 * p.source_blocks; ++half_block) {
    BARRIER;
    share();
    BARRIER;
    fetch(min(half_block + 1, 2 * p.source_blocks - 1));
    UNROLL for (int k = 0; k < 32; k += kK) {
      Right columns[kAcross];
      UNROLL for (int n = 0; n < kAcross; ++n) {
        coopMatLoad(columns[n], column_halves, n * kN * kStride + k, kStride, BY_COLUMNS);
      }
      UNROLL for (int m = 0; m < kDown; ++m) {
        Left rows;
        coopMatLoad(rows, row_halves, (OWN_FIRST_ROW + m * kM) * kStride + k, kStride, BY_ROWS);
        UNROLL for (int n = 0; n < kAcross; ++n) {
          sums[m * kAcross + n] = coopMatMulAdd(rows, columns[n], sums[m * kAcross + n]);
        }
      }
    }
  }
