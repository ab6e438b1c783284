#include "backends/onednn/engine.h"

#include <dnnl_debug.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <string_view>
#include <utility>

#include "base/errors.h"

namespace fluister::onednn {
namespace {

// The scores of this many rows with Whisper's 1500 slots fit in a core's L2 cache.
constexpr int kAttentionRowsPerThread = 96;

// Such as "avx512_core".
std::string instruction_set_in_use() {
  const std::string_view name = dnnl_cpu_isa2str(dnnl_get_effective_cpu_isa());
  return std::string(name.substr(name.find("isa_") + 4));
}

class CpuEngine final : public Engine {
 public:
  CpuEngine(const std::string& processor, int threads)
      : Engine({dnnl::engine::kind::cpu, 0}, {.hardware = processor,
                                              .features = instruction_set_in_use(),
                                              .preferred_precision = Precision::int8,
                                              .sizes_per_octave = 8,
                                              .attention_rows = kAttentionRowsPerThread,
                                              .attention_scores = threads * kAttentionRowsPerThread * 1536,
                                              .transposes_keys = true}) {}

  DeviceMemory allocate(std::size_t bytes, Pages pages) override {
    const auto buffer = std::make_shared<Buffer>(bytes, pages);
    return {buffer, buffer->as<std::byte>()};
  }

  DeviceMemory borrow(std::span<const std::byte> bytes) override {
    return {DeviceMemory(), const_cast<std::byte*>(bytes.data())};
  }

  dnnl::memory view(const dnnl::memory::desc& layout, const void* address) override {
    return {layout, handle(), const_cast<void*>(address)};
  }
};

}  // namespace

Engine::Engine(dnnl::engine engine, EngineTraits traits)
    : engine_(std::move(engine)), stream_(engine_), traits_(std::move(traits)) {}

void Engine::wait() {
  stream_.wait();
  dnnl::error::wrap_c_api(unmapping_, "could not copy to the device");
}

DeviceMemory Engine::copy_of(std::span<const std::byte> bytes) {
  DeviceMemory memory = allocate(bytes.size(), Pages::large);
  upload(bytes, memory.get());
  return memory;
}

void Engine::upload(std::span<const std::byte> bytes, void* to) {
  std::memcpy(Mapped(*this, to, bytes.size()).as<void>(), bytes.data(), bytes.size());
}

void Engine::download(const void* from, std::span<std::byte> bytes) {
  std::memcpy(bytes.data(), Mapped(*this, from, bytes.size()).as<void>(), bytes.size());
}

void Engine::clear(void* address, std::size_t bytes) {
  std::memset(Mapped(*this, address, bytes).as<void>(), 0, bytes);
}

int Engine::spare_rows(int capacity) const {
  // Never round to five rows. For five rows, the int8 and 16-bit convolutions of oneDNN 2.6 are wrong on AVX-512.
  const int least = capacity < 5 ? 1 : 2;
  return std::max(least, static_cast<int>(std::bit_floor(static_cast<unsigned>(capacity))) / traits_.sizes_per_octave);
}

int Engine::rounded_rows(int rows) const { return round_up(rows, spare_rows(rows)); }

std::unique_ptr<Engine> make_cpu_engine(const std::string& processor, int threads) {
  return std::make_unique<CpuEngine>(processor, threads);
}

void translate_errors(const std::string& device, const std::function<void()>& action) {
  try {
    action();
  } catch (const dnnl::error& error) {
    if (error.status == dnnl_out_of_memory) {
      fail(ErrorKind::out_of_memory, "{} is out of memory. Use a smaller model or another device.", device);
    }
    fail(ErrorKind::device, "{} failed: oneDNN {} (status {}). ONEDNN_VERBOSE=1 shows where.", device, error.what(),
         static_cast<int>(error.status));
  }
}

Mapped::Mapped(Engine& engine, const void* address, std::size_t bytes)
    : engine_(engine),
      memory_(engine.view(
          {{static_cast<dnnl::memory::dim>(bytes)}, dnnl::memory::data_type::u8, dnnl::memory::format_tag::a},
          address)),
      handle_(memory_.get()) {
  engine.wait();
  host_ = memory_.map_data();
}

Mapped::~Mapped() {
  const dnnl_status_t status = dnnl_memory_unmap_data(handle_, host_);
  if (engine_.unmapping_ == dnnl_success) engine_.unmapping_ = status;
}

}  // namespace fluister::onednn
