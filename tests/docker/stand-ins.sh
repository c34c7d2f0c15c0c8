#!/usr/bin/env bash
# Makes stand-ins for the official Python and Mosquitto images, for a machine that can pull none. Needs root and
# debootstrap. It prints the settings that select them:  eval "$(tests/docker/stand-ins.sh)"
set -euo pipefail
cd "$(dirname "$0")/../.."

tag=$(cat tests/docker/stand-ins.sh constraints.txt | sha256sum | cut -c1-12)
image=nashwire-stand-in:$tag

if ! docker image inspect "$image" >/dev/null 2>&1; then
    root=$(mktemp -d)
    trap 'rm -rf --one-file-system "$root"' EXIT
    chmod 755 "$root"
    debootstrap --variant=minbase --include=python3,python3-venv,mosquitto,mosquitto-clients bookworm "$root" >&2
    # As in the official image, `python` and what pip installs are under /usr/local.
    chroot "$root" /usr/bin/python3 -m venv /usr/local >&2
    # The wheels are put inside, so that the build needs no network of its own.
    python3 -m pip download -q --only-binary=:all: --python-version 3.11 -c constraints.txt -d "$root/wheels" hatchling \
        -r <(python3 -c "import tomllib; print(*tomllib.load(open('pyproject.toml', 'rb'))['project']['dependencies'], sep='\n')") >&2
    rm -rf "$root"/var/cache/apt/archives/*.deb "$root"/usr/share/doc
    tar -C "$root" -c . | docker import \
        --change 'ENV PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin PIP_NO_INDEX=1 PIP_FIND_LINKS=/wheels' - "$image" >&2
fi
echo "export NASHWIRE_PYTHON_IMAGE=$image NASHWIRE_MOSQUITTO_IMAGE=$image"
