"""Each folder imports only those below it."""

import ast

import pytest
from support import ROOT

MAY_IMPORT = {
    "rulelang": set(),
    "runtime": {"rulelang"},
    "trainer": {"rulelang", "runtime"},
    "codegen": {"rulelang", "runtime"},
    "review": {"rulelang", "runtime"},
    "targets": {"rulelang", "runtime", "review", "codegen"},
    "workflows": {"rulelang", "runtime", "review", "trainer", "codegen", "targets"},
    "cli": {"rulelang", "runtime", "review", "trainer", "codegen", "targets", "workflows"},
}


def imported_folders(path):
    depth = len(path.relative_to(ROOT).parts)
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.ImportFrom) and node.level == depth:
            yield from [node.module.split(".")[0]] if node.module else [a.name for a in node.names]
        elif isinstance(node, ast.ImportFrom | ast.Import) and not getattr(node, "level", 0):
            # Our own code is imported relatively; any other way is reported under its full name.
            modules = [node.module] if hasattr(node, "module") else [a.name for a in node.names]
            yield from (
                f"{m} (absolute)" for m in modules if m.split(".")[0] in {"rulestand", *MAY_IMPORT}
            )


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_imports(folder):
    found = {name for path in (ROOT / folder).rglob("*.py") for name in imported_folders(path)}
    assert found <= MAY_IMPORT[folder]
