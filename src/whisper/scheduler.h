#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "family/client.h"
#include "whisper/forward/graph_runner.h"
#include "whisper/request_decoder.h"

namespace fluister {

// A request while the scheduler works on it. From submit() until `finished` is set, only the scheduler touches it.
struct DecodeJob {
  DecodeJob(const ModelDescription& model, DecodeRequest request, std::shared_ptr<Client> owner, std::int64_t index)
      : decoder(model, std::move(request)), client(std::move(owner)), window_index(index) {}

  RequestDecoder decoder;
  std::shared_ptr<Client> client;
  std::int64_t window_index;  // In its recording. It decides which device encodes.
  bool only_encodes = false;  // On the side device. A later job takes over its `encoding`.
  std::optional<Encoding> encoding;
  Placement placement;
  std::exception_ptr failure;
  std::atomic<bool> finished = false;
};

// Batches the decoder steps of all callers of one model.
//
// A decoder step reads all of the decoder's weights, so its time depends on memory bandwidth far more than on the
// number of rows. One step for several jobs therefore costs little more than a step for one. A job's result does not
// depend on the rest of the batch, so transcripts are deterministic whatever else runs.
//
// The worker thread repeats this loop:
//  1. Admit one waiting job to the batch, if there is a free slot and no job in the batch still needs encoding.
//  2. If a job in the batch needs encoding, probes or alignment, do that. Otherwise make one decoder step for all jobs.
//  3. Hand finished jobs back to their callers, and keep their KV caches for the next jobs.
//
// Admission is fair. A free slot goes to the caller who holds the fewest, and no caller gets a second slot while
// another caller's first job is running. So a short request or a live update never waits behind a long recording.
//
// If there is a side device, a second thread encodes that device's share of the jobs meanwhile, and then puts them in
// the worker's queue. They take no batch slot until then.
//
// `mutex_` guards only the two queues, and is never held while a graph runs. The batch belongs to the worker alone.
// An error fails the jobs that it concerns, and never ends a thread. If a device is lost, the jobs whose caches were
// on it go back to encoding.
class Scheduler {
 public:
  Scheduler(Dispatcher& dispatcher, TimingSheet& timings);
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  ~Scheduler();

  // Thread-safe.
  void submit(std::shared_ptr<DecodeJob> job);

 private:
  struct RunningJob {
    std::shared_ptr<DecodeJob> job;
    KvCaches caches;
  };
  struct StepEntry {
    DecodeJob* job;
    std::size_t first_logit_row;
  };

  std::thread start(void (Scheduler::*loop)());
  void work_on_side();
  void work();
  bool wait_and_admit();
  void admit_one();
  int free_slots() const;
  void run_alone(RunningJob& running);
  void encode(RunningJob& running);
  void probe(RunningJob& running);
  void align(RunningJob& running);
  void decode_step();
  void restart_jobs_of_lost_device();
  void release_finished();

  Dispatcher& dispatcher_;
  GraphRunner runner_;
  int slots_;  // The size of the batch.
  int max_rows_;
  TimingSheet& timings_;

  // Only the worker uses these.
  std::vector<RunningJob> batch_;
  std::vector<KvCaches> spare_caches_;
  std::vector<WindowRows> step_rows_;
  std::vector<StepEntry> step_entries_;
  Buffer logits_;
  Buffer scores_;

  std::mutex mutex_;  // Guards all that follows.
  std::deque<std::shared_ptr<DecodeJob>> waiting_;
  std::deque<std::shared_ptr<DecodeJob>> waiting_for_side_;
  bool closing_ = false;
  std::condition_variable changed_;
  std::thread worker_;
  std::thread side_worker_;  // Started when it is first needed.
};

}  // namespace fluister
