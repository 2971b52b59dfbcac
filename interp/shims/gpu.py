"""NVPTX and AMDGPU intrinsics. The threads are lanes 0 to N-1 of one warp in one block."""

from __future__ import annotations

from interp.machine.call_site import Call
from interp.machine.loads import fence
from interp.machine.machine import Machine
from interp.machine.pointers import allocation_id, pointees, space_of
from interp.machine.threads import as_atomic, meet, pass_barrier, thread_of
from interp.shims.registry import define, integer
from memory.allocation import CONSTANT_SPACE, GLOBAL_SPACE, PRIVATE_SPACE, SHARED_SPACE
from semantics.encoding import poison_value
from semantics.errors import Unsupported
from semantics.rules import select
from semantics.terms import FALSE, TRUE, Term, all_of, any_of, const, ite
from semantics.types import StructType
from semantics.values import Scalar, Value, leaves

_SPACE_TESTS = {
    "llvm.nvvm.isspacep.global": GLOBAL_SPACE,
    "llvm.nvvm.isspacep.shared": SHARED_SPACE,
    "llvm.nvvm.isspacep.const": CONSTANT_SPACE,
    "llvm.nvvm.isspacep.local": PRIVATE_SPACE,
    "llvm.amdgcn.is.shared": SHARED_SPACE,
    "llvm.amdgcn.is.private": PRIVATE_SPACE,
}
_REGISTER = "llvm.nvvm.read.ptx.sreg"
_IDS = (f"{_REGISTER}.tid", "llvm.amdgcn.workitem.id")
_BLOCK_IDS = (f"{_REGISTER}.ctaid", "llvm.amdgcn.workgroup.id")
_BLOCK_BITS = 14  # so that the size of a grid is in range along each axis
_WARP_SIZE = 32


def tells_threads_apart(name: str) -> bool:
    """Whether it is an intrinsic that says which thread runs it, or among how many."""
    return name.startswith((_REGISTER, *_IDS, *_BLOCK_IDS, "llvm.amdgcn.mbcnt"))


@define("iN(ptr)", *_SPACE_TESTS)
def _is_in_space(machine: Machine, call: Call) -> Value:
    pointer = call.arguments[0]
    assert isinstance(pointer, Scalar)
    cases = pointees(machine, allocation_id(pointer), pointer.bits)
    space = _SPACE_TESTS[call.name]
    is_there = any_of([when & each.space.eq(space) for when, each in cases])
    if machine.choices.side == "source" and _casts_from(machine, space):
        # LLVM counts whatever was cast from a space as in it, even null, so it may fold to true.
        is_there |= ~any_of([when for when, _ in cases]) & machine.frozen(1, "space of null")
    return Scalar(is_there, pointer.is_poison)


def _casts_from(machine: Machine, space: int) -> bool:
    return any(
        each.opcode == "addrspacecast" and space_of(each.operands[0].type) == space
        for each in machine.site.function.instructions()
    )


@define("iN()", f"{_REGISTER}.laneid", *(f"{name}.x" for name in _IDS))
def _thread_id(machine: Machine, call: Call) -> Value:
    return Scalar(const(_width(machine, call), thread_of(machine)))


@define("iN()", *(f"{name}.{axis}" for name in _IDS for axis in "yz"))
def _other_axis(machine: Machine, call: Call) -> Value:
    return Scalar(const(_width(machine, call), 0))


@define("iN()", *(f"{_REGISTER}.ntid.{axis}" for axis in "xyz"))
def _block_size(machine: Machine, call: Call) -> Value:
    warp = machine.state.warp
    threads = len(warp.stacks) if warp and call.name.endswith("x") else 1
    return Scalar(const(_width(machine, call), threads))


@define("iN()", *(f"{name}.{axis}" for name in _BLOCK_IDS for axis in "xyz"))
def _block_id(machine: Machine, call: Call) -> Value:
    return Scalar(_launched_with(machine, call, "block id"))


