#include <future>

#include "hub/hub_fixture.h"
#include "hub/retry_policy.h"

namespace fluister {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

TEST(RetryPolicy, TheWaitDoublesUpToEightSeconds) {
  const HubOptions defaults;
  std::vector<std::chrono::milliseconds> waits;
  waits.reserve(defaults.retries);
  for (int retry = 0; retry < defaults.retries; ++retry) {
    waits.push_back(hub::wait_before_retry(retry, std::nullopt, defaults.first_retry_wait));
  }
  EXPECT_THAT(waits, ElementsAre(1s, 2s, 4s, 8s, 8s));
  EXPECT_EQ(hub::wait_before_retry(1000, std::nullopt, 1s), 8s);
  EXPECT_EQ(hub::wait_before_retry(4, 55s, 1s), 56s);
}

TEST(RetryPolicy, AnExhaustedRateLimitComesBeforeRetryAfter) {
  const auto wait = [](long status, const char* rate_limit, const char* retry_after) {
    const auto seconds = hub::requested_wait({.status = status, .retry_after = retry_after, .rate_limit = rate_limit});
    return seconds ? seconds->count() : -1;
  };
  EXPECT_EQ(wait(429, R"("api";r=0;t=55)", "7"), 55);
  EXPECT_EQ(wait(429, R"("api" ; t = 55 ; r = 0)", ""), 55);
  EXPECT_EQ(wait(429, R"("a";r=0;t=20, "b";r=3;t=90, "c";r=0;t=10)", ""), 20);
  EXPECT_EQ(wait(429, R"("api";r=12;t=55)", "7"), 7);
  EXPECT_EQ(wait(503, R"("api";r=0;t=55)", "7"), 7);
  EXPECT_EQ(wait(503, "", "0"), 0);
  EXPECT_GT(wait(503, "", "99999999999999999999999"), hub::kMaxRequestedWait.count());
  for (const char* other : {"", "-1", "1.5", ";=,", "r=0;t=", "Wed, 21 Oct 2015 07:28:00 GMT"}) {
    EXPECT_EQ(wait(429, other, other), -1) << other;
  }
}

TEST_F(Hub, TemporaryRefusalsAreRetriedForEveryKindOfRequest) {
  for (const int status : {408, 429, 500, 502, 503, 504}) {
    for (const char* request : {"/revision/", "/tree/", "model.safetensors"}) {
      SCOPED_TRACE(request);
      std::filesystem::remove_all(options.cache);
      warnings.clear();
      repository.setback = {.path_part = request, .times = 1, .status = status};
      resolve();
      EXPECT_TRUE(has_right_weights());
      EXPECT_THAT(warnings, ElementsAre(HasSubstr("HTTP " + std::to_string(status))));
    }
  }
}

TEST_F(Hub, OtherRefusalsAreNotRetried) {
  for (const int status : {400, 401, 403, 404, 501}) {
    repository.status = status;
    EXPECT_THAT(resolving(), throws_error(ErrorKind::network, "HTTP " + std::to_string(status)));
    EXPECT_THAT(server.take_requests(), SizeIs(1));
  }
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(Hub, EachWaitIsAnnouncedAndTheSixthFailureIsFinal) {
  options.first_retry_wait = 1ms;
  repository.status = 503;
  EXPECT_THAT(resolving(), throws_error(ErrorKind::network, "HTTP 503"));
  EXPECT_THAT(server.take_requests(), SizeIs(6));
  EXPECT_THAT(warnings, ElementsAre(AllOf(HasSubstr("someone/model"), HasSubstr("HTTP 503"),
                                          HasSubstr("Retry 1 of 5 in 0.001 s")),
                                    HasSubstr("2 of 5 in 0.002 s"), HasSubstr("3 of 5 in 0.004 s"),
                                    HasSubstr("4 of 5 in 0.008 s"), HasSubstr("5 of 5 in 0.008 s")));
}

TEST_F(Hub, ATruncatedApiResponseIsFetchedAgainFromItsStart) {
  repository.setback = {.path_part = "/tree/", .times = 2, .status = 200};
  resolve();
  EXPECT_TRUE(has_right_weights());
  EXPECT_THAT(warnings, SizeIs(2));
}

TEST_F(Hub, ATimeOutBeforeTheFirstByteIsRetried) {
  repository.stalls = true;
  options.stall_timeout = 1s;
  options.on_warning = [&](std::string_view warning) {
    warnings.emplace_back(warning);
    server.serve(whisper_repository());
  };
  resolve();
  EXPECT_TRUE(has_right_weights());
  EXPECT_THAT(warnings, testing::Not(IsEmpty()));
}

TEST_F(Hub, ProgressStartsTheCountOfRetriesAgain) {
  options.retries = 1;
  repository.break_at = 50'000;
  options.on_warning = [&](std::string_view) {
    *repository.break_at += 50'000;
    server.serve(repository);
  };
  resolve();
  EXPECT_THAT(take_weight_offsets(), ElementsAre(0, 50'000, 50'000, 100'000, 100'000, 150'000, 150'000));
  EXPECT_TRUE(has_right_weights());
}

TEST_F(Hub, RestartingFromTheBeginningDoesNotCountAsProgress) {
  repository.ignores_ranges = true;
  repository.break_at = 50'000;
  options.on_progress = [&](const DownloadProgress& progress) {
    if (progress.file != "model.safetensors" || progress.bytes_done != repository.break_at) return;
    repository.break_at = repository.break_at == 50'000 ? 10 : 50'000;
    server.serve(repository);
  };
  EXPECT_THAT(resolving(), throws_error(ErrorKind::network, "run again to resume"));
  EXPECT_THAT(take_weight_offsets(), SizeIs(7));
}

TEST_F(Hub, TheServersWaitIsAnnouncedAndCanBeCancelled) {
  for (const auto& [header, value] : {std::pair("Retry-After", "600"), {"ratelimit", R"("api";r=0;t=600)"}}) {
    Cancellation cancellation;
    options.cancellation = &cancellation;
    std::future<void> canceller;
    options.on_warning = [&](std::string_view warning) {
      EXPECT_THAT(std::string(warning), HasSubstr("Retry 1 of 5 in 600 s"));
      canceller = std::async(std::launch::async, [&] { cancellation.request(); });
    };
    repository.setback = {.times = 1, .status = 429, .headers = {{header, value}}};
    EXPECT_THAT(resolving(), throws_error(ErrorKind::cancelled, ""));
    EXPECT_THAT(server.take_requests(), SizeIs(1));
  }
}

TEST_F(Hub, AServerThatAsksForTooLongAWaitGetsNoRetry) {
  repository.setback = {.times = 1, .status = 503, .headers = {{"Retry-After", "601"}}};
  EXPECT_THAT(resolving(), throws_error(ErrorKind::network, "asks for a wait of 601 s, but the limit is 600 s"));
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(Hub, ARefusedConnectionIsRetriedOnlyIfTheHubHasAnswered) {
  repository.redirect_files_to = FakeHub().endpoint();  // Nothing listens there any more.
  options.retries = 1;
  EXPECT_THAT(resolving(), throws_error(ErrorKind::network, "Check the connection"));
  EXPECT_THAT(warnings, SizeIs(1));

  warnings.clear();
  options.endpoint = repository.redirect_files_to;
  EXPECT_THAT(resolving(), throws_error(ErrorKind::network, "Check the connection"));
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(Hub, AProxyThatRefusesATunnelIsNotRetried) {
  const std::string proxy = environment_variable("https_proxy");
  set_environment_variable("https_proxy", server.endpoint());
  set_environment_variable("no_proxy", "localhost");
  options.endpoint.insert(4, "s");
  EXPECT_THAT(resolving(), throws_error(ErrorKind::network, "CONNECT"));
  EXPECT_THAT(warnings, IsEmpty());
  set_environment_variable("https_proxy", proxy);
}

}  // namespace
}  // namespace fluister
