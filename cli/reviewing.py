from argparse import Namespace


def lint(arguments: Namespace) -> int:
    raise NotImplementedError


def diff(arguments: Namespace) -> int:
    raise NotImplementedError
