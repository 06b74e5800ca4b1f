#!/usr/bin/env bash
# Unpacks Debian's snac into .tools/snac. Installing the package would add a system user and an instance.
set -euo pipefail
target="$(cd "$(dirname "$0")/../.." && pwd)/.tools/snac"
[ -x "$target/usr/bin/snac" ] && exit

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
chmod 755 "$work"
cd "$work"

# Debian 12 has snac only in backports. A private package list leaves the system's sources alone.
# shellcheck disable=SC2016
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 'Codename: bookworm' | sed -n 1p)
[ -n "$mirror" ] || { echo "This needs Debian 12, after apt-get update; or put snac on PATH." >&2; exit 1; }
echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror bookworm-backports main" >sources.list
mkdir -p lists/partial cache
apt=(apt-get -qq -o Acquire::Retries=3 -o APT::Sandbox::User="$(id -un)" -o Dir::Etc::SourceParts=/dev/null
    -o Dir::Etc::SourceList="$work/sources.list" -o Dir::State::Lists="$work/lists" -o Dir::Cache="$work/cache")
"${apt[@]}" update
"${apt[@]}" download snac2
dpkg -x snac2_*.deb unpacked
mkdir -p "$(dirname "$target")"
rm -rf "$target"
mv unpacked "$target"
