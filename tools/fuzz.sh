#!/bin/sh
# Runs libFuzzer on targets of crates/fuzz, each for some seconds. It needs a C++ compiler.
# The corpus and any finds stay in target/fuzz.
set -eu
seconds=${1:?usage: tools/fuzz.sh SECONDS TARGET...}
shift
cd "$(dirname "$0")/.."
# Naming the platform keeps the instrumentation out of build scripts.
platform=$(rustc --print host-tuple)
coverage=-Cllvm-args=-sanitizer-coverage
RUSTFLAGS="-Cpasses=sancov-module $coverage-level=3 $coverage-inline-8bit-counters \
  $coverage-pc-table $coverage-trace-compares" \
  cargo build --locked --profile fuzz --target "$platform" -p flushline-fuzz \
  --features libfuzzer,libfuzzer-sys/link_libfuzzer
for target in "$@"; do
  mkdir -p "target/fuzz/corpus/$target" target/fuzz/finds
  FUZZ_TARGET=$target FUZZ_SEEDS=target/fuzz/corpus/$target "target/$platform/fuzz/fuzz" \
    -max_total_time="$seconds" -timeout=30 -max_len=8192 -print_final_stats=1 \
    -artifact_prefix="target/fuzz/finds/$target-" "target/fuzz/corpus/$target"
done
