#include "transcribe/job_queue.h"

#include <gmock/gmock.h>

#include <atomic>
#include <stdexcept>
#include <string>

namespace fluister::cli {
namespace {

using namespace std::chrono_literals;

// The deadline only keeps a broken test from hanging.
void wait_until(const std::function<bool()>& condition) {
  const Clock::time_point deadline = Clock::now() + 1min;
  while (!condition()) {
    ASSERT_TRUE(Clock::now() < deadline);
    std::this_thread::sleep_for(1ms);
  }
}

// Gives a job that must not start enough time to start wrongly.
void linger() { std::this_thread::sleep_for(20ms); }

bool never(std::size_t /*job*/, std::size_t /*running*/) { return false; }

// Returns the warnings of each job, followed by its text or its error.
std::vector<std::string> follow(JobQueue::Plan plan) {
  std::vector<std::string> seen;
  JobQueue queue(std::move(plan));
  while (queue.has_job()) {
    for (auto events = queue.take_events(); !events.empty(); events = queue.take_events()) {
      for (const JobEvent& event : events) seen.push_back(std::get<Warning>(event).message);
    }
    try {
      seen.push_back(queue.take_result().text);
    } catch (const std::runtime_error& error) {
      seen.emplace_back(error.what());
    }
  }
  return seen;
}

TEST(JobQueue, ALimitedNumberOfJobsOvertakeASlowOneAndAllAreReportedInOrder) {
  constexpr std::size_t kJobs = 2 * JobQueue::kMaxWaiting;
  std::atomic<std::size_t> started = 0;
  const auto run = [&](std::size_t job, const JobListener& listener) -> Transcript {
    ++started;
    listener.on_event(Warning{"early " + std::to_string(job)});
    if (job == 3) throw std::runtime_error("failure 3");  // This job fails before it has read its input.
    listener.on_read_to_end();
    if (job == 0) {
      wait_until([&] { return started > JobQueue::kMaxWaiting; });
      linger();
      EXPECT_EQ(started, 1 + JobQueue::kMaxWaiting);
    }
    listener.on_event(Warning{"late " + std::to_string(job)});
    return {.text = "text " + std::to_string(job)};
  };
  std::vector<std::string> expected;
  for (std::size_t job = 0; job < kJobs; ++job) {
    const auto kinds = job == 3 ? std::vector{"early ", "failure "} : std::vector{"early ", "late ", "text "};
    for (const char* kind : kinds) expected.push_back(kind + std::to_string(job));
  }
  EXPECT_EQ(follow({.job_count = kJobs, .run = run, .max_running = 2, .may_start_early = never}), expected);
}

TEST(JobQueue, JobsReadOneAfterTheOtherAndThenRunTogether) {
  std::atomic<std::size_t> read = 0;
  const auto run = [&](std::size_t job, const JobListener& listener) -> Transcript {
    linger();
    EXPECT_EQ(read++, job);
    listener.on_read_to_end();
    wait_until([&] { return read >= 4; });
    return {};
  };
  const auto slow_first = [&](std::size_t job, const JobListener& listener) {
    if (job == 0) linger();
    return run(job, listener);
  };
  EXPECT_THAT(follow({.job_count = 6, .run = slow_first, .max_running = 4, .may_start_early = never}),
              testing::SizeIs(6));
}

TEST(JobQueue, JobsStartEarlyAsFarAsThePlanAllows) {
  std::atomic<int> started = 0;
  std::atomic<bool> released = false;
  const auto run = [&](std::size_t job, const JobListener& /*listener*/) -> Transcript {
    ++started;
    if (job == 0) {
      wait_until([&] { return started >= 3; });
      linger();
      EXPECT_EQ(started, 3);
      released = true;
    }
    wait_until([&] { return released.load(); });
    return {};
  };
  const auto up_to_three = [](std::size_t /*job*/, std::size_t running) { return running < 3; };
  EXPECT_THAT(follow({.job_count = 7, .run = run, .max_running = 6, .may_start_early = up_to_three}),
              testing::SizeIs(7));
}

}  // namespace
}  // namespace fluister::cli
