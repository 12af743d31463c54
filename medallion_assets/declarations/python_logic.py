"""What Python functions do, as a hash: their bytecode, and the values and helpers that they read.

Comments, docstrings, line numbers, the names of local variables and the file's path do not count.
"""

import copyreg
import dis
import functools
import hashlib
import importlib
import os
import re
import sys
import sysconfig
from collections.abc import Iterator, Mapping, Set
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from pathlib import PurePath
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

_CLOCK = {"now", "utcnow", "today", "time_ns", "localtime", "gmtime"}
# What libraries call their ways to a file, a database or a server, or to a module by its name.
_OUTSIDE = re.compile(
    r"read(_\w+|lines?)?|(safe_)?load|loadtxt|load_(?!date)\w+|(url)?open|(gen)?from(txt|file)"
    r"|connect|create_engine|requests|httpx|listdir|glob|import_module|__import__"
)
_LAYOUT = {"NOP", "EXTENDED_ARG", "MAKE_CELL"}  # these follow line breaks and variables' names
_MACHINERY = {"pyspark", "medallion_assets", *sys.stdlib_module_names}


@dataclass(frozen=True)
class PythonLogic:
    """
    Attributes:
        complete: It reads nothing that the digest leaves out, such as a file or a connection.
        names: The globals and attributes that its code, and that of its helpers, mentions.
        texts: The strings among its constants and the values that it reads.
    """

    digest: str
    complete: bool
    reads_clock: bool
    names: frozenset[str]
    texts: frozenset[str]


def python_logic(value: object, *, surroundings: bool = True) -> PythonLogic:
    """Without `surroundings`, environment variables and the state of objects are left out."""
    reader = _Reader(surroundings)
    parts = [reader.describe(value), reader.module_attributes()]
    names, libraries = reader.names, reader.libraries
    if surroundings and names & {"environ", "getenv"}:
        parts.append({name: os.environ[name] for name in sorted(reader.texts & os.environ.keys())})
    return PythonLogic(
        digest=_digest(parts),
        complete=reader.complete
        and not any(map(_OUTSIDE.fullmatch, names))
        and not any(map(os.path.isfile, reader.texts)),
        reads_clock=bool(names & _CLOCK or libraries & {"time", "time.time"}),
        names=frozenset(names),
        texts=frozenset(reader.texts),
    )


