fluister_test(transcribe
  SOURCES assignment_test.cc batching_test.cc device_loss_test.cc family_test.cc live_test.cc live_window_test.cc
          pcm_format_check_test.cc random_model_test.cc real_model_test.cc steering_test.cc user_cases_test.cc
          weight_cache_test.cc wrong_text_test.cc
  LIBRARIES fluister_engine fluister_hub fluister_output fluister_test_models)
