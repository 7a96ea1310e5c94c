from argparse import Namespace


def fmt(arguments: Namespace) -> int:
    raise NotImplementedError
