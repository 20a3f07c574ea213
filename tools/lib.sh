# shellcheck shell=bash
# Shared by every script: where things are kept, and how to speak to the user.

repo=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${TRIMTAB_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/trimtab}
tools=$cache/tools
export TRIMTAB_CACHE=$cache

step() {
  if [ -t 2 ]; then printf '\033[1;36m==>\033[0m %s\n' "$*" >&2; else printf '==> %s\n' "$*" >&2; fi
}

# fail PROBLEM [REMEDY]
fail() {
  printf 'error: %s\n' "$1" >&2
  [ $# -lt 2 ] || printf '  %s\n' "$2" >&2
  exit 1
}

# Whether DIR was completed from the same INPUT. An interrupted install leaves no stamp.
is_current() { [ "$(cat "$1/.stamp" 2>/dev/null)" = "$2" ]; }
mark_current() { printf '%s' "$2" >"$1/.stamp"; }

# Installs tools/conda-NAME.txt into $tools/NAME, unless it is there already.
conda_env() {
  local name=$1 pins installer
  pins=$(grep -v '^#' "$repo/tools/conda-$name.txt")
  is_current "$tools/$name" "$pins" && return
  installer=$(command -v micromamba || command -v mamba || command -v conda) ||
    fail "micromamba, mamba or conda is needed to install the pinned tools, and none is on PATH." \
      "Install micromamba (https://mamba.readthedocs.io), then run this again."
  step "Installing the $name tools into $tools/$name"
  rm -rf "${tools:?}/$name"
  mkdir -p "$tools"
  # shellcheck disable=SC2086 # one argument per pin
  CONDA_PKGS_DIRS=$cache/conda "$installer" create --quiet --yes --prefix "$tools/$name" \
    --override-channels --channel conda-forge $pins >&2 ||
    fail "could not install the $name tools." "Check that conda-forge is reachable, then run this again."
  mark_current "$tools/$name" "$pins"
}

installed_rust_suffices() {
  local wanted have
  wanted=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' "$repo/Cargo.toml")
  have=$(rustc --version 2>/dev/null | cut -d' ' -f2) || return 1
  [ "$(printf '%s\n' "$wanted" "$have" | sort -V | head -n1)" = "$wanted" ] &&
    [ -d "$(rustc --print target-libdir --target wasm32-unknown-unknown)" ] &&
    cargo clippy --version >/dev/null 2>&1 && cargo fmt --version >/dev/null 2>&1
}

# Puts a Rust with the wasm target, a C compiler and a linker into the environment.
use_toolchain() {
  [ "$(uname -s)" = Linux ] && [ "$(uname -m)" = x86_64 ] ||
    fail "the pinned tools exist for Linux on x86-64 only, and this is $(uname -sm)." \
      "Use such a machine or VM. 'cargo install' builds trimtab itself anywhere."
  conda_env build
  if ! installed_rust_suffices; then
    conda_env rust
    PATH=$tools/rust/bin:$PATH
  fi
  local gnu=$tools/build/bin/x86_64-conda-linux-gnu
  export PATH=$PATH:$tools/build/bin
  export CC_x86_64_unknown_linux_gnu=$gnu-gcc AR_x86_64_unknown_linux_gnu=$gnu-ar
  export CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER=$gnu-gcc
  export CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_RUSTFLAGS="-C link-arg=-fuse-ld=mold"
  export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$cache/target}
  export TRIMTAB_PLUGIN_TARGET_DIR=$CARGO_TARGET_DIR/plugins
  claim_target_directory
}

# Checkouts share the compiled dependencies. cargo cannot tell their own crates apart, and would
# take one checkout's build for another's.
claim_target_directory() {
  is_current "$CARGO_TARGET_DIR" "$repo" && return
  local clean=(cargo clean --quiet --manifest-path "$repo/Cargo.toml" --workspace)
  if [ -d "$CARGO_TARGET_DIR/release" ]; then
    "${clean[@]}" --release
    "${clean[@]}" --profile plugin --target wasm32-unknown-unknown --target-dir "$TRIMTAB_PLUGIN_TARGET_DIR"
  fi
  mkdir -p "$CARGO_TARGET_DIR"
  mark_current "$CARGO_TARGET_DIR" "$repo"
}
