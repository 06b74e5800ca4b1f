#!/usr/bin/env bash
# Builds the image and runs it the ways that Docker and Compose would. Needs root.
set -euo pipefail
cd "$(dirname "$0")/../.."
. tests/image/build.sh

work=$(mktemp -d)
trap 'buildah rm --all >/dev/null; buildah rmi --prune >/dev/null; rm -rf "$work"' EXIT

expect() { # what, wanted, found
    [ "$2" = "$3" ] || { echo "FAILED $1: wanted '$2', found '$3'" >&2; exit 1; }
    echo "ok $1"
}

image_says() {
    buildah inspect --type image --format "$1" mynah
}

# `buildah run` cannot make the root read-only, so this mounts it by hand, in a namespace of its own.
# A process that starts as root gets only the capabilities that docker-compose.yml adds.
contained() { # user, command...
    # shellcheck disable=SC2016,SC2046
    unshare --mount sh -ec '
        root=$1 work=$2 && shift 2
        mount --bind -o ro "$root" "$root"
        for folder in /dev /proc; do mount --rbind $folder "$root$folder"; done
        for folder in /data /config; do mount --bind "$work$folder" "$root$folder"; done
        exec "$@"' - "$root" "$work" \
        chroot "$root" env -i $(image_says '{{range .Docker.Config.Env}}{{.}} {{end}}') \
        setpriv --reuid "${1%:*}" --regid "${1#*:}" --clear-groups --no-new-privs \
        --inh-caps -all --bounding-set "-all,$capabilities" "${@:2}"
}

new_folders() { # the owner of ./config
    rm -rf "$work/data" "$work/config"
    cp -a "$root/data" "$work/data"
    install -d -m 700 -o "$1" -g "$1" "$work/config"
}

owners() {
    find "$@" -printf '%U\n' | sort -u | xargs
}

compose=.tools/compose/bin/docker-compose
[ -x $compose ] || micromamba create -qy -p "$PWD/.tools/compose" -c conda-forge docker-compose
expect "Compose starts only the bot" bot "$($compose config --services)"
expect "the postgres profile" "bot postgres worker" \
    "$(MYNAH_POSTGRES_PASSWORD=test $compose --profile postgres config --services | sort | xargs)"
capabilities=$($compose config | sed -n '/cap_add:/,/cap_drop:/s/^ *- /+/p' | paste -sd,)

build_image
root=$(buildah mount "$(buildah from --pull-never mynah)")
user=$(image_says '{{.Docker.Config.User}}')
expect "default user" 10001:10001 "$user"
expect "default command" "[mynah] [run]" "$(image_says '{{.Docker.Config.Entrypoint}} {{.Docker.Config.Cmd}}')"
expect "health check" "[CMD mynah health]" "$(image_says '{{.Docker.Config.Healthcheck.Test}}')"

new_folders 10001
expect "the root is read-only" "Read-only file system" "$(contained 0:0 touch /tmp/probe 2>&1 | sed 's/.*: //')"
contained "$user" mynah demo >"$work/demo"
expect "the demo posts" yes "$([ -s "$work/demo" ] && echo yes)"

cp bot/sample.txt "$work/config/"
contained "$user" mynah import config/sample.txt >/dev/null
# shellcheck disable=SC2016
expect "health before and during a run, and the exit status on SIGTERM" "1 0 0" "$(contained "$user" sh -c '
    mynah health >&2; echo $?
    MYNAH_WEB=off mynah run >&2 &
    for _ in $(seq 30); do mynah health >&2 && break; sleep 1; done
    mynah health >&2; echo $?
    kill $!; wait $!; echo $?' | xargs)"

for owner in 1000 1001 0; do
    runs_as=$((owner ? owner : 10001))
    new_folders $owner
    { cat bot/sample.txt; echo "a zeppelin at dawn"; } | install -m 600 -o $owner /dev/stdin "$work/config/posts.txt"
    echo MYNAH_ORDER=1 | install -m 600 -o $owner /dev/stdin "$work/config/wren.env"
    contained 0:0 mynah import --bot wren config/posts.txt >/dev/null
    expect "reads the private files of uid $owner" 1 "$(contained 0:0 mynah export --bot wren | grep -c 'a zeppelin at dawn')"
    contained 0:0 mynah init --no-ask --bot lark --from config/posts.txt --to console >/dev/null
    expect "init writes a private file" "600 $runs_as" "$(stat -c '%a %u' "$work/config/lark.env")"
    expect "runs as uid $runs_as" $runs_as "$(owners "$work/data")"
done

build_image --build-arg EXTRAS=postgres
root=$(buildah mount "$(buildah from --pull-never mynah)")
contained 10001:10001 /opt/mynah/bin/python -c 'import procrastinate, psycopg'
echo "ok the postgres extra"
