"""Checks that docs/reference.md has each public name of the headers, and no call that they lack.

The arguments are the compiler's flags for the toolkit and the other dependencies.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

cindex = import_module("clang.cindex")
Cursor = Any
Kind = cindex.CursorKind

ROOT = Path(__file__).resolve().parents[1]
HEADERS = ROOT / "include" / "devarray"
SCOPES = Kind.NAMESPACE, Kind.CLASS_DECL, Kind.STRUCT_DECL, Kind.CLASS_TEMPLATE, Kind.ENUM_DECL

# Reachable, but not part of the interface.
INTERNAL = set(
    """detail simulator expression expression_tuple fused ufunc gufunc none_t range::end
    range::selection range::within fitted_config::request fitted_config::wanted stream_ref::resolve
    npz_member::header npz_member::bytes""".split()
)


def public_names(scope: Cursor) -> Iterator[Cursor]:
    for child in scope.get_children():
        if child.kind == Kind.CXX_BASE_SPECIFIER and child.access_specifier.name == "PUBLIC":
            base = next(c.referenced for c in child.get_children() if c.kind != Kind.NAMESPACE_REF)
            if base.semantic_parent.spelling in ("detail", "mixin"):
                yield from public_names(base.get_definition())
        elif (
            child.kind.is_declaration()
            and not child.kind.name.startswith(("TEMPLATE_", "CONSTRUCTOR"))
            and child.access_specifier.name not in ("PRIVATE", "PROTECTED")
            and re.fullmatch(r"\w+", child.spelling)
            and child.spelling != scope.spelling
            and not {child.spelling, f"{scope.spelling}::{child.spelling}"} & INTERNAL
        ):
            if child.kind != Kind.NAMESPACE:
                yield child
            if child.kind in SCOPES:
                yield from public_names(child)


def declared(flags: list[str]) -> dict[str, set[str]]:
    """The names that each public header adds. nanobind.cuh adds none."""
    public = {header.stem for header in HEADERS.glob("*.cuh")} - {"nanobind"}
    own = [f"-I{HEADERS.parent}", f"-isystem{HEADERS}/simulator/toolkit", "-DDEVARRAY_SIMULATOR"]
    unit = cindex.Index.create().parse(
        "all.cpp",
        ["-std=c++20", "-w", *own, *flags],
        [("all.cpp", "".join(f"#include <devarray/{stem}.cuh>\n" for stem in sorted(public)))],
        cindex.TranslationUnit.PARSE_SKIP_FUNCTION_BODIES,
    )
    for problem in unit.diagnostics:
        sys.exit(str(problem))
    names = defaultdict(set)
    for top in unit.cursor.get_children():
        for cursor in public_names(top) if top.spelling == "devarray" else ():
            stem = Path(cursor.location.file.name).relative_to(HEADERS).with_suffix("").parts[0]
            names[stem if stem in public else "devarray"].add(cursor.spelling)
    return names


def main() -> None:
    _, *parts = re.split(r"(?m)^## (\w+)\.cuh$", (ROOT / "docs" / "reference.md").read_text())
    sections = dict(zip(parts[::2], parts[1::2], strict=True))
    names = declared(sys.argv[1:])
    faults = []
    for header in sorted(names.keys() | sections.keys()):
        blocks = re.findall(r"(?s)```text(.*?)```", sections.get(header, ""))
        code = "".join(blocks)
        missing = names[header] - set(re.findall(r"\w+", code))
        called = set(re.findall(r"(\w+)(?:<[^<>()]*>)?\(", code))
        unknown = called - names[header] - names["devarray"] - {"a"}  # An array's subscript.
        faults += [f"{header}.cuh has {name}, and the reference lacks it" for name in missing]
        faults += [f"the reference has {name}, and {header}.cuh lacks it" for name in unknown]
    sys.exit("\n".join(sorted(faults)) or None)


if __name__ == "__main__":
    main()
