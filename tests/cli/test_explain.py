"""`explain` finds the part that was meant."""

import json
import subprocess
import sys

import pytest
from support import ROOT

from rulestand.runtime.tables import parsing

PUMP = "explain examples/pump.rules"
PUMPS = f"{PUMP} examples/pump_simulated.csv"
LEAK = "explain examples/leak.rules"


@pytest.fixture(autouse=True)
def in_the_repository(monkeypatch):
    monkeypatch.chdir(ROOT)


@pytest.mark.parametrize(
    ("line", "verdict"),
    [
        (f"{PUMPS} seal=ptfe --row 2", "good"),
        (f"{PUMPS} --row 2 torque=", "undecided"),
        (f"{PUMP} torque=61.5 speed=1510 seal=ptfe", "scrap"),
        (f"{LEAK} flow=131,100,99 pressure=5,6", "burst"),
        (f"{LEAK} flow=131 pressure=5", "undecided"),
        (f"{LEAK} examples/leak_simulated.csv flow=120 --row 4", "burst"),
        (f"{LEAK} examples/leak_simulated.csv flow=105 --row 4", "sound"),
    ],
)
def test_typed_readings(rulestand, line, verdict):
    assert json.loads(rulestand(f"{line} --json")[1])["verdict"] == verdict


@pytest.mark.parametrize("name", ["mains", "impact", "limits"])
def test_each_row_is_judged_as_by_run_across_blocks(rulestand, monkeypatch, name):
    monkeypatch.setattr(parsing, "_MOST_LETTERS", 40)
    files = f"tests/cases/{name}.rules tests/cases/{name}.csv"
    for number, line in enumerate(rulestand(f"run {files}")[1].splitlines()[1:], 1):
        facts = json.loads(rulestand(f"explain {files} --json --row {number}")[1])
        verdict, rule, *_, fault = line.split(",")
        found = facts["row"], facts["verdict"], facts["rule"] or "", next(iter(facts["faults"]), "")
        assert found == (number, verdict, rule, fault)


def test_an_array_goes_by_the_tables_columns(rulestand, tmp_path):
    (rules := tmp_path / "m.rules").write_text(
        'rulestand 1\nmodel m\ninput s[3] from "f=" valid 0 to 9\noutput y = max(s[1:3])\n'
    )
    (data := tmp_path / "day=3.csv").write_text("f=10,f=20,f=30\n1,2,3\n")
    assert "max of f=20 to f=30 = 3" in rulestand("explain", rules, data)[1]
    assert "f=30 is 12, outside" in rulestand("explain", rules, data, "f=30=12")[1]
    assert "max of s[1:3] = 7" in rulestand("explain", rules, "s=1,2,3", "s[1]=7")[1]
    assert "s takes 3 readings" in rulestand("explain", rules, "s=1,2")[2]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (PUMPS, "choose a part with --row N or --where"),
        (f"{PUMPS} --row 6", "there is no row 6; the table has 5 rows"),
        (f"{PUMPS} --row 1 torque=5 torque=6", "'torque' is given twice"),
        (f"{PUMPS} --row 0", "counted from 1"),
        (f"{PUMPS} --row 1 --where serial=P-001", "not both"),
        (f"{PUMPS} --where P-001", "--where takes COLUMN=VALUE"),
        (f"{PUMPS} --where serail=P-001", "did you mean 'serial'?"),
        (f"{PUMPS} --where serial=P-9", "no row has serial=P-9"),
        (f"{PUMPS} --where seal=rubber", "3 rows have seal=rubber (1, 4, 5)"),
        (f"{PUMPS} torqe=3 --row 1", "did you mean 'torque'?"),
        (f"{PUMPS} power=3 --row 1", "'power' is computed"),
        (f"{PUMP} torque=3", "no reading is given for 'speed', 'seal'"),
        (f"{PUMP} torque=3 --row 1", "choose from a table"),
        (f"{PUMP} absent.csv", "absent.csv: No such file"),
        (f"{PUMP} examples/leak_simulated.csv --row 1", "no column 'Torque [Nm]'"),
        (f"{LEAK} flow=1,2,3,4", "flow takes at most 3 readings"),
    ],
)
def test_bad_input_gets_one_line(rulestand, line, message):
    status, out, err = rulestand(line)
    assert (status, out, err.count("\n")) == (2, "", 1) and message in err


def test_numpy_and_lark_are_enough():
    script = f"""if True:
        import sys
        before = set(sys.modules)
        from rulestand.cli.main import main
        assert main("{PUMPS} --row 2".split()) == 0
        assert main("fmt --check examples/pump.rules".split()) == 0
        new = [name for name in set(sys.modules) - before if hasattr(sys.modules[name], "__path__")]
        print(*sorted({{name.partition(".")[0] for name in new}} - sys.stdlib_module_names))
    """
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.splitlines()[-1] == "lark numpy rulestand", done.stderr
