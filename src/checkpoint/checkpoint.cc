#include "checkpoint/checkpoint.h"

#include "checkpoint/model_errors.h"

namespace fluister {

const TensorPointer& Checkpoint::tensor(std::string_view name) const {
  const auto found = tensors.find(name);
  if (found == tensors.end()) fail(ErrorKind::bad_model, "The model has no tensor {}.", quote(name));
  return found->second;
}

}  // namespace fluister
