#include "backends/onnx/directml.h"

#include <d3d12.h>
#include <dxgi1_6.h>
#include <wrl/client.h>

#include <vector>

#include "base/errors.h"

namespace fluister::onnx {

// The first member of IDMLDevice. It is not in an anonymous namespace, because the compiler could then conclude that
// nothing implements it.
struct DirectMlDevice : ID3D12Object {
  virtual HRESULT STDMETHODCALLTYPE check_feature(int feature, UINT question_size, const void* question,
                                                  UINT answer_size, void* answer) = 0;
};

namespace {

using Microsoft::WRL::ComPtr;

// These are copied from DirectML.h and dml_provider_factory.h, which are in no package that a cross-compiler can use.
constexpr GUID kDirectMlDeviceInterface = {
    0x6dbd6437, 0x96fd, 0x423f, {0xa9, 0x8c, 0xae, 0x5e, 0x7c, 0x2a, 0x57, 0x3f}};
constexpr int kFeatureLevelOfProvider = 0x5000;
constexpr int kFeatureOfDataTypes = 0;
constexpr int kDataTypeFloat16 = 2;
using CreateDirectMlDevice = HRESULT WINAPI(ID3D12Device*, int flags, int feature_level, const GUID&, void**);

// The first members of OrtDmlApi.
struct ProviderFunctions {
  void* append_by_number;
  OrtStatus*(ORT_API_CALL* append_with_queue)(OrtSessionOptions*, IUnknown* device, ID3D12CommandQueue*);
};

// Microsoft's Basic Render Driver does not always say that it is software.
constexpr UINT kMicrosoft = 0x1414;
constexpr UINT kBasicRenderDriver = 0x8c;

void expect_ok(HRESULT result, const char* doing) {
  if (SUCCEEDED(result)) return;
  fail(result == E_OUTOFMEMORY ? ErrorKind::out_of_memory : ErrorKind::device,
       "directml cannot {} (error {:#010x}). It needs a GPU with DirectX 12; update its driver.", doing,
       static_cast<std::uint32_t>(result));
}

template <typename Function>
Function* function_in(const SharedLibrary& library, const char* name) {
  auto* function = reinterpret_cast<Function*>(library.find(name));
  if (function == nullptr) {
    fail(ErrorKind::device, "directml cannot find {}: {}. It needs Windows 10, version 1903 or later.", name,
         library.failure().value_or("its library is too old"));
  }
  return function;
}

DXGI_ADAPTER_DESC1 description_of(IDXGIAdapter1& adapter) {
  DXGI_ADAPTER_DESC1 description{};
  expect_ok(adapter.GetDesc1(&description), "describe a GPU");
  return description;
}

std::vector<ComPtr<IDXGIAdapter1>> find_gpus() {
  ComPtr<IDXGIFactory6> factory;
  const auto create = function_in<decltype(CreateDXGIFactory1)>(SharedLibrary("dxgi.dll"), "CreateDXGIFactory1");
  expect_ok(create(IID_PPV_ARGS(factory.GetAddressOf())), "list the GPUs");
  std::vector<ComPtr<IDXGIAdapter1>> gpus;
  for (UINT index = 0;; ++index) {
    ComPtr<IDXGIAdapter1> adapter;
    const HRESULT result = factory->EnumAdapterByGpuPreference(index, DXGI_GPU_PREFERENCE_HIGH_PERFORMANCE,
                                                               IID_PPV_ARGS(adapter.GetAddressOf()));
    if (result == DXGI_ERROR_NOT_FOUND) return gpus;
    expect_ok(result, "list the GPUs");
    const DXGI_ADAPTER_DESC1 facts = description_of(*adapter.Get());
    const bool is_software = (facts.Flags & DXGI_ADAPTER_FLAG_SOFTWARE) != 0 ||
                             (facts.VendorId == kMicrosoft && facts.DeviceId == kBasicRenderDriver);
    if (!is_software) gpus.push_back(adapter);
  }
}

void describe(IDXGIAdapter1& adapter, ID3D12Device& device, DeviceInfo& info) {
  const DXGI_ADAPTER_DESC1 facts = description_of(adapter);
  D3D12_FEATURE_DATA_ARCHITECTURE architecture{};
  expect_ok(device.CheckFeatureSupport(D3D12_FEATURE_ARCHITECTURE, &architecture, sizeof architecture),
            "describe a GPU");
  info.kind = DeviceKind::gpu;
  info.hardware = std::filesystem::path(facts.Description).string();
  info.shares_memory = architecture.UMA != FALSE;
  info.memory = facts.DedicatedVideoMemory + (info.shares_memory ? facts.SharedSystemMemory : 0);
  LARGE_INTEGER version{};
  if (SUCCEEDED(adapter.CheckInterfaceSupport(__uuidof(IDXGIDevice), &version))) {
    info.driver = fmt::format("{}.{}.{}.{}", HIWORD(version.HighPart), LOWORD(version.HighPart),
                              HIWORD(version.LowPart), LOWORD(version.LowPart));
  }
}

class Direct3dGpu final : public DirectMlGpu {
 public:
  Direct3dGpu(const SharedLibrary& directml, IDXGIAdapter1& adapter, DeviceInfo& info) {
    ComPtr<ID3D12Device> gpu;
    const auto create = function_in<decltype(D3D12CreateDevice)>(SharedLibrary("d3d12.dll"), "D3D12CreateDevice");
    expect_ok(create(&adapter, D3D_FEATURE_LEVEL_11_0, IID_PPV_ARGS(gpu.GetAddressOf())), "open the GPU");
    describe(adapter, *gpu.Get(), info);
    // A whole part of a graph is one submission, which may take longer than Windows' GPU timeout of 2 s.
    const D3D12_COMMAND_QUEUE_DESC queue = {.Type = D3D12_COMMAND_LIST_TYPE_DIRECT,
                                            .Flags = D3D12_COMMAND_QUEUE_FLAG_DISABLE_GPU_TIMEOUT};
    expect_ok(gpu->CreateCommandQueue(&queue, IID_PPV_ARGS(queue_.GetAddressOf())), "make a queue");
    expect_ok(function_in<CreateDirectMlDevice>(directml, "DMLCreateDevice1")(
                  gpu.Get(), /*flags=*/0, kFeatureLevelOfProvider, kDirectMlDeviceInterface,
                  reinterpret_cast<void**>(device_.GetAddressOf())),
              "start on the GPU");
  }

