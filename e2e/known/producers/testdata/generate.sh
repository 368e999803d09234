#!/usr/bin/env bash
# Runs each front end on its kernels: generate.sh OUT [--small]
# It needs python with triton, zig, rustc and its rust-src, and mlir-22-tools.
# --small makes the fixtures: small tiles, and no debug builds or library code.
set -euo pipefail
out=$(realpath "$1") small=${2:-}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp "$(dirname "$0")"/sources/* "$work"
cd "$work"

TRITON_CACHE_DIR=cache TRITON_DISABLE_LINE_INFO=${small:+1} python triton_kernels.py "$out" "$small"

zig_build() {
  zig build-obj kernels.zig -target amdgcn-amdhsa -mcpu "$1" -O "$2" -fno-emit-bin --cache-dir cache --global-cache-dir cache "${@:3}"
}
if [[ $small ]]; then
  zig_build gfx942 ReleaseFast -fstrip -femit-llvm-bc="$out/zig.ReleaseFast.gfx942.bc"
else
  for cpu in gfx942 gfx1100; do
    for mode in ReleaseFast Debug; do
      zig_build $cpu $mode -femit-llvm-ir="$out/zig.$mode.$cpu.ll" -femit-llvm-bc="$out/zig.$mode.$cpu.bc"
    done
  done
fi

rust() { RUSTC_BOOTSTRAP=1 rustc --target amdgcn-amd-amdhsa -Ctarget-cpu=gfx942 --edition 2024 -O -L . "$@"; }
rust --crate-name core --crate-type rlib --cap-lints allow "${RUST_SRC:-$(rustc --print sysroot)/lib/rustlib/src/rust}/library/core/src/lib.rs"
rust --crate-name compiler_builtins --crate-type rlib builtins.rs
rust --crate-type cdylib -Clto=fat -Clinker=true --emit=llvm-ir="$out/rust.gfx942.ll",link=k.elf kernels.rs

for cpu in gfx942 gfx1100; do
  passes="convert-scf-to-cf,convert-gpu-to-rocdl{chipset=$cpu},reconcile-unrealized-casts"
  mlir-opt-22 kernels.mlir --mlir-print-local-scope --pass-pipeline="builtin.module(gpu.module($passes))" |
    sed '1d; /^}$/d; s/gpu.module @k/module/' | mlir-translate-22 --mlir-to-llvmir -o "$out/mlir.$cpu.ll"
done
