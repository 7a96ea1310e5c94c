def test_a_sheet_for_a_file_in_utf_16(rulestand, tmp_path):
    (tmp_path / "m.rules").write_text(
        "rulestand 1\nmodel m\ninput x # 20 °C\noutput y = x", "utf-16"
    )
    assert rulestand("report", tmp_path / "m.rules", "-o", tmp_path / "m.html")[0] == 0
    assert "# 20 °C" in (tmp_path / "m.html").read_text("utf-8")
