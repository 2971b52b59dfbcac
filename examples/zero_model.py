"""llpoison check examples/fold.ll -m examples/zero_model.py:Zero"""

from interp.model import Chooser, CustomModel, Scalar, const


class Zero(CustomModel):
    """never-written reads as zero"""

    def never_written(self, width: int, choices: Chooser) -> Scalar:
        return Scalar(const(width, 0))
