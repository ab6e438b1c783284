#include "text_table.h"

#include <fmt/core.h>

#include <algorithm>

namespace fluister::cli {

std::string format_table(const std::vector<TableRow>& rows) {
  TableRow rule(rows.front().size());
  for (const TableRow& row : rows) {
    for (std::size_t i = 0; i < rule.size(); ++i) rule[i].resize(std::max(rule[i].size(), row[i].size()), '-');
  }
  std::string table;
  const auto add = [&](const TableRow& row) {
    for (std::size_t i = 0; i < rule.size(); ++i) table += fmt::format("| {:<{}} ", row[i], rule[i].size());
    table += "|\n";
  };
  add(rows.front());
  add(rule);
  std::for_each(rows.begin() + 1, rows.end(), add);
  return table;
}

std::string format_columns(const std::vector<TableRow>& rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const TableRow& row : rows) {
    for (std::size_t i = 0; i < widths.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string table;
  for (const TableRow& row : rows) {
    for (std::size_t i = 0; i + 1 < widths.size(); ++i) table += fmt::format("{:<{}}  ", row[i], widths[i]);
    table += row.back() + '\n';
  }
  return table;
}

}  // namespace fluister::cli