@define("iN()", *(f"{_REGISTER}.nctaid.{axis}" for axis in "xyz"))
def _grid_size(machine: Machine, call: Call) -> Value:
    before, after = (_launched_with(machine, call, n) for n in ("block id", "later blocks"))
    return Scalar(before + after + 1)


def _launched_with(machine: Machine, call: Call, name: str) -> Term:
    width = _width(machine, call)
    return machine.host.launch_parameter(f"{name}.{call.name[-1]}", _BLOCK_BITS).resize(width)


@define("iN()", f"{_REGISTER}.warpsize")
def _warp_size(machine: Machine, call: Call) -> Value:
    return Scalar(const(_width(machine, call), _WARP_SIZE))


@define("iN()", *(f"{_REGISTER}.lanemask.{way}" for way in ("eq", "lt", "le", "gt", "ge")))
def _lane_mask(machine: Machine, call: Call) -> Value:
    own = 1 << thread_of(machine)
    masks = {"eq": own, "lt": own - 1, "le": 2 * own - 1, "gt": -2 * own, "ge": -own}
    return Scalar(const(_width(machine, call), masks[call.name[-2:]]))


@define("iN(iN, iN)", "llvm.amdgcn.mbcnt.lo", "llvm.amdgcn.mbcnt.hi")
def _lanes_below(machine: Machine, call: Call) -> Value:
    mask, base = _scalars(call.arguments)
    below = (1 << thread_of(machine)) - 1 if call.name.endswith("lo") else 0
    return Scalar((mask.bits & below).popcount() + base.bits, mask.is_poison | base.is_poison)


@define("iN()", "llvm.nvvm.activemask")
def _active_mask(machine: Machine, call: Call) -> Value:
    return Scalar(const(_width(machine, call), _mask_of(meet(machine, call.name))))


@define(
    "iN(iN) sync",
    "llvm.amdgcn.ballot",
    *(f"llvm.nvvm.vote.{v}" for v in ("ballot", "all", "any", "uni")),
)
@define("iN(iN, iN) sync", *(f"llvm.nvvm.vote.{v}.sync" for v in ("ballot", "all", "any", "uni")))
def _vote(machine: Machine, call: Call) -> Value:
    peers = meet(machine, call.name)
    named = _members(machine, call, peers)
    votes = {thread: _scalars(arguments)[-1] for thread, arguments in peers.items()}
    poison = any_of([named[thread] & vote.is_poison for thread, vote in votes.items()])
    ayes = {thread: named[thread] & vote.bits for thread, vote in votes.items()}
    everyone = all_of([~named[thread] | aye for thread, aye in ayes.items()])
    if "ballot" in call.name:
        width = _width(machine, call)
        return Scalar(
            sum((aye.zext(width) << t for t, aye in ayes.items()), const(width, 0)), poison
        )
    anyone = any_of(ayes.values())
    outcomes = {"all": everyone, "any": anyone, "uni": everyone | ~anyone}
    return Scalar(outcomes[call.name.split(".")[3]], poison)


@define("any(any) sync", "llvm.amdgcn.readfirstlane")
def _read_first_lane(machine: Machine, call: Call) -> Value:
    peers = meet(machine, call.name)
    return peers[min(peers)][0]


@define("any(any, iN) sync", "llvm.amdgcn.readlane")
def _read_lane(machine: Machine, call: Call) -> Value:
    lane = _scalars(call.arguments[1:])[0]
    return _from_lane(machine, call, meet(machine, call.name), 0, lane.bits, lane.is_poison)


@define("iN(iN, iN) sync", "llvm.amdgcn.ds.bpermute")
def _permute(machine: Machine, call: Call) -> Value:
    address = _scalars(call.arguments)[0]
    lane = address.bits.lshr(2) & 63
    return _from_lane(machine, call, meet(machine, call.name), 1, lane, address.is_poison)


_SHUFFLES = ("idx", "up", "down", "bfly")
_SHUFFLE_FORMS = [mode + pair for mode in _SHUFFLES for pair in ("", ".i32p", ".f32p")]


