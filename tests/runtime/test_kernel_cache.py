"""A damaged cache of compiled kernels is made again."""

import subprocess
import sys
from importlib import import_module

import pytest

KERNEL = """
from contactscope.runtime.kernels import cached_kernel

@cached_kernel()
def tripled(number):
    return 3 * number
"""
DAMAGE = {
    "emptied": lambda content: b"",
    "cut short": lambda content: content[: len(content) // 2],
    "a zeroed block": lambda content: content[: len(content) // 3] + bytes(64) + content[len(content) // 3 + 64 :],
}


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_kernel_is_compiled_again(tmp_path, monkeypatch, suffix, damage):
    (tmp_path / "small_kernel.py").write_text(KERNEL)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr("numba.config.CACHE_DIR", "")

    def was_cached():
        sys.modules.pop("small_kernel", None)
        kernel = import_module("small_kernel").tripled
        assert kernel(2) == 6
        return bool(kernel.stats.cache_hits)

    assert (was_cached(), was_cached()) == (False, True)
    (file,) = tmp_path.glob(f"__pycache__/*.{suffix}")
    file.write_bytes(DAMAGE[damage](file.read_bytes()))
    assert (was_cached(), was_cached()) == (False, True)


def test_a_cached_kernel_runs_without_the_compiler(tmp_path):
    (tmp_path / "small_kernel.py").write_text(KERNEL)
    script = (
        "import sys, numpy, small_kernel;"
        "print(small_kernel.tripled(numpy.ones(1))[0], 'numba.np.polynomial' in sys.modules)"
    )
    outputs = [subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path).split() for _ in range(2)]
    assert outputs == [[b"3.0", b"True"], [b"3.0", b"False"]]
