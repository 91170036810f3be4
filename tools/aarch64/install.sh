#!/usr/bin/env bash
# Install an ARM build of Python, with mdscli's dependencies, that runs on x86-64 under qemu.
# Usage, on Debian 12 with qemu-user installed: tools/aarch64/install.sh FOLDER
# FOLDER/python is then that interpreter. Nothing outside FOLDER changes.
set -euo pipefail

checkout=$(realpath "$(dirname "$0")/../..")
mkdir -p "$1"/{lists/partial,archives/partial,root}
folder=$(realpath "$1")

# With an empty list of installed packages, apt fetches all that Python needs.
touch "$folder/status"
apt=(
    apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Dir::State::Lists="$folder/lists"
    -o Dir::State::status="$folder/status" -o Dir::Cache="$folder" -o APT::Sandbox::User="$(id -un)"
)
"${apt[@]}" update
"${apt[@]}" install -y --download-only --no-install-recommends python3.11 libstdc++6
for package in "$folder"/archives/*.deb; do
    dpkg -x "$package" "$folder/root"
done

pip install -q --target "$folder/packages" --python-version 3.11 --only-binary :all: --no-compile \
    --platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64 "$checkout"

# Python takes this script for its own executable, so the compiler's process starts under qemu too.
cat > "$folder/python" <<END
#!/bin/sh
export PYTHONHOME="$folder/root/usr" PYTHONPATH="$checkout:$folder/packages"
exec qemu-aarch64 -cpu neoverse-n1 -L "$folder/root" -0 "\$0" "$folder/root/usr/bin/python3.11" "\$@"
END
chmod +x "$folder/python"
