from rulestand.codegen.templating import templates_beside


def rendered(folder, text=None):
    (folder / "templates").mkdir(exist_ok=True)
    (folder / "module.py").touch()
    if text:
        (folder / "templates/t").write_text(text)
    return templates_beside(str(folder / "module.py")).get_template("t").render(x=1)


def test_a_changed_template_or_a_damaged_cache_is_compiled_again(tmp_path):
    assert rendered(tmp_path, "a{{ x }}") == "a1"
    assert rendered(tmp_path, "b{{ x }}") == "b1"
    (cached,) = (tmp_path / "__pycache__").iterdir()
    cached.write_bytes(cached.read_bytes()[:30])
    assert rendered(tmp_path) == "b1"


def test_a_cache_that_cannot_be_written_is_no_error(tmp_path):
    (tmp_path / "__pycache__").touch()
    assert rendered(tmp_path, "a{{ x }}") == "a1"
