# shellcheck shell=bash
# shellcheck disable=SC2034 # the scripts that source this use its variables
# What every script needs: where things are, and how to stop.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
cache=${TWOCLOCK_CACHE:-${XDG_CACHE_HOME:-${HOME:-}/.cache}/twoclock}
readonly root cache

say() { printf 'twoclock: %s\n' "$*" >&2; }

die() {
  say "$@"
  exit 2
}

# Compilers are long-winded; their output matters only when they fail.
logged() {
  local log=$1
  shift
  "$@" >>"$log" 2>&1 && return
  tail -n 40 "$log" >&2
  die "$1 failed; the whole output is in $log"
}

# A compiler process that instantiates Kokkos Kernels takes up to 2 GB, and login nodes are shared.
build_jobs() {
  local cores
  cores=$(env -u OMP_NUM_THREADS nproc)
  echo "${CMAKE_BUILD_PARALLEL_LEVEL:-$((cores < 8 ? cores : 8))}"
}
