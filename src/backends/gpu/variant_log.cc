#include "backends/gpu/variant_log.h"

#include <fmt/ranges.h>

#include <sstream>

namespace fluister::gpu {
namespace {

constexpr const char* kMarker = "trying";
constexpr const char* kFailed = "failed";

}  // namespace

void VariantLog::open(const KeptFiles& files) {
  files_ = files;
  std::istringstream names(files_.find(kFailed));
  for (std::string name; names >> name;) failed_.insert(name);
  if (const std::string crashed = files_.find(kMarker); !crashed.empty()) save(crashed);
}

void VariantLog::begin(const std::string& variant) const {
  // The caller hears of it first, so that it can remove every marker that a cancellation leaves behind.
  if (request_.on_variant) request_.on_variant(variant, files_.path_of(kMarker));
  files_.keep(kMarker, variant);
}

void VariantLog::end() const { files_.remove(kMarker); }

void VariantLog::fail(const std::string& variant, const std::string& message) {
  last_failure_ = message;
  save(variant);
}

void VariantLog::save(const std::string& variant) {
  failed_.insert(variant);
  files_.keep(kFailed, fmt::format("{}", fmt::join(failed_, " ")));
  end();
}

}  // namespace fluister::gpu
