# shellcheck shell=bash
# shellcheck disable=SC2154 # scripts/setup.sh sets the variables.
# Wine with a software GPU, in the folder WINEPREFIX. It needs a display.

# After a crash, the debugger would wait for a click.
export WINEDEBUG=-all WINEDLLOVERRIDES=mscoree,mshtml,winedbg.exe= LC_ALL=C.UTF-8

# on_driver new|old: sets the command prefix `driver`. Wine's own processes must see the same GPU, so they start again.
on_driver() {
  local rigs=$repository/build/gpu-rigs
  make_conda_environment "$rigs" "${gpu_rig_packages[@]}"
  mkdir -p "$WINEPREFIX"
  wineserver --kill || true
  if [[ $1 == new ]]; then
    driver=(env "LD_LIBRARY_PATH=$rigs/lib" "VK_ICD_FILENAMES=$rigs/share/vulkan/icd.d/lvp_icd.x86_64.json")
  else
    driver=(env VK_ICD_FILENAMES=/usr/share/vulkan/icd.d/lvp_icd.x86_64.json)
  fi
  "${driver[@]}" wineserver --persistent
  "${driver[@]}" wine wineboot </dev/null >/dev/null 2>&1
}
