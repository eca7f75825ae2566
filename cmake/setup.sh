# shellcheck shell=bash disable=SC2154
# Installs what ./dev needs and the machine lacks. The caller sets $root.

say() { echo "dev: $*" >&2; }
die() { say "$@" && exit 1; }

# Succeeds if it installed the packages. It never asks for a password.
apt_install() {
  local as_root=()
  command -v apt-get >/dev/null || return 1
  if [[ $EUID -ne 0 ]]; then
    sudo -n true 2>/dev/null || return 1
    as_root=(sudo)
  fi
  say "installing with apt: $*"
  "${as_root[@]}" apt-get update -qq &&
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq \
      --no-install-recommends "$@"
}

conda_install() {
  command -v micromamba >/dev/null || return 1
  local verb=create
  [[ -d $root/.deps/conda/conda-meta ]] && verb=install
  say "installing with micromamba into .deps/conda: $*"
  micromamba "$verb" --yes --quiet --prefix "$root/.deps/conda" --override-channels -c conda-forge "$@"
}

has_header() {
  "${CXX:-c++}" -E -x c++ -I "$root/.deps/conda/include" - <<<"#if !__has_include(<$1>)
#error
#endif" &>/dev/null
}

# need HEADER APT_PACKAGE CONDA_ARGS...
need() {
  has_header "$1" && return
  apt_install "$2" && has_header "$1" && return
  conda_install "${@:3}" || say "could not install $2: CMake will download it, or leave out what needs it"
}

install_build_dependencies() {
  command -v cmake >/dev/null || die "CMake 3.25 or later is needed"
  [[ -f $root/build/$1/compile_commands.json ]] && return
  # Debian 12's catch2 is version 2, and conda-forge's later builds don't link with g++ 12.
  local catch=catch2/catch_test_macros.hpp
  has_header $catch || conda_install --no-deps catch2=3.8.0 ||
    need $catch libcatch2-dev --no-deps catch2=3.8.0
  need CLI/CLI.hpp libcli11-dev --no-deps cli11
  need png.h libpng-dev libpng zlib
  need zip.h libzip-dev libzip
  [[ $1 == sim* ]] || return 0
  need boost/context/fiber.hpp libboost-context-dev libboost-devel
  need fftw3.h libfftw3-dev fftw
  need lapack.h liblapacke-dev liblapacke
}

# Stops with advice if nvcc can't make code for a card that is in use.
check_toolkit() {
  local cards card known
  [[ -z ${CUDAARCHS:-} ]] && known=$("${CUDACXX:-nvcc}" --list-gpu-code 2>/dev/null) &&
    cards=$(nvidia-smi ${CUDA_VISIBLE_DEVICES:+--id="$CUDA_VISIBLE_DEVICES"} \
      --query-gpu=compute_cap --format=csv,noheader 2>/dev/null) || return 0
  for card in ${cards//./}; do
    ((card >= 60)) ||
      die "this GPU is sm_$card, and devarray needs sm_60 or later. DEVARRAY_PRESET=sim uses the simulator"
    grep -qx "sm_$card" <<<"$known" && continue
    ((card < 75)) || die "this GPU is sm_$card, which is newer than your nvcc: install the latest CUDA Toolkit"
    die "this GPU is sm_$card, which CUDA 13 can't target. Install CUDA 12.8, and put it first in PATH:
  micromamba create -p ~/cuda12 -c conda-forge cuda-toolkit=12.8 && export PATH=~/cuda12/bin:\$PATH"
  done
}

# The oldest toolkit that is supported, in .deps/cuda12. Of its large libraries it has only the headers.
install_old_toolkit() {
  local into=(--yes --quiet --prefix "$root/.deps/cuda12" --override-channels -c conda-forge)
  [[ -f $root/.deps/cuda12/targets/$(uname -m)-linux/include/cufft.h ]] && return
  micromamba create "${into[@]}" cuda-nvcc-impl=12.8
  micromamba install "${into[@]}" --no-deps libcublas-dev=12.8 libcusolver-dev=11.7.3 \
    libcusparse-dev=12.5.8 libcufft-dev=11.3.3
}

# Optional for users: without it, heat_mpi isn't built.
install_mpi() {
  command -v mpicxx >/dev/null || apt_install libopenmpi-dev openmpi-bin || die "could not install MPI"
}

install_clang() {
  [[ -f $(clang++-22 -print-file-name="libclang_rt.asan-$(uname -m).a" 2>/dev/null) ]] ||
    apt_install clang-22 libclang-rt-22-dev || die "could not install clang 22"
}

install_lint_tools() {
  local tool missing=()
  for tool in clang-format-22 clang-tidy-22 shellcheck; do
    command -v "$tool" >/dev/null || missing+=("$tool")
  done
  /usr/bin/python3 -c 'import clang.cindex' 2>/dev/null || missing+=(python3-clang-22)
  ((${#missing[@]} == 0)) || apt_install "${missing[@]}" || die "lint needs ${missing[*]}"
  install_mpi
  install_python_tools
}

# pip_install PACKAGE...: into .deps/python, where the tests look for it.
pip_install() {
  say "installing with pip into .deps/python: $*"
  [[ -x $root/.deps/python/bin/pip ]] || python3 -m venv "$root/.deps/python" ||
    { apt_install python3-venv && python3 -m venv "$root/.deps/python"; } || return
  "$root/.deps/python/bin/pip" install --quiet "$@"
}

install_numpy() {
  python3 -c 'import numpy' 2>/dev/null || [[ -x $root/.deps/python/bin/numpy-config ]] ||
    pip_install numpy || say "no NumPy: the tests of the example programs will be skipped"
}

install_python_tools() {
  "$root/.deps/python/bin/python" -c 'import mypy, scikit_build_core' 2>/dev/null ||
    pip_install 'ruff==0.14.*' 'mypy==1.18.*' numpy 'nanobind>=2.4,<4' scikit-build-core
}
