"""What a global variable, function or alias says of itself, and what a module does."""

from semantics.langref.rows import (
    ABI,
    ADDABLE,
    DROPPABLE,
    KEPT,
    MODELLED,
    NO_MEANING,
    OPTIONAL,
    Row,
)

LINKAGES = (
    Row("private internal", MODELLED, "Only this module names it: it may change, or go."),
    Row("external", MODELLED, "Other modules may use it, so a definition has to stay."),
    Row("weak common", MODELLED, "As `external`, but the linker may take another definition."),
    Row("linkonce", MODELLED, "As `weak`, but it may go if it is unused."),
    Row("weak_odr", MODELLED, "As `external`: every definition is equivalent."),
    Row("linkonce_odr available_externally", MODELLED, "As `weak_odr`, but it may go."),
    Row("extern_weak", MODELLED, "Its address may be null."),
    Row("appending", MODELLED, "Lists constructors, destructors and symbols that have to stay."),
)

SYMBOL_PROPERTIES = (
    Row("constant", MODELLED, "Writing is UB."),
    Row(
        "align",
        MODELLED,
        "May rise on a final definition without a section. A declaration keeps the source's.",
    ),
    Row("thread_local", MODELLED, "Each thread has its own."),
    Row("externally_initialized", MODELLED, "It may start with other bytes than its initialiser."),
    Row("unnamed_addr", MODELLED, "Equal constants may share an address."),
    Row("local_unnamed_addr", MODELLED, "This module does not depend on the address."),
    Row("default hidden protected dllimport dllexport", ABI, "Who can link to it."),
    Row("dso_local", DROPPABLE, "It resolves within the linkage unit."),
    Row("localdynamic initialexec localexec", DROPPABLE, "How thread-local storage is reached."),
    Row("section partition comdat code_model", KEPT, "Where the linker puts it."),
    Row("prefix prologue", KEPT, "Bytes before the function's code."),
    Row("gc", ADDABLE, "The garbage collector."),
    Row("personality", OPTIONAL, "Decides which handlers run."),
    Row(
        "dso_preemptable prefalign no_sanitize_address no_sanitize_hwaddress sanitize_memtag "
        "sanitize_address_dyninit",
        NO_MEANING,
        "The default, a hint, and instrumentation.",
    ),
)

MODULE_PROPERTIES = (
    Row("asm", KEPT, "Assembly at the top level."),
    Row("llvm.linker.options llvm.dependent-libraries", KEPT, "What the linker is told."),
    Row(
        "llvm.errno.tbaa",
        DROPPABLE,
        "UB to access `errno` by another type. `check` follows the source's.",
    ),
    Row("llvm.module.flags llvm.ident llvm.dbg.cu", NO_MEANING, "Code generation and debugging."),
)
