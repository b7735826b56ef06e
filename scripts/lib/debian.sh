# shellcheck shell=bash
# Downloads from the machine's own Debian mirror through a private source list and state folder, so it
# needs no root and changes none of apt's settings.
# shellcheck source=scripts/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# usage: debian_fetch FOLDER deb|deb-src SUITE APT_GET_ARGUMENT...
debian_fetch() {
  local folder=$1 type=$2 suite=$3 mirror codename
  shift 3
  grep -qx ID=debian /etc/os-release || { echo "this is not Debian" && return 1; }
  codename=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
  # shellcheck disable=SC2016 # apt expands it
  mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' \
    "Release: $codename" "Component: main" | sed -n 1p)
  mkdir -p "$folder"/{lists/partial,archives/partial,parts}
  echo "$type $mirror $suite main" >"$folder/sources.list"
  local options=(-o "Dir::Etc::SourceList=$folder/sources.list" -o "Dir::Etc::SourceParts=$folder/parts"
    -o "Dir::State::Lists=$folder/lists" -o "Dir::Cache=$folder")
  (cd "$folder" && apt-get "${options[@]}" update && apt-get "${options[@]}" "$@")
}