  bool has_float16() const override {
    BOOL answer = FALSE;
    expect_ok(
        device_->check_feature(kFeatureOfDataTypes, sizeof kDataTypeFloat16, &kDataTypeFloat16, sizeof answer, &answer),
        "describe a GPU");
    return answer != FALSE;
  }

  void serve(Ort::SessionOptions& options) const override {
    const void* functions = nullptr;
    Ort::ThrowOnError(Ort::GetApi().GetExecutionProviderApi("DML", ORT_API_VERSION, &functions));
    Ort::ThrowOnError(
        static_cast<const ProviderFunctions*>(functions)->append_with_queue(options, device_.Get(), queue_.Get()));
  }

 private:
  ComPtr<ID3D12CommandQueue> queue_;
  ComPtr<DirectMlDevice> device_;
};

}  // namespace

std::unique_ptr<DirectMlGpu> open_directml_gpu(const SharedLibrary& directml, int number, DeviceInfo& info) {
  const std::vector<ComPtr<IDXGIAdapter1>> gpus = find_gpus();
  if (gpus.empty()) fail(ErrorKind::device, "directml finds no GPU. Install the graphics driver from its vendor.");
  if (number >= std::ssize(gpus)) {
    fail(ErrorKind::device, "There is no directml:{}; the last GPU is directml:{}.", number, gpus.size() - 1);
  }
  info.has_next = number + 1 < std::ssize(gpus);
  return std::make_unique<Direct3dGpu>(directml, *gpus[number].Get(), info);
}

}  // namespace fluister::onnx
