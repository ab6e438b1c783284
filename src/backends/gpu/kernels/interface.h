// The data layouts that the host and the kernels share. This file is compiled as C++, GLSL and OpenCL C, so it has no
// include guard.

// Rows are padded with zeros to whole blocks of this many values. One attention head is one block.
#define BLOCK 64
// A "packed" row is quantized to int8. It has 16 words of values for each block, followed by one float32 scale for each
// block. Its length is an odd number of cache lines, so that the keys of one head do not compete for a cache set.
#define PACKED_ROW_WORDS(blocks) ((((blocks) + (((blocks) + 15) >> 4)) | 1) * 16)

// A panel of weights has the 64 columns that give one block of results. For each block of depth it has [4 quads][64
// columns] of 16 int8 values, followed by the columns' scales. Column 4 * i + j is stored at position 16 * j + i. The
// columns' biases come at the end of the panel.
#define PANEL_SCALES 1024
#define PANEL_BLOCK_WORDS 1088
#define PANEL_WORDS(blocks) ((blocks)*PANEL_BLOCK_WORDS + BLOCK)
// A panel of float32 weights is [depth][64 columns], followed by the columns' biases.
#define FLOAT_PANEL_BLOCK_WORDS (BLOCK * BLOCK)

#define ACTIVATION_NONE 0
#define ACTIVATION_GELU 1
#define ACTIVATION_SILU 2
#define ACTIVATION_RELU 3

// The tasks of subsample.kernel.
#define IMAGE_FIRST_DEPTHWISE 0
#define IMAGE_DEPTHWISE 1
#define IMAGE_TRANSPOSE 2

// One dispatch can bind the KV caches of this many windows.
#define WINDOWS_IN_DISPATCH 4

// The control buffer starts with these words for each window. A row of a mask has two words for each 64 slots.
#define WINDOW_FIRST_ROW 0
#define WINDOW_ROWS 1
#define WINDOW_CROSS_SLOTS 2
#define WINDOW_SELF_SLOTS 3
#define WINDOW_MASK_AT 4
#define WINDOW_WORDS 5

// The parameters of the kernels. Each struct starts with `first_y`, the index of the first row of workgroups, because a
// long dispatch is cut into several. A field `x_blocks` is the length of a row of the buffer x, and `x_first` is the
// first block of that row to use.

struct RowsParameters {
  int first_y;
  int width;  // The width of the source.
  int source_blocks;
  int source_first;
  int source_first_row;
  int source_rows;
  int blocks;  // The number of blocks to write.
  int result_blocks;
  int result_first;
  int normalizes;
  int patch_stride;  // If not zero, a result row is the three input rows of a convolution (im2col).
  int taken_at;      // If not negative, the offset of the source rows' indices in the control buffer.
};

struct ProductParameters {
  int first_y;
  int rows;
  int source_blocks;
  int panels;
  int result_blocks;
  int result_first;
  int activation;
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
  int parts;  // The number of workgroups that share the keys of one head.
};

struct StoreParameters {
  int first_y;
  int heads;
  int key_blocks;
  int key_first;
  int value_blocks;
  int value_first;
  int first_window;
  int slots_at;  // The offset of the rows' slots in the control buffer.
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

struct ImageParameters {
  int first_y;
  int task;
  int source_rows;
  int source_columns;
  int rows_in_row;  // The number of image rows for each row of the op's result.
  int columns;
  int channels;
};

// For an op that works within each window. All of its values have the same width.
struct WindowParameters {
  int first_y;
  int result_blocks;
  int reach;  // The taps of a convolution, or the most rows that attention's positions allow.
};
