"""Renders an exported mask in Blender's compositor, and compares it with the result.

python -m scripts.benchmarks.blender RESULT...    (needs `blender` on the path)
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

import tracker
from tracker.shapes.overlap import mask_overlap

_RENDER = """
import bpy
scene = bpy.context.scene
scene.use_nodes = True
nodes = scene.node_tree.nodes
nodes.remove(nodes["Render Layers"])
node = nodes.new("CompositorNodeMask")
node.mask = bpy.data.masks[0]
scene.node_tree.links.new(node.outputs[0], nodes["Composite"].inputs[0])
scene.render.resolution_x, scene.render.resolution_y = {size}
scene.view_settings.view_transform = "Raw"
scene.frame_start, scene.frame_end = {first} + 1, {last} + 1
scene.render.filepath = {folder!r} + "/"
bpy.ops.render.render(animation=True)
"""


def overlaps(path: Path, work: Path) -> list[float]:
    """The first object's, in each frame."""
    result = tracker.open_result(path)
    script = tracker.export_result(result, work / "mask.py", objects=result.objects[0].id).path
    first, last = result.frames[[0, -1]]
    render = _RENDER.format(
        size=result.header.source.size, first=first, last=last, folder=str(work)
    )
    command = ["blender", "-b", "--factory-startup", "-t", "1", "--python-exit-code", "1"]
    subprocess.run(
        [*command, "-P", script, "--python-expr", render], check=True, stdout=subprocess.DEVNULL
    )
    drawn = (
        np.array(Image.open(work / f"{frame + 1:04d}.png").convert("L")) > 127
        for frame in result.frames
    )
    return [mask_overlap(mask, one[0].mask()) for mask, one in zip(drawn, result, strict=True)]


if __name__ == "__main__":
    for name in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as folder:
            found = overlaps(Path(name), Path(folder))
        print(f"| {Path(name).stem} | {np.mean(found):.3f} | {min(found):.3f} |")
