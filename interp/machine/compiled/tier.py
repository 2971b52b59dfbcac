WARMTH = 8
class Tier:
    @staticmethod
    def for_process(p, w): return None
