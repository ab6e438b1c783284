// Downloads the two networks of diarization. They lie in the cache as repositories without snapshots: each has one
// blob, which is named by the hash that this file pins.

#include "base/errors.h"
#include "hub/cache_access.h"
#include "hub/checksum.h"
#include "hub/remote_repository.h"
#include "hub/repository_folder.h"
#include "hub/verification.h"

namespace fluister {
namespace {

struct PinnedFile {
  const char* repository;
  const char* prefix;  // The file's address on its hub is this and its name. {} stands for the repository.
  const char* name;
  std::uint64_t size;
  const char* sha256;
};

constexpr PinnedFile kSegmentationFile = {
    "onnx-community/pyannote-segmentation-3.0", "/{}/resolve/733a93b6473d019a773298e08cefa686894b1854/onnx/",
    "model.onnx", 5'986'908, "057ee564753071c0b09b5b611648b50ac188d50846bff5f01e9f7bbf1591ea25"};
constexpr PinnedFile kEmbeddingFile = {"iic/speech_campplus_sv_zh_en_16k-common_advanced",
                                       "/api/v1/models/{}/repo?Revision=v1.0.0&FilePath=", "campplus_cn_en_common.pt",
                                       28'044'640, "92f29b94e6948786a26778c9e302525d185bb08c8b9f5252ed98776902840199"};

std::filesystem::path provide_pinned(const PinnedFile& pinned, const HubOptions& options) {
  const hub::RepositoryFolder folder(options.cache, pinned.repository);
  const hub::RemoteFile file = {pinned.name, pinned.size, pinned.sha256};
  std::filesystem::path blob = folder.blob(file.hash);
  if (hub::is_intact(folder, blob, file, options)) return blob;
  if (options.offline) {
    fail(ErrorKind::network, "{} is missing or damaged in {}, and downloads are off. Unset HF_HUB_OFFLINE.",
         pinned.repository, options.cache.string());
  }
  folder.create_for_blobs();
  hub::FileLock lock(folder.lock(file.hash));
  hub::wait_for_lock(lock, file, options);
  if (hub::has_contents(blob, file, options)) return blob;
  hub::RemoteRepository(pinned.repository, fmt::format(fmt::runtime(pinned.prefix), pinned.repository), options)
      .download(file, blob);
  return blob;
}

std::filesystem::path provide_embedding(HubOptions options) try {
  options.endpoint = options.modelscope_endpoint;
  options.token.clear();
  return provide_pinned(kEmbeddingFile, options);
} catch (const Error& error) {
  if (error.kind() != ErrorKind::network) throw;
  fail(ErrorKind::network,
       "{} This model comes from ModelScope. If you have its file {}, name it with --speaker-model.", error.what(),
       kEmbeddingFile.name);
}

}  // namespace

SpeakerModelFiles resolve_speaker_models(const std::filesystem::path& embedding, const HubOptions& options) try {
  return {provide_pinned(kSegmentationFile, options), embedding.empty() ? provide_embedding(options) : embedding};
} catch (const std::filesystem::filesystem_error& error) {
  hub::fail_in_cache(error, options);
}

void remove_speaker_models(const HubOptions& options) try {
  for (const PinnedFile& pinned : {kSegmentationFile, kEmbeddingFile})
    hub::RepositoryFolder(options.cache, pinned.repository).remove();
} catch (const std::filesystem::filesystem_error& error) {
  hub::fail_in_cache(error, options);
}

}  // namespace fluister
