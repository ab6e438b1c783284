// What the host and the kernels agree on. It is C++, GLSL and OpenCL C at once, and so has no guard of its own.

// Rows are whole blocks of this many values, with zeros after the last. A head of attention is one block.
#define BLOCK 64
// A packed row has 16 words of bytes for each block, and then a float for each to multiply them by.
// It is an odd number of cache lines, so that one head's keys do not compete for a set.
#define PACKED_ROW_WORDS(blocks) ((((blocks) + ((blocks) + 15) / 16) | 1) * 16)

// A panel of weights gives one block of results. For each block of depth it has [4 quads][64 columns] of 16 bytes, in
// which column 4 * i + j lies at 16 * j + i, and then the columns' scales. The columns' biases come last.
#define PANEL_SCALES 1024
#define PANEL_BLOCK_WORDS 1088
#define PANEL_WORDS(blocks) ((blocks)*PANEL_BLOCK_WORDS + BLOCK)

// One dispatch serves the caches of so many windows.
#define WINDOWS_IN_DISPATCH 4

// The control buffer starts with these words for each window. A row of a mask has two words for each 64 slots.
#define WINDOW_FIRST_ROW 0
#define WINDOW_ROWS 1
#define WINDOW_CROSS_SLOTS 2
#define WINDOW_SELF_SLOTS 3
#define WINDOW_MASK_AT 4
#define WINDOW_WORDS 5

// Each starts with the number of the first row of workgroups, since a long dispatch is cut into several.
// `x_blocks` is the length of a row of x, and `x_first` the first block of it that is meant.

struct RowsParameters {
  int first_y;
  int width;  // Of the source.
  int source_blocks;
  int source_first;
  int source_first_row;
  int source_rows;
  int blocks;  // That are written.
  int result_blocks;
  int result_first;
  int normalizes;
  int patch_stride;  // If not zero, a result is the three taps of a convolution.
  int taken_at;      // If not negative, where the control buffer lists the source rows.
};

struct ProductParameters {
  int first_y;
  int rows;
  int source_blocks;
  int panels;
  int result_blocks;
  int result_first;
  int applies_gelu;
  int adds_residual;
};

struct AttentionParameters {
  int first_y;
  int rows;
  int heads;
  int query_blocks;
  int query_first;
  int source_blocks;
  int key_first;
  int value_first;
  int padded_slots;
  int first_window;
  int result_blocks;
};

struct StoreParameters {
  int first_y;
  int heads;
  int key_blocks;
  int key_first;
  int value_blocks;
  int value_first;
  int first_window;
  int slots_at;  // Where the control buffer has each row's slot.
};

struct ScoresParameters {
  int first_y;
  int heads;
  int head;
  int query_blocks;
  int first_row;
  int stored;
  int slots;
  int result_blocks;
  int result_first;
};
