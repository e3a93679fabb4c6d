"""Block terrain: the heightfield, its brushes, generators, distances and meshes."""
