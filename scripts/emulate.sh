#!/usr/bin/env bash
# Runs JavaScript tests on another target's binaries, from x64 Linux:
#   scripts/emulate.sh <target> <that platform's node> [test file...]
# The tests are those of portable-tests.txt, unless some are named. First run `npm test` and
# `node scripts/build-target.mjs <target> --debug`. The targets need:
#   linux-arm64-gnu    qemu-user and Debian's arm64 cross libraries
#   linux-arm64-musl   qemu-user, and in QEMU_LD_PREFIX a folder that has lib/ld-musl-aarch64.so.1
#   linux-x64-musl     Debian's musl
#   win32-x64          Wine, and rustc with the MSVC target
set -euo pipefail
target=$1
node=$(realpath "$2")
shift 2

cd "$(dirname "$0")/.."
mapfile -t portable <scripts/portable-tests.txt
[ $# -gt 0 ] || set -- "${portable[@]}"
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
mkdir -p "$stage"/{repo/native,home,bin}
git ls-files -z --cached --others --exclude-standard | xargs -0 cp --parents -t "$stage/repo"
cp -r --parents dist examples/acme-db/dist node_modules/{yaml,smol-toml,jsonc-parser,json5,prettier} "$stage/repo"
cp "npm/$target"/{agent-connector.node,launcher*} "$stage/repo/native"
cd "$stage/repo"

under_qemu() {
  export EMULATOR
  EMULATOR="$(command -v qemu-aarch64) -L ${QEMU_LD_PREFIX:-/usr/aarch64-linux-gnu}"
  # The kernel cannot start an arm64 Node, so whatever starts "this Node" gets the script instead.
  echo "process.execPath = '$stage/bin/node';" >"$stage/exec-path.cjs"
  printf '#!/bin/sh\nexec %s "%s" --require "%s" "$@"\n' "$EMULATOR" "$node" "$stage/exec-path.cjs" >"$stage/bin/node"
  chmod +x "$stage/bin/node"
  HOME=$stage/home "$stage/bin/node" "$1"
}

directly() {
  HOME=$stage/home "$node" "$1"
}

set_up_wine() {
  # Wine 8 lacks the library from which Rust takes random numbers.
  rustc - -O --crate-type cdylib --target x86_64-pc-windows-msvc -C panic=abort -C linker=rust-lld \
    -C link-arg=/noentry -C link-arg=/nodefaultlib -o "$stage/bcryptprimitives.dll" <<'RUST'
#![no_std]
#[link(name = "advapi32", kind = "raw-dylib")]
extern "system" { fn SystemFunction036(buffer: *mut u8, length: u32) -> u8; }
#[no_mangle]
pub unsafe extern "system" fn ProcessPrng(buffer: *mut u8, length: usize) -> i32 { SystemFunction036(buffer, length as u32) as i32 }
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! { loop {} }
RUST
  wine=(env -i "PATH=$PATH" "HOME=$stage/home" "WINEPREFIX=$stage/wine" WINEDEBUG=-all "WINEDLLOVERRIDES=mscoree,mshtml=" LANG=C.UTF-8)
  trap '"${wine[@]}" wineserver --kill || true; rm -rf "$stage"' EXIT
  "${wine[@]}" wine wineboot --init
  "${wine[@]}" wine winecfg -v win10
  cp "$stage/bcryptprimitives.dll" "$stage/wine/drive_c/windows/system32"
}

# The output goes through a file, since Node under Wine cannot use a Unix pipe.
under_wine() {
  local status=0
  "${wine[@]}" wine "$node" "$1" </dev/null >"$stage/output" 2>&1 || status=$?
  cat "$stage/output"
  return $status
}

case $target in
  linux-arm64-*) run=under_qemu ;;
  linux-x64-*) run=directly ;;
  win32-x64) set_up_wine; run=under_wine ;;
  *) echo "There is no emulator for $target." >&2; exit 2 ;;
esac
failed=0
for file; do
  echo "== $file"
  "$run" "$file" || failed=1
done
exit $failed
