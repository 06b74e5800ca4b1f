#!/usr/bin/env bash
# Installs Node and Bluesky's server code into .tools/ (700 MB). Needs micromamba, make and a C++ compiler.
set -euo pipefail
source="$(cd "$(dirname "$0")/bluesky" && pwd)"
tools="$(cd "$source/../../.." && pwd)/.tools"
cmp -s "$source/package-lock.json" "$tools/bluesky/installed" && exit

[ -x "$tools/node/bin/npm" ] || micromamba create -qy -p "$tools/node" -c conda-forge nodejs=24
export PATH="$tools/node/bin:$PATH"

mkdir -p "$tools/bluesky"
cd "$tools/bluesky"
cp "$source/package.json" "$source/package-lock.json" .
# Install scripts would download binaries. The one native module is compiled instead, unoptimised for speed.
npm ci --ignore-scripts --no-audit --no-fund --loglevel=error
CFLAGS="-O0 -w" CXXFLAGS="-O0 -w" node "$tools/node/lib/node_modules/npm/node_modules/node-gyp/bin/node-gyp.js" \
    rebuild --release --silent --nodedir="$tools/node" --directory=node_modules/better-sqlite3 >/dev/null
cp package-lock.json installed
