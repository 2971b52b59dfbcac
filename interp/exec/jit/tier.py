from interp.exec.settings import WARMTH

__all__ = ["WARMTH"]
