#include <cerrno>
#include <memory>
#include <nlohmann/json.hpp>
#include <set>
#include <system_error>

#include "backends/devices.h"
#include "backends/modules.h"
#include "base/errors.h"
#include "base/guarded.h"
#include "base/system.h"
#include "selection/helper_process.h"
#include "selection/jobs.h"

namespace fluister {

// Packets are CBOR, which unlike JSON text keeps infinities, and paths that are not UTF-8.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StackDimensions, positions, width, heads, layers)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Dimensions, vocabulary_size, mel_bins, encoder, decoder)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(JobStep, subject, name, done, timeout_factor, marker)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeviceInfo, name, hardware, instruction_set, precision, threads, library, driver,
                                   kind, shares_memory, memory, has_next, variants, has_fixed_shapes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Check, subject, name, error, allowed, detail)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BenchmarkResult, encode_seconds, decode_seconds, libraries)

namespace {

using Json = nlohmann::json;

// Returns a discarded value if `packet` is not CBOR. The bytes are copied to a string, because nlohmann/json 3.11.2
// cannot read unsigned bytes with libc++ 19.
Json json_in(const Packet& packet) {
  return Json::from_cbor(std::string(packet.begin(), packet.end()), /*strict=*/true, /*allow_exceptions=*/false);
}

Json json_of(const DeviceJob& job) {
  const DeviceOptions& device = job.device;
  Json json = {{"kind", job.kind},
               {"name", device.name},
               {"threads", device.threads},
               {"instruction_set", device.instruction_set},
               {"settings", device.settings},
               {"allows_software", device.allows_software},
               {"cache_folder", device.cache_folder.value_or(default_cache_folder()).string()},
               {"dimensions", job.dimensions},
               {"only_small_shapes", job.only_small_shapes},
               {"tests_conformer_ops", job.tests_conformer_ops}};
  if (device.precision) json["precision"] = *device.precision;
  if (job.model) json["model"] = job.model->string();
  return json;
}

DeviceJob job_of(const Json& json) {
  DeviceJob job = {.kind = json.at("kind"),
                   .device = {.name = json.at("name"),
                              .threads = json.at("threads"),
                              .instruction_set = json.at("instruction_set"),
                              .settings = json.at("settings"),
                              .allows_software = json.at("allows_software"),
                              .cache_folder = json.at("cache_folder").get<std::string>()},
                   .dimensions = json.at("dimensions"),
                   .only_small_shapes = json.at("only_small_shapes"),
                   .tests_conformer_ops = json.at("tests_conformer_ops")};
  if (json.contains("precision")) job.device.precision = json["precision"].get<Precision>();
  if (json.contains("model")) job.model = json["model"].get<std::string>();
  return job;
}

Json json_of(const JobMessage& message) {
  return {{"type", message.index()}, {"body", std::visit([](const auto& body) { return Json(body); }, message)}};
}

template <std::size_t Type = 0>
JobMessage message_of(const Json& json) {
  if constexpr (Type + 1 < std::variant_size_v<JobMessage>) {
    if (json.at("type") != Type) return message_of<Type + 1>(json);
  }
  return json.at("body").get<std::variant_alternative_t<Type, JobMessage>>();
}

ProcessEnd hang(double seconds) {
  return {fmt::format("hung: it gave no answer in {} s (--device-timeout allows more)", seconds)};
}

[[noreturn]] void throw_helper_lost(const std::string& device, const ProcessEnd& ending) {
  if (ending.killed) {
    throw HelperLost(ErrorKind::out_of_memory, fmt::format("{} was killed, perhaps for lack of memory.", device));
  }
  throw HelperLost(ErrorKind::device, fmt::format("{} {}. Update its library or driver.", device, ending.description));
}

Packet greeting() { return Json::to_cbor("fluister " FLUISTER_VERSION); }

// Returns null if a retry could not help: no helper is named, a sandbox forbids starting it, or it is another program
// or version. Throws for a temporary shortage of resources.
std::unique_ptr<HelperProcess> start_helper(const DeviceOptions& device, const Cancellation* cancellation) {
  if (device.helper.empty()) return nullptr;
  try {
    auto helper = std::make_unique<HelperProcess>(device.helper);
    const std::optional<Packet> answer = helper->receive(device.timeout_seconds, cancellation);
    if (!answer) throw std::system_error(ETIMEDOUT, std::generic_category());
    return *answer == greeting() ? std::move(helper) : nullptr;
  } catch (const std::system_error& error) {
    for (const int shortage : {EAGAIN, ENOMEM, EMFILE, ENFILE, ETIMEDOUT}) {
      if (error.code() == static_cast<std::errc>(shortage))
        fail(ErrorKind::out_of_memory, "Cannot start a helper: {}.", error.what());
    }
    return nullptr;
  }
}

void run_in_helper(HelperProcess& helper, const DeviceJob& job, const JobListener& send,
                   const Cancellation* cancellation) {
  helper.send(Json::to_cbor(json_of(job)));
  for (double seconds = job.device.timeout_seconds;;) {
    const std::optional<Packet> packet = helper.receive(seconds, cancellation);
    const Json json = json_in(packet.value_or(Packet()));
    if (!json.is_object()) throw_helper_lost(job.device.name, packet ? helper.ending() : hang(seconds));
    if (json.contains("error")) throw Error(json.at("kind"), json.at("error"));
    if (json.contains("finished")) return;
    const JobMessage message = message_of(json);
    if (const auto* step = std::get_if<JobStep>(&message)) seconds = step->timeout_factor * job.device.timeout_seconds;
    send(message);
  }
}

}  // namespace