@define("any(iN|fp, iN, iN) sync", *(f"llvm.nvvm.shfl.{form}" for form in _SHUFFLE_FORMS))
@define("any(iN, iN|fp, iN, iN) sync", *(f"llvm.nvvm.shfl.sync.{form}" for form in _SHUFFLE_FORMS))
def _shuffle(machine: Machine, call: Call) -> Value:
    """The lane arithmetic of PTX's shfl.sync."""
    peers = meet(machine, call.name)
    _members(machine, call, peers)
    *_, operand, control = _scalars(call.arguments)
    own, step = const(32, thread_of(machine)), operand.bits & 31
    segment = control.bits.lshr(8) & 31
    first = own & segment
    bound = first | control.bits & 31 & ~segment
    lanes = {
        "idx": first | step & ~segment,
        "up": own - step,
        "down": own + step,
        "bfly": own ^ step,
    }
    mode = next(each for each in _SHUFFLES if f".{each}" in call.name)
    in_range = lanes[mode].sge(bound) if mode == "up" else lanes[mode].sle(bound)
    lane = ite(in_range, lanes[mode], own)
    poison = operand.is_poison | control.is_poison
    value = _from_lane(machine, call, peers, -3, lane, poison)
    # The forms whose names end in p also say whether the lane was in range.
    is_pair = isinstance(call.instruction.type, StructType)
    return (value, Scalar(in_range, poison)) if is_pair else value


@define(
    "void(iN?) sync indirect",
    *(
        "llvm.amdgcn.s.barrier",
        "llvm.amdgcn.wave.barrier",
        "llvm.nvvm.barrier0",
        "llvm.nvvm.bar.sync",
    ),
    *("llvm.nvvm.barrier.n", "llvm.nvvm.barrier.sync", "llvm.nvvm.bar.warp.sync"),
    *("llvm.nvvm.barrier.cta.sync.all", "llvm.nvvm.barrier.cta.sync.aligned.all"),
)
def _barrier(machine: Machine, call: Call) -> Value:
    peers = meet(machine, call.name)
    pass_barrier(machine)
    machine.host.barrier(call, tuple(peers))
    return ()


@define("void() sync indirect", *(f"llvm.nvvm.membar.{scope}" for scope in ("cta", "gl", "sys")))
def _fence(machine: Machine, call: Call) -> Value:
    return fence(machine, as_atomic(call.instruction))


def _members(machine: Machine, call: Call, peers: dict[int, list[Value]]) -> dict[int, Term]:
    """Whether each thread here takes part. NVPTX's `.sync` forms name them in a mask."""
    if ".sync" not in call.name:
        return dict.fromkeys(peers, TRUE)
    mask = integer(machine, call, 0)
    if mask.width != 32:
        raise Unsupported(f"@{call.name} with a mask that is not i32")
    machine.ub_if(~mask.extract(thread_of(machine), 1), "a thread is not in its own member mask")
    return {thread: mask.extract(thread, 1) for thread in peers}


def _from_lane(
    machine: Machine,
    call: Call,
    peers: dict[int, list[Value]],
    index: int,
    lane: Term,
    poison: Term,
) -> Value:
    """A lane that is not here gives arbitrary bits."""
    nothing = poison_value(call.type_of(index), machine.layout)
    absent = ~any_of([lane.eq(thread) for thread in peers])
    result = nothing if absent is FALSE else machine.choices.freeze(nothing)
    for thread, arguments in peers.items():
        result = select(lane.eq(thread), arguments[index], result)
    return select(poison, nothing, result)


def _mask_of(peers: dict[int, list[Value]]) -> int:
    return sum(1 << thread for thread in peers)


def _scalars(arguments: list[Value]) -> list[Scalar]:
    return [leaf for leaf in leaves(tuple(arguments)) if isinstance(leaf, Scalar)]


def _width(machine: Machine, call: Call) -> int:
    return machine.layout.bits(call.instruction.type)
