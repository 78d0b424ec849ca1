#!/bin/sh
# Installs PostgreSQL (from Debian) and SeaweedFS (from conda-forge) where they are absent, links them into
# one folder, and prints its path. The tests start their own, on loopback, if LEDGER_SERVERS names it:
#
#     LEDGER_SERVERS=$(sh tools/servers.sh) make test
set -eu
folder=${1:-$(dirname "$0")/../.venv-servers}
mkdir -p "$folder"
folder=$(cd "$folder" && pwd)

find_postgres() {
    command -v postgres || find /usr/lib/postgresql -path '*/bin/postgres' 2>/dev/null | sort -V | tail -n 1
}

need() {
    command -v "$1" >/dev/null || { echo "$0: put $2 on PATH, or $1 to install it with" >&2; exit 1; }
}

if [ -z "$(find_postgres)" ]; then
    need apt-get "PostgreSQL's postgres"
    sudo=$([ "$(id -u)" = 0 ] || echo sudo)
    $sudo apt-get update -qq >&2
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends postgresql >&2
fi
ln -sf "$(find_postgres)" "$folder/postgres"

weed=$(command -v weed || echo "$folder/seaweedfs/bin/weed")
if [ ! -x "$weed" ]; then
    need micromamba "SeaweedFS's weed"
    micromamba create -q -y -p "$folder/seaweedfs" --override-channels -c conda-forge seaweedfs=4.18 >&2
fi
ln -sf "$weed" "$folder/weed"

echo "$folder"
