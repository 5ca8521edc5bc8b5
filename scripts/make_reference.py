"""Write docs/reference.md from the docstrings: python -m scripts.make_reference"""

import ast
import inspect
import textwrap
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import tracker

PAGE = Path(__file__).parents[1] / "docs" / "reference.md"
HEAD = """# Reference

Every name in `tracker`, made from the docstrings by `python -m scripts.make_reference`.
[Python](python.md) introduces them.
"""


def signature(name: str, node: ast.FunctionDef) -> str:
    """Without `self` and without annotations, which only the source's own imports explain."""
    node.args.args = [each for each in node.args.args if each.arg not in ("self", "cls")]
    for each in ast.walk(node.args):
        if isinstance(each, ast.arg):
            each.annotation = None
    return f"{name}({ast.unparse(node.args)})"


def members(node: ast.ClassDef) -> Iterator[tuple[str, str]]:
    for each, after in pairwise([*node.body, None]):
        if isinstance(each, ast.FunctionDef) and not each.name.startswith("_"):
            is_property = any("property" in ast.unparse(mark) for mark in each.decorator_list)
            yield (
                each.name if is_property else signature(each.name, each),
                ast.get_docstring(each) or "",
            )
        elif isinstance(each, ast.AnnAssign | ast.Assign):
            name = ast.unparse(each.target if isinstance(each, ast.AnnAssign) else each.targets[0])
            if not name.startswith("_"):
                yield name, ast.literal_eval(after.value) if isinstance(after, ast.Expr) else ""


def entry(name: str) -> Iterator[str]:
    (node,) = ast.parse(textwrap.dedent(inspect.getsource(getattr(tracker, name)))).body
    yield f"## `{name}`"
    calls = [each for each in node.body if getattr(each, "name", "") == "__init__"]
    for call in [node] if isinstance(node, ast.FunctionDef) else calls:
        yield (
            "```text\n"
            + textwrap.fill(signature(name, call), 96, subsequent_indent="    ")
            + "\n```"
        )
    if text := ast.get_docstring(node):
        yield text
    if isinstance(node, ast.ClassDef) and (listed := list(members(node))):
        yield "\n".join(
            f"- `{member}`" + f": {' '.join(text.split())}" * bool(text) for member, text in listed
        )


def page() -> str:
    names = sorted(tracker.__all__, key=str.lower)
    return "\n".join([HEAD, *(f"{part}\n" for name in names for part in entry(name))])


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
