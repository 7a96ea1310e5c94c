def test_an_order_with_a_line_break(rulestand):
    status, _, err = rulestand("train a.csv -o m.rules --order", "a\nb")
    assert status == 2 and "on one line" in err
