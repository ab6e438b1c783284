// What the kernels on cooperative matrices share. Factors are halves and sums are floats. Each of four subgroups has
// kOwnRows rows of one block of results. Which thread holds which element of a matrix is never assumed.

layout(constant_id = 3) const int kM = 16;
layout(constant_id = 4) const int kN = 16;
layout(constant_id = 5) const int kK = 16;

CONSTANT(kTileRows, 4 * kOwnRows)
CONSTANT(kResults, kTileRows / kTeams)
CONSTANT(kDown, kOwnRows / kM)
CONSTANT(kAcross, BLOCK / kN)
SHARED(float, peaks, kOwnRows * BLOCK)

#define OWN_FIRST_ROW (int(gl_SubgroupID) * kOwnRows)
#define Left coopmat<float16_t, gl_ScopeSubgroup, kM, kK, gl_MatrixUseA>
#define Right coopmat<float16_t, gl_ScopeSubgroup, kK, kN, gl_MatrixUseB>
#define Accumulator coopmat<float, gl_ScopeSubgroup, kM, kN, gl_MatrixUseAccumulator>
#define BY_ROWS gl_CooperativeMatrixLayoutRowMajor
#define BY_COLUMNS gl_CooperativeMatrixLayoutColumnMajor

// Bytes 0 and 2 of a word, over 128. Converting integers is slow, so they become the last bits of the half 8.
f16vec2 even_bytes(uint word) { return unpackFloat2x16((word & 0x00ff00ffu) ^ 0x48804880u) - float16_t(9); }

// Writes a quad's 16 values, each word's in the order 0, 2, 1, 3. A sum over them does not mind.
// The arrays are of single halves, since some drivers count a matrix's stride wrongly in wider types.
#define STORE_SCALED(to, at, bytes, scale)                                \
  UNROLL for (int pair = 0; pair < 8; ++pair) {                           \
    const f16vec2 both = even_bytes(bytes[pair / 2] >> (pair % 2 * 8)) *  \
                         float16_t(min(128.0f * (scale), 65504.0f));      \
    to[(at) + 2 * pair] = both.x;                                         \
    to[(at) + 2 * pair + 1] = both.y;                                     \
  }
