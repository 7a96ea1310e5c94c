from sklearn.tree import DecisionTreeClassifier

from rulestand.trainer import from_sklearn


def test_a_long_header_gives_a_name_that_loads():
    columns = ["x" * 2000 + "a", "x" * 2000 + "b"]
    tree = DecisionTreeClassifier().fit([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0])
    assert [item.column for item in from_sklearn(tree, columns).inputs] == columns
