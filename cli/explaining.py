from argparse import Namespace


def explain(arguments: Namespace) -> int:
    raise NotImplementedError
