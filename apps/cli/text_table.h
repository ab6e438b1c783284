#pragma once

#include <string>
#include <vector>

namespace fluister::cli {

using TableRow = std::vector<std::string>;

// Returns a Markdown table whose columns line up in a terminal. The first row is the header. Cells must be ASCII.
std::string format_table(const std::vector<TableRow>& rows);

// Returns the rows as plain columns, which take less width. Cells must be ASCII.
std::string format_columns(const std::vector<TableRow>& rows);

}  // namespace fluister::cli
