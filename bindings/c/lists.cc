#include <deque>
#include <memory>
#include <vector>

#include "fluister/devices.h"
#include "models.h"

using namespace fluister;
using namespace fluister::c_api;

struct fluister_list {
  const char* keep(std::string_view text) { return texts.emplace_back(text).c_str(); }

  void add(const DeviceInfo& device, std::string_view reason) {
    devices.push_back({keep(device.name), keep(reason), keep(device.hardware), keep(device.library),
                       keep(device.driver), keep(device.instruction_set), keep(precision_name(device.precision)),
                       device.memory, device.threads});
  }

  std::deque<std::string> texts;  // A deque never moves its elements, so pointers to the texts stay valid.
  std::vector<fluister_device> devices;
  std::vector<fluister_check> checks;
  std::vector<fluister_cached_model> models;
};

namespace {

template <typename Fill>
fluister_status produce_list(fluister_list** result, const Fill& fill) {
  return produce(result, [&] {
    auto list = std::make_unique<fluister_list>();
    fill(*list);
    return list.release();
  });
}

template <typename Item>
const Item* item_at(const fluister_list* list, std::vector<Item> fluister_list::*items, std::size_t index) {
  return list != nullptr && index < (list->*items).size() ? &(list->*items)[index] : nullptr;
}

}  // namespace

fluister_status fluister_list_devices(const fluister_model_options* options, const fluister_callbacks* callbacks,
                                      fluister_list** devices) {
  return produce_list(devices, [&](fluister_list& list) {
    const Callbacks own(callbacks);
    for (const auto& [info, reason] : list_devices(model_options_of(options, own).device, own.cancellation())) {
      list.add(info, reason);
    }
  });
}

fluister_status fluister_model_devices(const fluister_model* model, fluister_list** devices) {
  return produce_list(devices, [&](fluister_list& list) {
    for (const DeviceInfo& info : required(model, "model")->model.devices()) list.add(info, "");
  });
}

fluister_status fluister_verify_device(const char* model, const fluister_model_options* options,
                                       const fluister_callbacks* callbacks, fluister_list** checks) {
  return produce_list(checks, [&](fluister_list& list) {
    const Callbacks own(callbacks);
    VerifyOptions verifying = {.on_progress = [&](double fraction) { own.tell_progress(fraction, 1); },
                               .cancellation = own.cancellation()};
    if (model != nullptr) verifying.model = resolve_model(model, hub_options_of(options, own));
    for (const Check& check : verify_device(model_options_of(options, own).device, verifying).checks) {
      list.checks.push_back({list.keep(check.subject), list.keep(check.name), list.keep(check.detail), check.error,
                             check.allowed, check.passed()});
    }
  });
}

fluister_status fluister_list_models(const fluister_model_options* options, fluister_list** models) {
  return produce_list(models, [&](fluister_list& list) {
    const Callbacks none(nullptr);
    for (const CachedModel& model : list_models(hub_options_of(options, none))) {
      list.models.push_back({list.keep(model.id), list.keep(model.short_name), model.bytes, model.complete});
    }
  });
}

const fluister_device* fluister_device_at(const fluister_list* list, size_t index) {
  return item_at(list, &fluister_list::devices, index);
}

const fluister_check* fluister_check_at(const fluister_list* list, size_t index) {
  return item_at(list, &fluister_list::checks, index);
}

const fluister_cached_model* fluister_cached_model_at(const fluister_list* list, size_t index) {
  return item_at(list, &fluister_list::models, index);
}

void fluister_list_free(fluister_list* list) { delete list; }
