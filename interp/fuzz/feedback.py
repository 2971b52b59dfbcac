"""Which functions are worth mutating, as learnt from what the transformation did to others."""

from __future__ import annotations

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from interp.fuzz.builder import LAYOUT
from interp.fuzz.corpus import Parent
from interp.fuzz.randomness import RandomSource

LARGE_CORPUS = 1000  # functions

_MOST_KEPT = 20_000
_MOST_DIGESTS = 1 << 16
_STRETCH = 100  # programs in a row for one target, since a call of opt takes one data layout
_ORIGINALS_EVERY = 12  # stretches
_GENERATED_SHARE = 60  # of the other stretches, in percent
_BY_FOLD_SHARE = 60
_SUSPECT_SHARE = 60  # of the programs, which are about the operations of earlier findings
_GENERATED = f"{LAYOUT} "
_DRAWS = 24
_DRAWS_BEFORE_GENERATING = 8  # More would only take a dear function in the end.


@dataclass(frozen=True, slots=True)
class Recipe:
    """For one program. Without a parent it is generated."""

    index: int
    parent: Parent | None = None
    is_first: bool = False  # the parent is tried as it is
    words: frozenset[str] = frozenset()  # to favour, if it is generated


@dataclass(frozen=True, slots=True)
class Lesson:
    """What one program teaches."""

    parent: Parent  # itself
    features: tuple[int, ...] = ()
    made: str = ""  # what it became, which is in the forms that later folds expect
    fails: bool = False
    program: int = 0


@dataclass(slots=True)
class Journal:
    """What has been learnt since the last save. Replaying all of them rebuilds the queue."""

    digests: list[str] = field(default_factory=list)
    lessons: list[Lesson] = field(default_factory=list)


@dataclass(slots=True)
class _Shelf:
    """The parents for one target, by their places in the queue."""

    originals: list[int] = field(default_factory=list)
    kept: list[int] = field(default_factory=list)
    made: list[int] = field(default_factory=list)
    by_topic: dict[str, list[int]] = field(default_factory=dict)
    by_fold: dict[str, list[int]] = field(default_factory=dict)
    folds: dict[str, list[str]] = field(default_factory=dict)  # by an operation, and all by ""


