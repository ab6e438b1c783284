#include "text/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <array>
#include <string>

#include "base/errors.h"

namespace fluister {
namespace {

// PCRE2 rejects a null pointer, even for empty text.
PCRE2_SPTR code_units(std::string_view text) { return reinterpret_cast<PCRE2_SPTR>(text.empty() ? "" : text.data()); }

[[noreturn]] void fail_in_pcre2(std::string_view source, int status) {
  std::array<char, 256> message{};
  pcre2_get_error_message(status, reinterpret_cast<PCRE2_UCHAR*>(message.data()), message.size());
  fail(ErrorKind::invalid_argument, "Cannot use the regular expression '{}': {}.", source, message.data());
}

}  // namespace

struct Pattern::Code {
  std::string source;
  std::unique_ptr<pcre2_code, decltype(&pcre2_code_free)> compiled{nullptr, pcre2_code_free};
};

Pattern::Pattern(std::string_view source, Extent extent) {
  const std::uint32_t flags =
      PCRE2_UTF | PCRE2_UCP | PCRE2_ANCHORED | PCRE2_DOTALL | (extent == Extent::whole ? PCRE2_ENDANCHORED : 0);
  int status = 0;
  PCRE2_SIZE offset = 0;
  auto code = std::make_unique<Code>();
  code->source = source;
  code->compiled.reset(pcre2_compile(code_units(source), source.size(), flags, &status, &offset, nullptr));
  if (!code->compiled) fail_in_pcre2(source, status);
  code_ = std::move(code);
}

Pattern::~Pattern() = default;

std::optional<std::size_t> Pattern::match_length(std::string_view text) const {
  // This is not thread_local, because MinGW runs the destructors of such variables after it has freed their memory.
  const std::unique_ptr<pcre2_match_data, decltype(&pcre2_match_data_free)> match(pcre2_match_data_create(1, nullptr),
                                                                                  pcre2_match_data_free);
  if (!match) fail(ErrorKind::out_of_memory, "There is not enough memory to match text.");
  // Skip PCRE2's UTF-8 check, which would scan the rest of a long text again for each word.
  const int status =
      pcre2_match(code_->compiled.get(), code_units(text), text.size(), 0, PCRE2_NO_UTF_CHECK, match.get(), nullptr);
  if (status == PCRE2_ERROR_NOMATCH) return std::nullopt;
  if (status < 0) fail_in_pcre2(code_->source, status);
  return pcre2_get_ovector_pointer(match.get())[1];
}

}  // namespace fluister
