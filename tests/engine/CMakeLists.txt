fluister_test(engine
  SOURCES assignment_test.cc batching_test.cc device_loss_test.cc live_test.cc live_window_test.cc network_test.cc
          passage_test.cc random_model_test.cc real_model_test.cc steering_test.cc user_cases_test.cc
          weight_cache_test.cc window_borders_test.cc window_task_test.cc word_times_test.cc
  LIBRARIES fluister_engine fluister_hub fluister_output fluister_test_models)
