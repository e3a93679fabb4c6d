"""The one sun that lights the scene, and the shadows that blocks cast in it."""

import numpy as np

from parc_lib.terrain.heightfield import Terrain

# The sun stands over the diagonal (+x, -y), so that shadows follow the grid's diagonals exactly.
SUN_SLANT = 0.42  # metres along each axis for a metre of height
SHADOW_TEXELS = 512

LIGHTING_GLSL = f"""
const vec2 SUN_SLANT = vec2({SUN_SLANT}, -{SUN_SLANT});
float sunlight(vec3 normal) {{ return max(dot(normal, normalize(vec3(SUN_SLANT, 1.0))), 0.0); }}
float skylight(vec3 normal) {{ return 0.53 + dot(normal, vec3(-0.02, -0.07, 0.11)); }}
"""


def shadow_fineness(terrain: Terrain) -> int:
    return min(max(SHADOW_TEXELS // max(terrain.shape), 1), 8)


def shadow_heights(terrain: Terrain, region: tuple[slice, slice] = np.s_[:, :]) -> np.ndarray:
    """The height below which `region` shades each of its points, `shadow_fineness` to a cell."""
    fineness = shadow_fineness(terrain)
    shade = terrain.heights[region].repeat(fineness, 0).repeat(fineness, 1)
    fall = terrain.cell_size / fineness / SUN_SLANT
    relief = float(np.ptp(terrain.heights[region]))
    reach = 1
    while reach < min(shade.shape) and reach * fall < relief:  # each pass doubles the reach
        shaded = shade[:-reach, reach:]
        np.maximum(shaded, shade[reach:, :-reach] - np.float32(reach * fall), out=shaded)
        reach *= 2
    return shade
