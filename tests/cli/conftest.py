import pytest

from rulestand.cli.main import main


@pytest.fixture
def rulestand(capsys):
    def call(line, *more):
        try:
            status = main([*line.split(), *map(str, more)])
        except SystemExit as exit:
            status = exit.code
        return status, *capsys.readouterr()

    return call