class Digests:
    """Those of the latest programs."""

    def __init__(self, known: Iterable[str] = ()) -> None:
        self._known = dict.fromkeys(known)

    def copy(self) -> Digests:
        return Digests(self._known)

    def add(self, digest: str) -> bool:
        """Whether it is new."""
        if digest in self._known:
            return False
        if len(self._known) >= _MOST_DIGESTS:
            self._known = dict.fromkeys(list(self._known)[_MOST_DIGESTS // 2 :])
        self._known[digest] = None
        return True


class Queue:
    """The corpus, and the mutants that made the transformation do something new.

    A lesson takes effect only at `catch_up`, so that no choice depends on how far workers are.
    """

    def __init__(self, corpus: Sequence[Parent], seed: int) -> None:
        self.journal, self.digests = Journal(), Digests()
        self._parents, self._seed = list(corpus), seed  # Those that are kept will follow.
        self._originals, self._is_large = len(corpus), len(corpus) > LARGE_CORPUS
        if self._is_large:
            self._parents.sort(key=lambda each: (-each.weight.bit_length(), each.target))
        self._shelves: dict[str, _Shelf] = defaultdict(_Shelf)
        self._features: set[int] = set()
        self._waiting: deque[Lesson] = deque()
        self._letdowns: Counter[str] = Counter()  # by origin: mutants that failed or went unchecked
        self._kept = 0
        for place, parent in enumerate(self._parents):
            self._shelve(parent, place, self._shelves[parent.target].originals)

    def _shelve(self, parent: Parent, place: int, row: list[int]) -> None:
        row.append(place)
        for topic in parent.topics:
            self._shelves[parent.target].by_topic.setdefault(topic, []).append(place)

    def _file_by_fold(self, parent: Parent, place: int) -> None:
        shelf = self._shelves[parent.target]
        for fold in parent.folds:
            for word in ("", *_went(fold)) if fold not in shelf.by_fold else ():
                shelf.folds.setdefault(word, []).append(fold)
            shelf.by_fold.setdefault(fold, []).append(place)

    def _original_at(self, program: int) -> int | None:
        """The function that this program is, unchanged. A large corpus has them now and then."""
        if self._is_large:
            stretch, offset = divmod(program, _STRETCH * _ORIGINALS_EVERY)
            program = stretch * _STRETCH + offset if offset < _STRETCH else self._originals
        return program if program < self._originals else None

    def enter(self, program: int, origin: str, digest: str, lesson: Lesson) -> None:
        """A repeat teaches only that the corpus need not have it twice."""
        parent = replace(lesson.parent, origin=origin)
        if self.digests.add(digest):
            self.journal.digests.append(digest)
        elif self._original_at(program) is None:
            return
        else:
            lesson, parent = Lesson(parent), replace(parent, weight=0)
        self._learn(replace(lesson, parent=parent, program=program))

    def _learn(self, lesson: Lesson) -> None:
        is_letdown = lesson.fails or not lesson.parent.weight
        is_usable = not is_letdown and self._kept < _MOST_KEPT
        new = tuple(each for each in lesson.features if is_usable and each not in self._features)
        is_original = self._original_at(lesson.program) is not None
        if new or is_original or is_letdown and lesson.parent.origin:
            text = lesson.parent.text * (bool(new) and not is_original)
            parent, made = replace(lesson.parent, text=text), lesson.made * bool(new)
            lesson = replace(lesson, parent=parent, features=new, made=made)
            self._features.update(new)
            self._kept += bool(new)
            self._waiting.append(lesson)
            self.journal.lessons.append(lesson)

    def replay(self, journal: Journal) -> None:
        for digest in journal.digests:
            self.digests.add(digest)
        for lesson in journal.lessons:
            self._learn(lesson)
        self.journal = Journal()

    def catch_up(self, programs: int) -> None:
        """Lets the lessons of so many programs take effect."""
        while self._waiting and self._waiting[0].program < programs:
            lesson = self._waiting.popleft()
            parent, shelf = lesson.parent, self._shelves[lesson.parent.target]
            if parent.origin:
                self._letdowns[parent.origin] += lesson.fails or not parent.weight
            if (place := self._original_at(lesson.program)) is not None:
                old = self._parents[place]
                self._parents[place] = replace(old, near=parent.near, weight=parent.weight)
                self._file_by_fold(parent, place)
            elif parent.text and parent.is_small:
                self._file_by_fold(parent, len(self._parents))
            made = replace(parent, text=lesson.made, near=(), topics=(), folds=())
            for new, row in (parent, shelf.kept), (made, shelf.made):
                if new.text:
                    self._shelve(new, len(self._parents), row)
                    self._parents.append(new)

    def recipe(self, program: int, suspects: Sequence[Sequence[str]] = ()) -> Recipe:
        """`suspects` has the words of each finding so far. A fault often has kin beside it."""
        if (place := self._original_at(program)) is not None:
            return Recipe(program, self._parents[place], is_first=True)
        rng = RandomSource.seeded(self._seed, program, "parent")
        is_suspicious = bool(suspects) and rng.chance(_SUSPECT_SHARE)
        words = rng.pick(suspects) if is_suspicious else ()
        if (shelf := self._shelf(program // _STRETCH, rng)) is None:
            return Recipe(program, words=frozenset(words))
        passed_over = []
        draws = _DRAWS_BEFORE_GENERATING if self._is_large else _DRAWS
        for row in filter(None, (self._row(rng, shelf, words) for _ in range(draws))):
            parent = self._parents[rng.pick(row)]
            # The mutants of a function that has failed often mostly fail in the same way.
            weight = parent.weight * 10 // (1 + self._letdowns[parent.origin])
            if rng.below(1000) < weight:
                return Recipe(program, parent)
            passed_over.append((parent, weight * 10 + 1))
        if self._is_large or not passed_over:
            return Recipe(program, words=frozenset(words))
        return Recipe(program, rng.weighted(passed_over))

    def _shelf(self, stretch: int, rng: RandomSource) -> _Shelf | None:
        """None says to generate a program. A small corpus has all programs to itself."""
        chooser = RandomSource.seeded(self._seed, stretch, "target")
        if not self._originals or self._is_large and chooser.chance(_GENERATED_SHARE):
            return self._shelves[_GENERATED] if rng.chance(50) else None
        drawn = [self._parents[chooser.below(self._originals)] for _ in range(_DRAWS)]
        model = next((each for each in drawn if chooser.chance(each.weight)), drawn[0])
        return self._shelves[model.target]

    def _row(self, rng: RandomSource, shelf: _Shelf, words: Sequence[str]) -> list[int]:
        """Drawing a fold or an operation first gives the rare ones as much of a chance as `add`."""
        known = [each for each in words if each in shelf.by_topic]
        word = rng.pick(known) if known else ""
        if (folds := shelf.folds.get(word)) and rng.chance(_BY_FOLD_SHARE):
            # Of two folds the one with fewer operations, since the other may be two in one.
            return shelf.by_fold[min(rng.pick(folds), rng.pick(folds), key=lambda f: len(_went(f)))]
        roll = rng.below(100)
        if word or roll < 30 and shelf.by_topic:
            return shelf.by_topic[word or rng.pick(list(shelf.by_topic))]
        return (shelf.made if roll >= 90 else shelf.kept if roll >= 70 else []) or shelf.originals


def _went(fold: str) -> list[str]:
    return fold.partition(">")[0].split()
