#!/bin/sh
# Adds the ContactScope in this folder to your applications menu, and offers it for FASTA files and projects.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
data=${XDG_DATA_HOME:-$HOME/.local/share}
program=$(printf '%s' "$here/contactscope" | sed 's/[\\"`$]/\\\\&/g; s/%/%%/g')
mkdir -p "$data/applications" "$data/mime/packages"
cat >"$data/applications/contactscope.desktop" <<END
[Desktop Entry]
Type=Application
Name=ContactScope
Comment=Predict protein contacts and 3D models
Exec="$program" %F
Icon=$here/icon.png
Categories=Science;Biology;
MimeType=text/x-fasta;application/x-contactscope;
END
cat >"$data/mime/packages/contactscope.xml" <<END
<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="text/x-fasta">
    <comment>FASTA sequences</comment>
    <sub-class-of type="text/plain"/>
    <glob pattern="*.fasta"/><glob pattern="*.fa"/><glob pattern="*.faa"/>
  </mime-type>
  <mime-type type="application/x-contactscope">
    <comment>ContactScope project</comment>
    <glob pattern="*.contactscope"/>
  </mime-type>
</mime-info>
END
if command -v update-mime-database >/dev/null; then update-mime-database "$data/mime"; fi
if command -v update-desktop-database >/dev/null; then update-desktop-database "$data/applications"; fi
echo "ContactScope is now in your applications menu."
