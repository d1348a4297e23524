#!/bin/sh
# install.sh NPM SOURCE STAMP: installs what the bundle needs beside STAMP, in the build folder.
set -eu
folder=$(dirname "$3")
cp "$2/package.json" "$2/package-lock.json" "$folder"
"$1" ci --prefix "$folder" --omit=dev --ignore-scripts --prefer-offline --no-audit --no-fund \
    --loglevel=error >&2 || {
    echo "npm could not install the dashboard's packages; -Dweb=disabled builds without them" >&2
    exit 1
}
touch "$3"
