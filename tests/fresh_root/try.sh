#!/usr/bin/env bash
# Tries the last commit as a new user would, in fresh Debian 12 roots. Needs root, debootstrap and
# the network, and takes too long for CI. Mounts and processes end with each root's namespaces.
#
#   try.sh FOLDER readme [PYTEST ARGUMENT...]   The README's two commands, from a git clone
#   try.sh FOLDER package DEB                   Install, run, upgrade, remove and purge
#
# FOLDER keeps the base system for the next run.
set -euo pipefail
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
[[ ${2:-} == readme || (${2:-} == package && -f ${3:-}) ]] || {
    sed -n 's/^#   //p' "$0" >&2
    exit 2
}
base=$1/base root=$1/$2 trial=$2
shift 2

if [[ ! -d $base ]]; then
    mkdir -p "$base.new"
    debootstrap --variant=minbase --include=ca-certificates,curl,git,systemd bookworm "$base.new"
    mv "$base.new" "$base"
fi
rm -rf --one-file-system "$root"
cp -a "$base" "$root"
cp "$here/inside.sh" "$root/"
# For networks that reach the registries through a proxy with its own certificate.
cp -r /usr/local/share/ca-certificates "$root/usr/local/share/"
# An installer writes this, and debootstrap does not.
echo '127.0.0.1 localhost' >"$root/etc/hosts"
echo force-unsafe-io >"$root/etc/dpkg/dpkg.cfg.d/throwaway"

if [[ $trial == readme ]]; then
    git clone --quiet --no-local --depth 1 "$here/../.." "$root/srv/fabwatch"
else
    cp "$1" "$root/srv/fabwatch.deb"
fi
unshare --mount --pid --kill-child --root "$root" --mount-proc \
    env -i HOME=/root PATH=/usr/sbin:/usr/bin:/sbin:/bin DEBIAN_FRONTEND=noninteractive \
    NODE_EXTRA_CA_CERTS=/etc/ssl/certs/ca-certificates.crt bash /inside.sh "$trial" "$@"
rm -rf --one-file-system "$root"
echo "The $trial trial passed"
