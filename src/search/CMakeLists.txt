fluister_library(search
  SOURCES alignment.cc decoder_rows.cc grammar.cc grammar_matcher.cc language_ranks.cc logit_rules.cc logits.cc loops.cc strategy.cc
          timed_spans.cc window_search.cc
  PUBLIC fluister_base fluister_text)
target_include_directories(fluister_search SYSTEM PRIVATE ${UTFCPP_INCLUDE_DIR})

fluister_simd_loops(alignment.cc)
fluister_simd_loops(logits.cc)
