"""Negative selection (Oliinyk 2016): boxes that hold little or none of the class called self."""

from .labelled import learn_labelled
from .one_class import learn_one_class

__all__ = ["learn_labelled", "learn_one_class"]
