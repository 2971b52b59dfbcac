#!/bin/sh
# The interestingness test: InstCombine still gives @bump undefined behaviour.
#
# A refutation comes with an input on which the source has none, so llvm-reduce cannot get there by
# breaking the source. Asking for plain inputs and for one kind of fault keeps it from sliding over
# to another bug. To use this on yours, change the command, the function and the kind.

llpoison check "$1" --opt "${OPT:-opt} -passes=instcombine" -f bump --inputs values --json 2>/dev/null |
    grep -q '"kind": "ub"'
