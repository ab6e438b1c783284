#include <zip.h>

#include <memory>
#include <span>

#include "checkpoint/float_arrays.h"
#include "checkpoint/model_errors.h"
#include "checkpoint/pickle.h"

namespace fluister {
namespace {

constexpr std::uint64_t kMaxPickleBytes = 1 << 20;
constexpr std::size_t kMaxTensorRank = 8;

// The zip file holds FOLDER/data.pkl, and the values of each storage as FOLDER/data/KEY.
class TorchFile {
 public:
  explicit TorchFile(const std::filesystem::path& path) : path_(path) {
    const InputFile explains_a_missing_file(path);
    zip_.reset(zip_open(path.string().c_str(), ZIP_RDONLY, nullptr));
    const zip_int64_t index = zip_ ? zip_name_locate(zip_.get(), "data.pkl", ZIP_FL_NODIR) : -1;
    zip_stat_t entry;
    if (index < 0 || zip_stat_index(zip_.get(), index, 0, &entry) != 0 || entry.size > kMaxPickleBytes) {
      fail(ErrorKind::bad_model, "{} is not a state dict from PyTorch 1.6 or later, or it is incomplete.",
           path.string());
    }
    const std::string name = entry.name;
    folder_ = name.substr(0, name.rfind('/') + 1);
    pickle_.resize(entry.size);
    read(name, std::as_writable_bytes(std::span(pickle_)));
  }

  FloatArrays read_tensors() const {
    const Pickle pickle(pickle_, path_);
    const std::vector<const Object*>& entries = pickle.root().entries;
    FloatArrays arrays(path_);
    for (std::size_t i = 0; i < entries.size(); i += 2) {
      const Object& value = *entries[i + 1];
      if (value.kind == Kind::call && value.parts[0]->text == "torch._utils\n_rebuild_tensor_v2")
        add_tensor(std::string(entries[i]->text), *value.parts[1], arrays);
    }
    return arrays;
  }

 private:
  using Object = Pickle::Object;
  using Kind = Object::Kind;

  const Object& part(const Object& whole, std::size_t index, Kind kind) const {
    if (index >= whole.parts.size() || whole.parts[index]->kind != kind)
      fail_damaged(path_, "a tensor's description is malformed");
    return *whole.parts[index];
  }

  // The arguments are the storage, an offset, the sizes and the strides. A storage is the id ("storage", type, key).
  void add_tensor(const std::string& name, const Object& arguments, FloatArrays& arrays) const {
    const Object& storage = part(part(arguments, 0, Kind::persistent_id), 0, Kind::tuple);
    if (part(storage, 1, Kind::name).text != "torch\nFloatStorage") return;
    const Object& sizes = part(arguments, 2, Kind::tuple);
    if (sizes.parts.size() > kMaxTensorRank) fail_damaged(path_, quote(name) + " has too many dimensions");
    FloatArrays::Dimensions dimensions(sizes.parts.size());
    for (std::size_t i = 0; i < dimensions.size(); ++i) dimensions[i] = part(sizes, i, Kind::integer).integer;
    std::vector<float>& values = arrays.add(name, dimensions);
    if (values.empty()) return;

    bool is_contiguous = part(arguments, 1, Kind::integer).integer == 0;
    std::int64_t stride = std::ssize(values);
    for (std::size_t i = 0; i < dimensions.size(); ++i) {
      stride /= dimensions[i];
      is_contiguous &= dimensions[i] == 1 || part(part(arguments, 3, Kind::tuple), i, Kind::integer).integer == stride;
    }
    if (!is_contiguous) {
      fail(ErrorKind::bad_model, "{} stores {} as a view of another tensor. Save it with clone() and contiguous().",
           path_.string(), quote(name));
    }
    read(fmt::format("{}data/{}", folder_, part(storage, 2, Kind::text).text),
         std::as_writable_bytes(std::span(values)));
  }

  // libzip compares the checksum when a read reaches the end of the entry.
  void read(const std::string& name, std::span<std::byte> bytes) const {
    const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(zip_fopen(zip_.get(), name.c_str(), 0), zip_fclose);
    char beyond_end = 0;
    if (!file || zip_fread(file.get(), bytes.data(), bytes.size()) != std::ssize(bytes) ||
        zip_fread(file.get(), &beyond_end, 1) != 0)
      fail_damaged(path_, fmt::format("its entry {} is missing, or has the wrong size or checksum", quote(name)));
  }

  const std::filesystem::path& path_;
  std::unique_ptr<zip_t, void (*)(zip_t*)> zip_{nullptr, zip_discard};
  std::string folder_;
  std::string pickle_;
};

}  // namespace

FloatArrays read_torch_state(const std::filesystem::path& path) { return TorchFile(path).read_tensors(); }

}  // namespace fluister
