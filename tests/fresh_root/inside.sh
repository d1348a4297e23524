#!/usr/bin/env bash
# What try.sh runs inside a root.
set -Eeuo pipefail
trap 'tail -n 30 /tmp/log >&2; echo "Failed at line $LINENO: $BASH_COMMAND" >&2' ERR

# serve COMMAND...: starts a demo on a free port, and sets $daemon and $url once it has swept.
serve() {
    "$@" --listen 127.0.0.1:0 >/tmp/log 2>&1 &
    daemon=$!
    until url=$(grep -oP 'listening on \Khttp://[\d.:]+' /tmp/log) &&
        curl -fs "$url/readyz" >/dev/null; do
        kill -0 "$daemon"
        sleep 1
    done
    [[ $(curl -fs "$url/api/v1/summary") == *'"simulated":true'* ]]
    [[ $(curl -fs "$url/") == *'<script'* ]]
}

stop() {
    kill "$daemon"
    wait "$daemon"
}

serve_as_its_user() {
    serve setpriv --reuid fabwatch --regid fabwatch --init-groups \
        env STATE_DIRECTORY=/var/lib/fabwatch fabwatchd --demo --db /var/lib/fabwatch/demo.db
}

try_readme() {
    cd /srv/fabwatch
    serve ./run demo
    stop
    ./run test "$@"
}

upgrade() {
    dpkg-deb --raw-extract /srv/fabwatch.deb /srv/next
    sed -i 's/^Version: .*/&+next/' /srv/next/DEBIAN/control
    dpkg-deb -Znone --build /srv/next /srv/next.deb
    apt-get -qq install /srv/next.deb
    [[ $(dpkg-query --show fabwatch) == *+next ]]
}

try_package() {
    apt-get -qq update
    apt-get -qq install --no-install-recommends /srv/fabwatch.deb
    [[ $(systemctl is-enabled fabwatchd.service fabwatch-check.timer || :) == $'disabled\ndisabled' ]]
    fabwatchd --check-config
    # systemd does this for StateDirectory=.
    install -d -o fabwatch -g fabwatch -m 0750 /var/lib/fabwatch
    serve_as_its_user
    [[ $(stat -c %U /var/lib/fabwatch/token) == fabwatch ]]
    fabwatch silence --url "$url" --rule link-slow --reason 'before the upgrade'
    stop

    systemctl enable fabwatchd.service fabwatch-check.timer
    echo 'interval = 30' >>/etc/fabwatch/fabwatch.conf
    upgrade
    systemctl is-enabled fabwatchd.service
    grep -qx 'interval = 30' /etc/fabwatch/fabwatch.conf
    serve_as_its_user
    [[ $(fabwatch silence --url "$url") == *'before the upgrade'* ]]
    stop

    apt-get -qq remove fabwatch
    [[ ! -e /usr/bin/fabwatchd && -f /var/lib/fabwatch/demo.db ]]
    apt-get -qq purge fabwatch
    find /etc /lib/ /usr /var -name '*fabwatch*' >/tmp/log
    [[ ! -s /tmp/log ]]
}

: >/tmp/log
mount -t devpts -o newinstance devpts /dev/pts
update-ca-certificates
"try_$1" "${@:2}"
