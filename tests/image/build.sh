#!/usr/bin/env bash
# Builds the Dockerfile as the image "mynah" with buildah, where there is no Docker engine or image
# registry. Its base is a stand-in: Debian with Python, whose pip reads a folder of wheels.
# Sourced by check.sh, from the top of the checkout.
store="$PWD/.tools/image"
base=$(sed -n 's/^FROM \([^ ]*\) AS build$/\1/p' Dockerfile)

buildah() {
    BUILDAH_ISOLATION=chroot command buildah --root "$store/root" --runroot "$store/run" --storage-driver vfs "$@"
}

build_base() {
    local container
    container=$(buildah from scratch)
    mmdebstrap --quiet --mode=root --variant=apt \
        --include=python3-pip,python3-venv,python-is-python3,ca-certificates bookworm "$(buildah mount "$container")"
    buildah config --env PATH=/usr/local/bin:/usr/local/sbin:/usr/bin:/usr/sbin:/bin:/sbin \
        --env PIP_NO_INDEX=1 --env PIP_FIND_LINKS=/wheels "$container"
    buildah commit --quiet --rm "$container" "$base"
}

build_image() {
    buildah inspect --type image "$base" >/dev/null 2>&1 || build_base
    .venv/bin/pip download -qq --disable-pip-version-check --python-version 3.11 --only-binary :all: \
        --dest "$store/wheels" ".[postgres]" setuptools
    buildah build --quiet --pull-never --format docker --network host --volume "$store/wheels:/wheels:ro" \
        --tag mynah "$@" .
}
