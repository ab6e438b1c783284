#include "selection/helper_process.h"

#include <array>
#include <random>

#include "base/errors.h"
#include "base/windows/handles.h"
#include "fluister/devices.h"

namespace fluister {
namespace {

namespace fs = std::filesystem;

// About one tick of the system's timer.
constexpr int kPollMilliseconds = 16;
constexpr DWORD kMillisecondsToEnd = 1000;
// Exit codes from this value up mean an unhandled exception.
constexpr DWORD kFirstExceptionCode = 0x80000000;

// A failure is ignored: the caller notices a dead peer when no answer comes.
void send_on(HANDLE pipe, const Packet& packet) {
  DWORD count = 0;
  WriteFile(pipe, packet.data(), static_cast<DWORD>(packet.size()), &count, nullptr);
}

Packet receive_on(HANDLE pipe) {
  Packet packet(kMaxPacketSize);
  DWORD count = 0;
  packet.resize(ReadFile(pipe, packet.data(), kMaxPacketSize, &count, nullptr) != FALSE ? count : 0);
  return packet;
}

OwnedHandle open_for_child(const wchar_t* name) {
  SECURITY_ATTRIBUTES inherited = {.nLength = sizeof inherited, .bInheritHandle = TRUE};
  return own(CreateFileW(name, GENERIC_READ | GENERIC_WRITE, 0, &inherited, OPEN_EXISTING, 0, nullptr));
}

// A GUI application has no standard error.
OwnedHandle standard_error_for_child() {
  HANDLE copy = nullptr;
  const BOOL copied =
      DuplicateHandle(GetCurrentProcess(), GetStdHandle(STD_ERROR_HANDLE), GetCurrentProcess(), &copy, 0,
                      /*bInheritHandle=*/TRUE, DUPLICATE_SAME_ACCESS);
  return copied != FALSE ? own(copy) : open_for_child(L"NUL");
}

// The processes in this job object end when this process does, and a crash in them opens no dialog.
OwnedHandle make_job() {
  OwnedHandle job = own(CreateJobObjectW(nullptr, nullptr));
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  limits.BasicLimitInformation.LimitFlags =
      JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
  expect_done(SetInformationJobObject(job.get(), JobObjectExtendedLimitInformation, &limits, sizeof limits));
  return job;
}

// `pipe` becomes the child's standard input.
OwnedHandle spawn(const fs::path& program, HANDLE pipe) {
  const OwnedHandle errors = standard_error_for_child();
  std::array<HANDLE, 2> inherited = {pipe, errors.get()};
  SIZE_T bytes = 0;
  InitializeProcThreadAttributeList(nullptr, 1, 0, &bytes);
  std::vector<std::byte> storage(bytes);
  auto* attributes = reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(storage.data());
  expect_done(InitializeProcThreadAttributeList(attributes, 1, 0, &bytes));
  const std::unique_ptr<std::remove_pointer_t<decltype(attributes)>, decltype(&DeleteProcThreadAttributeList)> owner(
      attributes, DeleteProcThreadAttributeList);
  expect_done(UpdateProcThreadAttribute(attributes, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                                        static_cast<void*>(inherited.data()), sizeof inherited, nullptr, nullptr));
  STARTUPINFOEXW start = {.StartupInfo = {.cb = sizeof start,
                                          .dwFlags = STARTF_USESTDHANDLES,
                                          .hStdInput = pipe,
                                          .hStdOutput = errors.get(),
                                          .hStdError = errors.get()},
                          .lpAttributeList = attributes};
  std::wstring command = fs::path(fmt::format("fluister {}", kDeviceHelperFlag)).native();
  // The child gets its own process group, so that Ctrl-C does not look like a crash.
  const DWORD flags =
      EXTENDED_STARTUPINFO_PRESENT | CREATE_NEW_PROCESS_GROUP | (GetConsoleCP() == 0 ? DETACHED_PROCESS : 0);
  PROCESS_INFORMATION process{};
  expect_done(CreateProcessW(program.c_str(), command.data(), nullptr, nullptr, /*bInheritHandles=*/TRUE, flags,
                             nullptr, nullptr, &start.StartupInfo, &process));
  CloseHandle(process.hThread);
  return own(process.hProcess);
}

}  // namespace

struct HelperProcess::Child {
  OwnedHandle pipe;
  OwnedHandle job;
  OwnedHandle process;
};

HelperProcess::HelperProcess(const fs::path& program) {
  // Only a named pipe is bidirectional and preserves message boundaries.
  std::random_device random;
  const fs::path name = fmt::format(R"(\\.\pipe\fluister-{:08x}{:08x})", random(), random());
  OwnedHandle pipe = own(CreateNamedPipeW(name.c_str(), PIPE_ACCESS_DUPLEX | FILE_FLAG_FIRST_PIPE_INSTANCE,
                                          PIPE_TYPE_MESSAGE | PIPE_READMODE_MESSAGE | PIPE_REJECT_REMOTE_CLIENTS,
                                          /*nMaxInstances=*/1, kMaxPacketSize, kMaxPacketSize, 0, nullptr));
  child_ = std::make_unique<Child>(std::move(pipe), make_job(), spawn(program, open_for_child(name.c_str()).get()));
  // Until it joins the job object, the child only waits for its first packet, and exits if the pipe closes.
  expect_done(AssignProcessToJobObject(child_->job.get(), child_->process.get()));
}

// Waits only briefly, because a process that hangs in a driver may survive being killed.
HelperProcess::~HelperProcess() {
  TerminateProcess(child_->process.get(), 1);
  WaitForSingleObject(child_->process.get(), kMillisecondsToEnd);
}

void HelperProcess::send(const Packet& packet) const { send_on(child_->pipe.get(), packet); }

std::optional<Packet> HelperProcess::receive(double seconds, const Cancellation* cancellation) const {
  // The time-out counts polls rather than clock time, so that it does not expire while a laptop is asleep.
  for (std::int64_t polls = 0; static_cast<double>(polls * kPollMilliseconds) < 1000 * seconds; ++polls) {
    throw_if_cancelled(cancellation);
    DWORD waiting = 0;
    if (PeekNamedPipe(child_->pipe.get(), nullptr, 0, nullptr, &waiting, nullptr) == FALSE) return Packet();
    if (waiting > 0) return receive_on(child_->pipe.get());
    Sleep(kPollMilliseconds);
  }
  return std::nullopt;
}

ProcessEnd HelperProcess::ending() {
  DWORD code = 0;
  if (WaitForSingleObject(child_->process.get(), kMillisecondsToEnd) != WAIT_OBJECT_0 ||
      GetExitCodeProcess(child_->process.get(), &code) == FALSE) {
    return {"crashed"};
  }
  if (code < kFirstExceptionCode) return {fmt::format("ended its process (exit code {})", code)};
  return {fmt::format("crashed (exception {:#x})", code)};
}

Packet receive_from_parent() {
  HANDLE pipe = GetStdHandle(STD_INPUT_HANDLE);
  DWORD mode = PIPE_READMODE_MESSAGE;
  return SetNamedPipeHandleState(pipe, &mode, nullptr, nullptr) != FALSE ? receive_on(pipe) : Packet();
}

void send_to_parent(const Packet& packet) {
  HANDLE pipe = GetStdHandle(STD_INPUT_HANDLE);
  DWORD kind = 0;
  if (GetNamedPipeInfo(pipe, &kind, nullptr, nullptr, nullptr) != FALSE && (kind & PIPE_TYPE_MESSAGE) != 0) {
    send_on(pipe, packet);
  }
}

}  // namespace fluister
