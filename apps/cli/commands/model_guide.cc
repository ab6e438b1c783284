#include "commands/model_guide.h"

#include <algorithm>
#include <array>
#include <vector>

#include "text_table.h"

namespace fluister::cli {
namespace {

constexpr auto kNamesBySize =
    std::to_array<std::string_view>({"tiny", "tiny.en", "base", "base.en", "distil-small.en", "distil-medium.en",
                                     "small", "small.en", "distil-large-v2", "distil-large-v3", "distil-large-v3.5",
                                     "parakeet", "medium", "medium.en", "turbo", "large-v1", "large-v2", "large-v3"});

constexpr const char* kLegend = R"(
Memory, CPU speed and word error rate (WER, lower is better) were measured with fluister on two
cores; - means not measured. English is one audiobook chapter, so take it as a rough guide.
CPU speed is relative to small. GPU speed is published by OpenAI for an A100, relative to large.
For English only: tiny.en, base.en, small.en, medium.en, distil-small.en, distil-medium.en,
distil-large-v2, distil-large-v3 and distil-large-v3.5. Older: large-v1, large-v2.
large is another name for large-v3, and large-v3-turbo for turbo.
For English and 24 other European languages, parakeet is the best choice on a CPU.
Choose a model with -m NAME. It is downloaded on first use. turbo and parakeet cannot translate.
)";

}  // namespace

// docs/models.md gives the source of each column. Update the figures when docs/performance.md changes.
std::string format_model_guide() {
  const std::vector<TableRow> rows = {
      {"Model", "Download", "Memory", "Languages", "CPU speed", "GPU speed", "WER English", "WER other"},
      {"tiny", "155 MB", "0.2 GB", "99", "4x", "10x", "6.2%", "28%"},
      {"base", "295 MB", "0.3 GB", "99", "2x", "7x", "2.9%", "19%"},
      {"small (default)", "971 MB", "0.5 GB", "99", "1x", "4x", "2.8%", "9%"},
      {"parakeet", "2.51 GB", "0.8 GB", "25", "1.5x", "-", "0.8%", "4%"},
      {"medium", "3.06 GB", "-", "99", "-", "2x", "-", "8%"},
      {"turbo", "1.62 GB", "1.1 GB", "100", "0.4x", "8x", "1.3%", "5%"},
      {"large-v3", "3.09 GB", "-", "100", "-", "1x", "-", "-"},
  };
  return format_columns(rows) + kLegend;
}

std::size_t size_rank(std::string_view short_name) {
  return std::ranges::find(kNamesBySize, short_name) - kNamesBySize.begin();
}

}  // namespace fluister::cli
