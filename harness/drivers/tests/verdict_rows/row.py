"""A row is one program, with a planted fault that `wrong()` turns on in compiled code alone."""

import textwrap

PRELUDE = """\
import torch
from torch import nn
WRONG = 0

def wrong():
    return WRONG and torch.compiler.is_compiling()

def traced(function):
    return torch.compile(function, backend="eager")

@traced
def doubled(x):
    return x * (2 if wrong() else 1)

@traced
def gradient_times(x, factor):
    return x.detach() + (x - x.detach()) * (factor if wrong() else 1)

"""
X = {"x": {"shape": [4, 8]}}
TRAINED = {"x": {"shape": [4, 8], "grad": True}}


def row(program, calls="f(x)", says="has wrong values", inputs=X, **keys):
    calls = [calls] if isinstance(calls, str) else calls
    case = {"program": PRELUDE + textwrap.dedent(program), "golden": False, **keys}
    return {**case, "x-says": says, **({"calls": calls, "inputs": inputs} if calls else {})}
