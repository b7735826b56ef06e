# shellcheck shell=bash
# Downloads from the machine's own mirrors through a private source list and state folder, so it needs
# no root and changes none of apt's settings.
# shellcheck source=scripts/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# Prints the mirror, suite and component of each of apt's sources.
own_sources() {
  # shellcheck disable=SC2016 # apt expands it
  apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE) $(COMPONENT)' "Created-By: Packages" | grep -v '\$(' | sort -u
}

# Prints the same for a suite of Debian, or nothing on another system.
debian_source() {
  grep -qx ID=debian /etc/os-release || return 0
  own_sources | sed -n "s/ $(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release) main\$/ $1 main/p" | sed -n 1p
}

# usage: private_apt FOLDER apt-get|apt-cache ARGUMENT...
private_apt() {
  (cd "$1" && "$2" -o "Dir::Etc::SourceList=$1/sources.list" -o "Dir::Etc::SourceParts=$1/parts" \
    -o "Dir::State::Lists=$1/lists" -o "Dir::Cache=$1" "${@:3}")
}

# usage: SOURCES | start_private_apt FOLDER deb|deb-src
start_private_apt() {
  mkdir -p "$1"/{lists/partial,archives/partial,parts}
  sed "s/^/$2 /" >"$1/sources.list"
  private_apt "$1" apt-get update
}

# usage: debian_download FOLDER SUITE PACKAGE...
debian_download() {
  debian_source "$2" | start_private_apt "$1" deb && private_apt "$1" apt-get download "${@:3}"
}

# usage: download_source FOLDER PACKAGE UPSTREAM_VERSION DEBIAN_SUITE
download_source() {
  local version
  # Other vendors' repositories have no sources, and fail.
  { own_sources && debian_source "$4"; } | sort -u | start_private_apt "$1" deb-src || true
  version=$(private_apt "$1" apt-cache showsrc "$2" | sed -n "s/^Version: \($3-\)/\1/p" | sed -n 1p)
  [[ -n $version ]] && private_apt "$1" apt-get source --download-only "$2=$version"
}
