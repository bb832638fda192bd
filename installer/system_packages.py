"""Installs what Qt and the tests need of Debian and its relatives."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
import sys


def _installed_system_packages() -> set[str]:
    """Returns the names of the installed Debian packages, and the names that they provide."""
    query = ["dpkg-query", "--show", "--showformat=${db:Status-Status} ${Package} ${Provides}\n"]
    listing = subprocess.run(query, capture_output=True, text=True).stdout.replace(",", " ")
    return {name for line in listing.splitlines() if line.startswith("installed ") for name in line.split()}


def _apt_install(packages: list[str]) -> bool:
    """Installs Debian packages if that needs no password. Returns whether it succeeded."""
    as_root = [] if os.geteuid() == 0 else ["sudo", "--non-interactive"]
    apt = [*as_root, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
    if not shutil.which(apt[0]) or subprocess.run([*as_root, "true"], capture_output=True).returncode != 0:
        return False
    subprocess.run([*apt, "update"])
    return subprocess.run([*apt, "install", "-y", *packages], stdout=subprocess.DEVNULL).returncode == 0


def install_system_packages(wanted: tuple[str, ...]) -> None:
    """Installs the missing packages on Debian and its relatives. If it cannot, it prints the command to run."""
    if not shutil.which("apt-get"):
        return
    installed = _installed_system_packages()
    missing = [name for name in wanted if name not in installed]
    if missing and not _apt_install(missing):
        print(f"Some system packages are missing. Run:\n  sudo apt-get install {shlex.join(missing)}", file=sys.stderr)
