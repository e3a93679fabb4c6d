"""A second character, made from the built-in one's text."""

import re
import xml.etree.ElementTree as ET

from parc_lib.character.mjcf import HUMANOID_FILE


def write_giant(folder, scale=1.15):
    """Larger, with one body more, so that no index means what it does for the humanoid."""
    root = ET.parse(HUMANOID_FILE).getroot()
    root.set("model", "giant")
    pelvis = root.find("worldbody/body")
    for element in pelvis.iter():
        for key in {"pos", "fromto", "size"} & element.attrib.keys():
            element.set(key, re.sub(r"\S+", lambda n: str(scale * float(n[0])), element.get(key)))
    pouch = ET.Element("body", name="pouch", pos="-0.1 0 0")
    ET.SubElement(pouch, "geom", type="sphere", size="0.04")
    pelvis.insert(0, pouch)
    ET.ElementTree(root).write(file := folder / "giant.xml")
    return file
