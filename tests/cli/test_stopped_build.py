from support import ROOT

WINE = ROOT / "examples/red_wine.csv"
QUICK = "--label grade --method negative-selection --max-conditions 2 --max-derived 0 --name m"


def test_a_stopped_build_leaves_no_old_sheet_beside_new_rules(rulestand, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    (page := tmp_path / "m.report.html").write_text("the sheet of the old rules")
    monkeypatch.setattr("rulestand.cli.commands._verify", interrupt)
    assert rulestand(f"build {QUICK} --force", WINE, "-o", tmp_path)[0] == 130
    assert (tmp_path / "m.c").exists() and "did not finish" in page.read_text()
