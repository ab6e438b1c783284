#pragma once

#include "selection/jobs.h"

namespace fluister {

// Compares a device with the reference device, op by op. With a model it also compares each graph and a transcript.
void run_verify_job(const DeviceJob& job, const JobListener& send, const Cancellation* cancellation);

}  // namespace fluister
