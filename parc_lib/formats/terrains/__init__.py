"""Terrain in other programs' formats: heightmap images, arrays, tables and meshes."""