std::unique_ptr<Device> start_device(const DeviceJob& job, const JobListener& send) {
  if (starts_slowly(job.device.name)) send(JobStep{"device", "start", 0, kCompileTimeoutFactor});
  return make_device(job.device, [&](const std::string& variant, const std::filesystem::path& marker) {
    send(JobStep{"variant", variant, 0, kCompileTimeoutFactor, marker.string()});
  });
}

void run_isolated(const DeviceJob& job, JobRunner run, const JobListener& send, const Cancellation* cancellation,
                  const std::function<void()>& before_running_in_process) {
  validate(job.device);
  std::set<std::string> crashed_variants;
  while (std::unique_ptr<HelperProcess> helper = start_helper(job.device, cancellation)) {
    JobStep step;
    const JobListener watch = [&](const JobMessage& message) {
      const auto* next = std::get_if<JobStep>(&message);
      step = next != nullptr ? *next : JobStep();
      send(message);
    };
    try {
      return run_in_helper(*helper, job, watch, cancellation);
    } catch (const Error& error) {
      helper.reset();
      if (step.marker.empty()) throw;
      if (error.kind() != ErrorKind::device) {
        // A cancellation or a lack of memory is not the variant's fault.
        std::error_code ignored;
        std::filesystem::remove(step.marker, ignored);
        throw;
      }
      // A variant comes up again if the marker could not be written.
      if (dynamic_cast<const HelperLost*>(&error) == nullptr || !crashed_variants.insert(step.name).second) throw;
    }
  }
  if (before_running_in_process) before_running_in_process();
  guarded([&] { run(job, send, cancellation); });
}

std::filesystem::path installed_helper() {
  std::filesystem::path program = program_folder() / (kOnWindows ? "fluister.exe" : "fluister");
  std::error_code ignored;
  return std::filesystem::is_regular_file(program, ignored) ? program : "";
}

void serve_one_job(JobRunner run) {
  send_to_parent(greeting());
  const Json request = json_in(receive_from_parent());
  if (!request.is_object()) fail(ErrorKind::invalid_argument, "{} is for fluister's own use.", kDeviceHelperFlag);
  const auto answer = [](const Json& json) { send_to_parent(Json::to_cbor(json)); };
  try {
    const JobListener send = [&](const JobMessage& message) { answer(json_of(message)); };
    guarded([&] { run(job_of(request), send, nullptr); });
    answer({{"finished", true}});
  } catch (const Error& error) {
    answer({{"kind", error.kind()}, {"error", error.what()}});
  }
}

}  // namespace fluister
