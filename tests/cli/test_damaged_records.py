import os
import shutil
import sys

import pytest
from support import ROOT

WINE = ROOT / "examples/red_wine.csv"
QUICK = "--label grade --method negative-selection --max-conditions 2 --max-derived 0 --name m"
DAMAGE = {
    '"label": "grade"': '"label": []',
    '"flaw": null': '"flaw": ["x"]',
    '"verdicts": [': '"verdicts": [null, ',
    '"digits": ': '"digits": 1' + "0" * 400,
    '"bits": ': '"bits": Infinity, "was": ',
    '"notes": ': '"notes": ' + "[" * 100_000,
}


def test_damaged_json_is_named_or_does_no_harm(rulestand, tmp_path):
    rules, record = tmp_path / "m.rules", tmp_path / "m.training.json"
    rulestand(f"train {QUICK}", WINE, "-o", rules)
    whole = record.read_text("utf-8")
    for old, new in DAMAGE.items():
        assert old in whole
        record.write_text(whole.replace(old, new), "utf-8")
        status, _, err = rulestand("report --label grade", rules, WINE, "-o", tmp_path / "m.html")
        assert status < 2 or "training record is damaged" in err
    record.rename(tmp_path / "manifest.json")
    assert "absent or unreadable" in rulestand("report", rules, "-o", tmp_path / "m.html")[1]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_table_whose_file_name_is_no_text(rulestand, tmp_path):
    table = shutil.copy(WINE, tmp_path / os.fsdecode(b"pr\xfcfstand.csv"))
    assert rulestand(f"train {QUICK}", table, "-o", tmp_path / "m.rules")[0] == 0
    assert rulestand("report", tmp_path / "m.rules", table, "-o", tmp_path / "m.html")[0] == 0
