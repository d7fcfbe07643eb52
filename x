#!/bin/sh
# Builds, serves and tests flushline. Tools that are missing go into .tools/.
set -eu
cd "$(dirname "$0")"

TOOLS=$PWD/.tools
NATIVE=${CARGO_TARGET_DIR:-$PWD/target}/debug
WASM=wasm32-unknown-unknown
TRUNK_VERSION=0.21.14
CONDA_RUST=1.96.0
CONDA_NODE=22
PYTHON_TOOLS="ruff==0.14.10 mypy==1.19.1 mkdocs==1.6.1"
MDBOOK_VERSION=0.5.2

usage() {
  cat <<END
usage: ./x COMMAND [ARGUMENT...]

  serve   build the playground and serve it, rebuilding on changes (arguments go to trunk serve)
  build   leave the static site in dist/ (arguments go to trunk build)
  lint    check formatting, lints and types in every language
  e2e     build the site and run the browser tests (arguments go to playwright test)
  test    lint, run the Rust tests, then e2e
END
}

say() { printf '\n== %s\n' "$*" >&2; }
has() { command -v "$1" >/dev/null 2>&1; }
die() {
  printf 'x: %s\n' "$*" >&2
  exit 1
}

# Installs a Debian package, where that needs no password.
apt_install() {
  has apt-get && [ "$(id -u)" = 0 ] || return 1
  say "Installing $1"
  apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qqy --no-install-recommends "$1"
}

# Installs conda-forge packages into .tools/$1.
conda_install() {
  has micromamba || return 1
  prefix=$TOOLS/$1
  shift
  say "Installing $* from conda-forge"
  micromamba create -qy -p "$prefix" -c conda-forge "$@"
}

need_rust() {
  has cargo || die "Rust is missing. Install it with rustup: https://rustup.rs"
}

has_wasm_target() {
  [ -d "$(rustc --print target-libdir --target $WASM 2>/dev/null)" ]
}

# Puts a Rust that can build wasm on PATH.
need_wasm_target() {
  if has_wasm_target; then return; fi
  [ -x "$TOOLS/rust/bin/rustc" ] || rustup target add $WASM 2>/dev/null ||
    conda_install rust rust=$CONDA_RUST rust-std-$WASM=$CONDA_RUST ||
    die "Rust's wasm target is missing. Run 'rustup target add $WASM', or install micromamba."
  has_wasm_target || PATH=$TOOLS/rust/bin:$PATH
}

need_trunk() {
  PATH=$PATH:$TOOLS/trunk/bin
  if has trunk || conda_install trunk trunk=$TRUNK_VERSION; then return; fi
  say "Compiling Trunk, which takes some minutes"
  cargo install trunk --version $TRUNK_VERSION --locked --root "$TOOLS/trunk"
}

need_binaryen() {
  PATH=$PATH:$TOOLS/binaryen/bin
  has wasm-split || conda_install binaryen binaryen=121 || apt_install binaryen ||
    die "Binaryen is missing. Install the package 'binaryen' with apt, dnf or brew."
}

need_node_packages() {
  PATH=$PATH:$TOOLS/node/bin
  has npm || conda_install node nodejs=$CONDA_NODE ||
    die "Node.js 20 or later is missing, or its npm. Install it from https://nodejs.org"
  if ! cmp -s package-lock.json node_modules/.installed; then
    say "Installing npm packages"
    npm ci --include=dev --ignore-scripts --no-audit --no-fund
    cp package-lock.json node_modules/.installed
  fi
}

need_shellcheck() {
  PATH=$PATH:$TOOLS/shellcheck/bin
  has shellcheck || conda_install shellcheck shellcheck || apt_install shellcheck ||
    die "ShellCheck is missing. Install the package 'shellcheck' with apt, dnf or brew."
}

need_actionlint() {
  PATH=$PATH:$TOOLS/actionlint/bin
  has actionlint || conda_install actionlint actionlint ||
    { has go && GOBIN=$TOOLS/actionlint/bin go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.12; } ||
    die "actionlint is missing. Install it, or micromamba, or Go."
}

need_mdbook() {
  PATH=$PATH:$TOOLS/mdbook/bin
  if has mdbook || conda_install mdbook mdbook=$MDBOOK_VERSION; then return; fi
  say "Compiling mdBook, which takes some minutes"
  cargo install mdbook --version $MDBOOK_VERSION --locked --root "$TOOLS/mdbook"
}

