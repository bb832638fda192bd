"""Where a picture is seen from."""

from typing import NamedTuple

import numpy as np


class Camera(NamedTuple):
    """An orthographic view."""

    centre: np.ndarray
    """(3,) the point that lies at `middle`."""
    rotation: np.ndarray
    """(3, 3), as `points @ rotation`."""
    scale: float
    """Pixels to an ångström."""
    middle: tuple[float, float]
    radius: float
    """Ångströms over which the fog thickens, to each side of the centre."""

    @property
    def matrix(self) -> np.ndarray:
        """(3, 3) from ångströms to pixels across, pixels down, and ångströms towards the viewer."""
        return np.ascontiguousarray(self.rotation * [self.scale, -self.scale, 1.0])

    def project(self, points: np.ndarray) -> np.ndarray:
        """Returns (..., 3) points in the units of `matrix`."""
        return (points - self.centre) @ self.matrix + [*self.middle, 0]

    def enlarged(self, factor: float) -> "Camera":
        """Returns the same view with this many pixels for each one."""
        return self._replace(scale=factor * self.scale, middle=(factor * self.middle[0], factor * self.middle[1]))
