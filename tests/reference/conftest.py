import pytest

from dpexact.cli import main


@pytest.fixture
def run(capsys):
    """Run the command line: (exit status, standard output, standard error)."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(list(map(str, arguments)))
        return stop.value.code, *capsys.readouterr()

    return run
