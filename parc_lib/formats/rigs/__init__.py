"""Skinned rigs and their animations, in glTF, VRM and FBX."""
