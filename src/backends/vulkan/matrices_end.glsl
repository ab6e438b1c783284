// Deals the matrices in `sums` out to the teams, one subgroup's at a time. LANE_ORDER undoes that of the columns.

  vec4 results[kResults];
  UNROLL for (int subgroup = 0; subgroup < 4; ++subgroup) {
    BARRIER;
    if (gl_SubgroupID == subgroup) {
      UNROLL for (int i = 0; i < kDown * kAcross; ++i) {
        coopMatStore(sums[i], peaks, i / kAcross * kM * BLOCK + i % kAcross * kN, BLOCK, BY_ROWS);
      }
    }
    BARRIER;
    UNROLL for (int i = 0; i < kResults / 4; ++i) {
      const int at = (i * kTeams + TEAM) * BLOCK + 4 * LANE;
      results[subgroup * (kResults / 4) + i] = vec4(peaks[at], peaks[at + 1], peaks[at + 2], peaks[at + 3]).LANE_ORDER;
    }
  }
