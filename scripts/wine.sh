# shellcheck shell=bash
# shellcheck disable=SC2154 # scripts/setup.sh sets the variables.
# Sets up Wine with a software GPU, in the folder WINEPREFIX. Needs a display.

# Wine's debugger is disabled, because it would wait for a click after a crash.
export WINEDEBUG=-all WINEDLLOVERRIDES=mscoree,mshtml,winedbg.exe= LC_ALL=C.UTF-8

# on_driver new|old: sets `driver` to a command prefix that selects conda-forge's (new) or Debian's (old) lavapipe.
# Wine is restarted, because its own processes must see the same GPU.
on_driver() {
  local drivers=$repository/build/software-gpus
  make_conda_environment "$drivers" "${software_gpu_packages[@]}"
  mkdir -p "$WINEPREFIX"
  wineserver --kill || true
  if [[ $1 == new ]]; then
    driver=(env "LD_LIBRARY_PATH=$drivers/lib" "VK_ICD_FILENAMES=$drivers/share/vulkan/icd.d/lvp_icd.x86_64.json")
  else
    driver=(env VK_ICD_FILENAMES=/usr/share/vulkan/icd.d/lvp_icd.x86_64.json)
  fi
  "${driver[@]}" wineserver --persistent
  "${driver[@]}" wine wineboot </dev/null >/dev/null 2>&1
}
