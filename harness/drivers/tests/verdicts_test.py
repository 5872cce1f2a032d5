"""Whole verdicts on real PyTorch: green when the compiler is right, and red when it is wrong.

Each row runs with a sound compiler and with its planted fault. All rows share a driver, so each
also shows that none leaks.
"""

import json
import sys

from verdict_rows.compiling import FEATURES, INDUCTOR, SKIPS
from verdict_rows.state import ADDED_PASS, PASSING_STATE, STATE
from verdict_rows.traps import EASILY_BLAMED, EASILY_HIDDEN, EXCUSED, SPOILERS
from verdict_rows.values import CULPRITS, FORMS, NUMBERS

from support import SuiteTest, findings_of, on_the_newest

ROWS = (
    NUMBERS
    | STATE
    | FORMS
    | CULPRITS
    | SKIPS
    | FEATURES
    | INDUCTOR
    | EASILY_HIDDEN
    | EASILY_BLAMED
    | ADDED_PASS
    | PASSING_STATE
    | EXCUSED
    | SPOILERS
)


@on_the_newest
class VerdictTest(SuiteTest):
    def test_every_row(self):
        self.write(
            "src/library/deep.py",
            """
            import torch
            hidden = {"a": [torch.nn.Linear(8, 8)]}
            def layer(x):
                return hidden["a"][0](x)
            """,
        )
        for name, case in ROWS.items():
            self.write(f"cases/{name}.yaml", json.dumps({**case, "matrix": {"WRONG": [0, 1]}}))
        self.write(
            "python", f'#!/bin/sh\nprintf . >>"{self.folder}/starts"\nexec "{sys.executable}" "$@"'
        )
        (self.folder / "python").chmod(0o755)
        python = str(self.folder / "python")
        outcomes = self.outcomes("--driver=torch", "-j1", status=None, FUSECHECK_PYTHON=python)
        for name, case in ROWS.items():
            sound, faulty = (outcomes[f"{name}[WRONG={wrong}]"] for wrong in (0, 1))
            with self.subTest(name, compiler="sound"):
                verdict = "xfail" if "xfail" in case else "pass"
                self.assertEqual(sound["verdict"], verdict, findings_of(sound))
            with self.subTest(name, compiler="faulty"):
                self.assertIn(faulty["verdict"], ("fail", "error"))
                self.assertIn(case["x-says"], findings_of(faulty))
        with self.subTest("no other row needs a new driver"):
            self.assertEqual(len((self.folder / "starts").read_text()), 1 + len(SPOILERS))