class _Reader:
    def __init__(self, surroundings: bool) -> None:
        self.names: set[str] = set()
        self.texts: set[str] = set()
        self.libraries: set[str] = set()
        self.complete = True
        self._surroundings = surroundings
        self._modules: dict[ModuleType, None] = {}
        self._own_package: str | None = None
        self._described: dict[int, tuple[object, str]] = {}  # held, so that no id is used again

    def describe(self, value: object) -> object:
        if type(value) in (type(None), bool, int, float, complex, str, bytes, Decimal, date):
            if isinstance(value, str):
                self.texts.add(value)
            return repr(value)
        if id(value) not in self._described:
            self._described[id(value)] = value, "itself"
            self._described[id(value)] = value, _digest(self._parts(value))
        return self._described[id(value)][1]

    def module_attributes(self) -> list[object]:
        """What any of the code names in the user's modules, as in `config.RATE`."""
        found: dict[tuple[ModuleType, str], object] = {}
        while due := [
            (module, name)
            for module in self._modules
            for name in sorted((self.names | self.texts) & vars(module).keys())
            if (module, name) not in found and not name.startswith("__")
        ]:
            for module, name in due:
                found[module, name] = name, self.describe(vars(module)[name])
        return list(found.values())

    def _parts(self, value: Any) -> object:
        describe = self.describe
        match value:
            case _ if value is os.environ:
                return "environ"
            case PurePath():
                return describe(str(value))
            case ModuleType():
                if self._is_library(value.__name__):
                    return self._library(value.__name__)
                self._modules[value] = None
                return "module"
            case FunctionType():
                return self._function(value)
            case CodeType():
                return self._code(value)
            case type():
                return self._class(value)
            case MethodType():
                return describe((value.__func__, value.__self__))
            case functools.partial():
                return describe((value.func, value.args, value.keywords))
            case property():
                return describe(value.fget)
            case functools.cached_property():
                return describe(value.func)
            case Set():
                return sorted(repr(describe(item)) for item in value)
            case _ if type(value) in (list, tuple):
                return [describe(item) for item in value]
            case Mapping() if type(value).__module__ == "builtins":
                return [describe(item) for item in value.items()]
            case _ if hasattr(type(value), "__get__") and hasattr(value, "__wrapped__"):
                return describe(value.__wrapped__)  # a static method, or a cached function
        return self._object(value) if self._surroundings else type(value).__name__

    def _function(self, function: FunctionType) -> object:
        module = function.__globals__.get("__name__", "")  # a decorator copies `__module__`
        if self._own_package is None and _package(module) not in _MACHINERY:
            self._own_package = _package(module)  # the user's project may be installed too
        enclosed = []
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # not assigned yet
                enclosed.append(cell.cell_contents)
        if self._is_library(module) and _is_installed(function.__code__.co_filename):
            name = self._library(f"{module}.{function.__code__.co_qualname}")
            dispatched = list(getattr(function, "registry", {}).items())  # by `singledispatch`
            return name, self.describe((getattr(function, "__wrapped__", enclosed), dispatched))
        named = {}
        for step in _all_steps(function.__code__):
            if step.opname == "IMPORT_NAME":
                named[step.argval] = self._imported(step.argval, function)
            elif step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
                named[step.argval] = function.__globals__.get(step.argval)
                self.complete &= step.argval != "open"
        defaults = function.__defaults__, function.__kwdefaults__
        return self.describe((function.__code__, defaults, enclosed, named))

    def _imported(self, name: str, function: FunctionType) -> ModuleType | None:
        for spelling in (name, f".{name}"):
            with suppress(ImportError, TypeError, ValueError):
                module = importlib.import_module(spelling, function.__globals__.get("__package__"))
                self.describe(sys.modules[_package(module.__name__)])  # `import a.b` binds `a`
                return module
        self.complete = False
        return None

    def _code(self, code: CodeType) -> object:
        self.names.update(code.co_names)
        bytecode = dis.Bytecode(code)
        steps = [step for step in bytecode if step.opname not in _LAYOUT]
        variables = list(code.co_varnames)

        def place(offset: int) -> int:
            return sum(step.offset < offset for step in steps)

        def number(variable: str) -> int:
            if variable not in variables:
                variables.append(variable)
            return variables.index(variable)

        def argument(step: dis.Instruction) -> object:
            if step.opcode in dis.hasconst:
                return self.describe(code.co_consts[step.arg or 0])
            if step.opcode in dis.hasjrel:
                return place(step.argval)
            if step.opcode in dis.haslocal or step.opcode in dis.hasfree:
                return list(
                    map(number, [step.argval] if isinstance(step.argval, str) else step.argval)
                )
            return step.argval if step.opcode in dis.hasname else step.arg

        handlers = [
            (place(each.start), place(each.end), place(each.target))
            for each in bytecode.exception_entries  # type: ignore[attr-defined]
        ]
        return [(step.opname, argument(step)) for step in steps], handlers, code.co_argcount

    def _class(self, class_: type) -> object:
        if self._is_library(class_.__module__):
            return self._library(f"{class_.__module__}.{class_.__qualname__}")
        members = {
            name: member
            for name, member in vars(class_).items()
            if isinstance(member, FunctionType) or not name.startswith(("__", "_abc_"))
        }
        return self.describe((class_.__bases__, members))

    def _object(self, value: Any) -> object:
        """By what pickle would keep of it."""
        kind = type(value).__name__
        if kind in ("member_descriptor", "_tuplegetter"):
            return kind
        if kind == "Broadcast":  # which pickles as a serial number
            return self.describe(value.value)
        try:
            reducer = copyreg.dispatch_table.get(type(value))
            reduced = reducer(value) if reducer else value.__reduce_ex__(4)
        except Exception:
            self.complete = False
            return kind
        if isinstance(reduced, str):
            return self._library(f"{getattr(value, '__module__', '')}.{reduced}")
        return self.describe([list(p) if isinstance(p, Iterator) else p for p in reduced])

    def _library(self, name: str) -> str:
        self.libraries.add(name)
        return name

    def _is_library(self, module: str) -> bool:
        if _package(module) == self._own_package or module not in sys.modules:
            return False
        if file := getattr(sys.modules[module], "__file__", None):
            return _is_installed(file)
        return _package(module) in sys.stdlib_module_names


def _is_installed(file: str) -> bool:
    standard = file.startswith((sysconfig.get_path("stdlib"), "<frozen"))
    return standard or "site-packages" in file or "dist-packages" in file


def _package(module: str) -> str:
    return module.partition(".")[0]


def _all_steps(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _all_steps(constant)


def _digest(parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()