need_python_tools() {
  PATH=$PATH:$TOOLS/python/bin
  [ "$(cat "$TOOLS/python/installed" 2>/dev/null)" != "$PYTHON_TOOLS" ] || return 0
  say "Installing $PYTHON_TOOLS"
  python3 -m venv "$TOOLS/python" ||
    die "Python 3.10 or later is missing, or its venv module. On Debian, install python3-venv."
  # shellcheck disable=SC2086 # One argument for each package.
  "$TOOLS/python/bin/pip" install -q --disable-pip-version-check $PYTHON_TOOLS
  echo "$PYTHON_TOOLS" >"$TOOLS/python/installed"
}

find_chromium() {
  for name in chromium google-chrome chromium-browser \
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"; do
    if command -v "$name"; then return; fi
  done
  return 1
}

need_chromium() {
  if [ -z "${CHROMIUM:-}" ]; then
    find_chromium >/dev/null || apt_install chromium ||
      die "Chromium is missing. Install it or Chrome, or set CHROMIUM to the browser's path."
    CHROMIUM=$(find_chromium)
  fi
  export CHROMIUM
}

find_firefox() {
  for name in firefox-esr firefox /Applications/Firefox.app/Contents/MacOS/firefox; do
    if command -v "$name"; then return; fi
  done
  return 1
}

need_firefox() {
  if [ -z "${FIREFOX:-}" ]; then
    find_firefox >/dev/null || apt_install firefox-esr ||
      die "Firefox is missing. Install it, or set FIREFOX to the browser's path."
    FIREFOX=$(find_firefox)
  fi
  export FIREFOX
}

# The commands that Trunk calls, and any other package that is named.
build_tools() {
  need_rust
  cargo build --locked -p flushline-bindgen -p flushline-site "$@"
}

# A subshell with its own target folder, so that a second Rust never touches the native builds.
run_trunk() (
  need_wasm_target
  need_trunk
  need_binaryen
  need_node_packages
  export CARGO_TARGET_DIR="$PWD/target/site" TRUNK_SKIP_VERSION_CHECK=true
  # Trunk has nothing to download. Offline, it keeps cargo offline too.
  export TRUNK_OFFLINE=true
  cargo fetch --locked
  PATH=$NATIVE:$PATH
  exec trunk "$@"
)

lint() {
  need_rust
  need_node_packages
  need_shellcheck
  need_actionlint
  need_python_tools
  say "Rust"
  cargo fmt --all --check
  # cargo fmt does not find the modules that a macro declares.
  rustfmt --check --edition 2024 crates/rules/src/rules/*.rs
  cargo clippy --locked --workspace --all-targets --features flushline-fuzz/libfuzzer -- -D warnings
  say "JavaScript and CSS"
  npm run --silent lint
  say "Shell"
  shellcheck x .ci/run tools/*.sh tools/recorder/*.sh
  say "Workflows"
  actionlint
  say "Python"
  "$TOOLS/python/bin/ruff" check tools
  "$TOOLS/python/bin/ruff" format --check tools
  "$TOOLS/python/bin/mypy" --strict tools
}

browser_tests() {
  need_node_packages
  need_chromium
  need_firefox
  need_mdbook
  need_python_tools
  say "Browser tests"
  FLUSHLINE=$NATIVE/flushline npm run --silent e2e -- "$@"
}

test_all() {
  lint
  say "Rust tests, while the site builds"
  # With the tests' features, so that nothing is compiled twice.
  cargo build --locked --workspace --all-targets
  mkdir -p target
  run_trunk build >target/site.log 2>&1 &
  site=$!
  status=0
  cargo test --locked --workspace || status=$?
  say "Site"
  wait $site || die "the site does not build: $(cat target/site.log)"
  [ $status = 0 ] || die "a Rust test has failed"
  browser_tests
}

command=${1:-help}
[ $# = 0 ] || shift
case $command in
  serve | build)
    build_tools
    run_trunk "$command" "$@"
    ;;
  lint) lint ;;
  e2e)
    build_tools -p flushline-cli
    run_trunk build
    browser_tests "$@"
    ;;
  test) test_all ;;
  help | -h | --help) usage ;;
  *)
    usage >&2
    exit 2
    ;;
esac
