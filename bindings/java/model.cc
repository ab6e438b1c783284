#include "fluister/model.h"

#include <jni.h>

#include <mutex>
#include <utility>

#include "fluister/devices.h"
#include "fluister/hub.h"

// The native methods of fluister/Model.java.
//
// Each method runs on the calling Java thread, and reports results and errors by calling methods of a Model.Call
// object. A JNIEnv is valid only on its own thread, so only that thread calls into Java. Warnings from the thread that
// reads audio are queued, and delivered from on_tick. If a Java callback throws, its exception stays pending while a
// JavaException unwinds the C++ stack, which also ends the transcription.
namespace fluister::java {
namespace {

// Thrown when a Java exception is pending. The native method catches it and returns, and the JVM then throws the
// pending exception.
struct JavaException {};

std::string text_of(JNIEnv* java, jbyteArray bytes) {
  std::string text(java->GetArrayLength(bytes), '\0');
  java->GetByteArrayRegion(bytes, 0, static_cast<jsize>(text.size()), reinterpret_cast<jbyte*>(text.data()));
  return text;
}

// Wraps a Model.Call. Only the thread that constructed it may use it.
class Call {
 public:
  Call(JNIEnv* java, jobject call) : java_(java), call_(call), type_(java->GetObjectClass(call)) {}

  template <typename... Arguments>
  void tell(const char* method, const char* signature, Arguments... arguments) const {
    jmethodID id = java_->GetMethodID(type_, method, signature);
    if (id != nullptr) java_->CallVoidMethod(call_, id, arguments...);
    if (java_->ExceptionCheck() != 0) throw JavaException();
  }

  // Calls a Java method whose last parameter is a byte array, and passes `text` for that parameter.
  template <typename... Arguments>
  void tell_text(std::string_view text, const char* method, const char* signature, Arguments... arguments) const {
    jbyteArray bytes = java_->NewByteArray(static_cast<jsize>(text.size()));
    if (bytes == nullptr) throw JavaException();
    java_->SetByteArrayRegion(bytes, 0, static_cast<jsize>(text.size()), reinterpret_cast<const jbyte*>(text.data()));
    tell(method, signature, arguments..., bytes);
    java_->DeleteLocalRef(bytes);
  }

  std::function<void(std::string_view)> logger(jboolean is_warning) const {
    return [this, is_warning](std::string_view text) { tell_text(text, "log", "(Z[B)V", is_warning); };
  }

  template <typename Action>
  void attempt(const Action& action) const noexcept try {
    try {
      action();
    } catch (const std::exception& error) {
      tell_text(error.what(), "fail", "([B)V");
    }
  } catch (const JavaException&) {
    return;
  }

 private:
  JNIEnv* java_;
  jobject call_;
  jclass type_;
};

// Queues warnings from the threads that read audio, which cannot call into Java.
class WaitingWarnings {
 public:
  void add(std::string_view text) {
    const std::lock_guard lock(mutex_);
    texts_.emplace_back(text);
  }
  std::vector<std::string> take() {
    const std::lock_guard lock(mutex_);
    return std::exchange(texts_, {});
  }

 private:
  std::mutex mutex_;
  std::vector<std::string> texts_;
};

Model* load(const std::string& name, const std::filesystem::path& folder, const Call& call) {
  HubOptions hub = HubOptions::from_environment();
  hub.cache = folder / "models";
  hub.record_folder = folder / "cache";
  hub.on_note = call.logger(JNI_FALSE);
  hub.on_warning = call.logger(JNI_TRUE);
  hub.on_progress = [&](const DownloadProgress& progress) {
    call.tell("progress", "(DD)V", static_cast<double>(progress.bytes_done), static_cast<double>(progress.bytes_total));
  };
  return new Model(resolve_model(name, hub), {.device = {.helper = installed_helper()},
                                              .cache_folder = folder / "cache",
                                              .on_note = call.logger(JNI_FALSE),
                                              .on_warning = call.logger(JNI_TRUE)});
}

void transcribe(const Model& model, AudioSource& audio, const std::string& language, WaitingWarnings& warnings,
                const Call& call) {
  TranscribeOptions options = {
      .language = language, .on_note = call.logger(JNI_FALSE), .on_warning = call.logger(JNI_TRUE)};
  options.on_tick = [&] {
    for (const std::string& warning : warnings.take()) options.on_warning(warning);
    call.tell("tick", "()V");
  };
  options.on_segment = [&](const Segment& segment) {
    if (!segment.text.empty()) call.tell_text(segment.text, "segment", "(DD[B)V", segment.start, segment.end);
  };
  options.on_progress = [&, total = audio.expected_seconds().value_or(0)](double done) {
    call.tell("progress", "(DD)V", done, total);
  };
  for (const auto [start, end] : model.transcribe(audio, options).lost_spans()) call.tell("lost", "(DD)V", start, end);
  for (const std::string& warning : warnings.take()) options.on_warning(warning);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, performance-no-int-to-ptr): JNI's ways.

extern "C" JNIEXPORT jlong JNICALL Java_fluister_Model_load(JNIEnv* java, jclass /*type*/, jbyteArray name,
                                                            jbyteArray folder, jobject own_call) {
  const Call call(java, own_call);
  Model* model = nullptr;
  call.attempt([&] { model = load(text_of(java, name), text_of(java, folder), call); });
  return reinterpret_cast<jlong>(model);
}

extern "C" JNIEXPORT void JNICALL Java_fluister_Model_run(JNIEnv* java, jclass /*type*/, jlong model,
                                                          jfloatArray samples, jbyteArray path, jbyteArray language,
                                                          jobject own_call) {
  const Call call(java, own_call);
  call.attempt([&] {
    WaitingWarnings warnings;
    std::unique_ptr<AudioSource> audio;
    if (samples == nullptr) {
      audio = open_audio(text_of(java, path), {.on_warning = [&](std::string_view text) { warnings.add(text); }});
    } else {
      std::vector<float> own(java->GetArrayLength(samples));
      java->GetFloatArrayRegion(samples, 0, static_cast<jsize>(own.size()), own.data());
      audio = audio_from_samples(std::move(own));
    }
    transcribe(*reinterpret_cast<const Model*>(model), *audio, text_of(java, language), warnings, call);
  });
}

extern "C" JNIEXPORT void JNICALL Java_fluister_Model_free(JNIEnv* /*java*/, jclass /*type*/, jlong model) {
  delete reinterpret_cast<Model*>(model);
}

// NOLINTEND(readability-identifier-naming, performance-no-int-to-ptr)

}  // namespace fluister::java
