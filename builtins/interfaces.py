#!/usr/bin/env python3
"""Writes the Rust side of what the kernels and zerun.h declare, as clang reads them.

Usage: builtins/interfaces.py [--check]. builtins/regenerate runs it.

Each family of builtins gets `builtins/src/FAMILY/interface.rs`, from the modules that its
`kernel_module!` calls name. It holds what the family's code mentions:

- `interface::NAME`: a struct, an enumerator, or a macro that is a whole number.
- `constant::NAME`: the id of a macro that is a `__spirv_SpecConstant`.

`runtime/c-api/src/header.rs` gets all the structs and enumerators of zerun.h.
"""

import re
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

ROOT = Path(__file__).resolve().parent.parent
OPENCL = ("-x", "cl", "-target", "spir64", "-cl-std=CL2.0")

# The Rust type and the size of each scalar of C and OpenCL C.
SCALARS = {
    "uchar": ("u8", 1),
    "ushort": ("u16", 2),
    "int": ("i32", 4),
    "uint": ("u32", 4),
    "long": ("i64", 8),
    "ulong": ("u64", 8),
    "float": ("f32", 4),
    "double": ("f64", 8),
    "int32_t": ("i32", 4),
    "uint32_t": ("u32", 4),
    "int64_t": ("i64", 8),
    "size_t": ("u64", 8),
    "void": ("std::ffi::c_void", 0),
    "char": ("std::ffi::c_char", 1),
    "ze_bool_t": ("level_zero_sys::ze_bool_t", 1),
    "ze_image_handle_t": ("level_zero_sys::ze_image_handle_t", 8),
    "ze_image_desc_t": ("level_zero_sys::ze_image_desc_t", 0),
}


@dataclass(frozen=True)
class Field:
    name: str
    c_type: str
    offset: int


@dataclass(frozen=True)
class Struct:
    size: int
    fields: tuple[Field, ...]


class Unit:
    """One C file, with the headers of ours that it includes."""

    def __init__(self, path: Path, flags: tuple[str, ...]) -> None:
        self.path, self.flags = path, flags
        files = [Path(word) for word in self.clang("", "-MM").split() if word.startswith("/")]
        text = "".join(file.read_text() for file in files if file.is_relative_to(ROOT))
        self.text = re.sub(r"//.*", "", text)
        self.struct_names = re.findall(r"typedef struct \{[^}]*\} (\w+);", self.text)
        self.enum_names = re.findall(r"typedef enum \{[^}]*\} (\w+);", self.text)
        bodies = re.findall(r"\benum \{([^}]*)\}", self.text)
        self.enumerators = [name for body in bodies for name in re.findall(r"\b[A-Z]\w*", body)]
        self.macros = re.findall(r"^#define (\w+) ", self.text, re.MULTILINE)
        ids = re.findall(r"^#define (\w+) .*__spirv_SpecConstant\((\d+),", self.text, re.MULTILINE)
        self.constant_ids = {name: int(number) for name, number in ids}

    def clang(self, probe: str, *options: str) -> str:
        command = ["clang-15", *self.flags, "-w", *options, "-"]
        text = f'#include "{self.path}"\n{probe}'
        done = subprocess.run(command, input=text, check=True, stdout=subprocess.PIPE, text=True)
        return done.stdout

    def numbers(self, names: list[str]) -> dict[str, int]:
        space = "constant" if self.flags == OPENCL else "const"
        probe = "".join(f"{space} unsigned value_of_{name} = {name};" for name in names)
        assembly = self.clang(probe, "-S", "-emit-llvm", "-o", "-")
        found = re.findall(r"^@value_of_(\w+) = .* i32 (\d+)", assembly, re.MULTILINE)
        return {name: int(value) for name, value in found}

    def structs(self) -> dict[str, Struct]:
        probe = "".join(f"enum {{ size_of_{it} = sizeof({it}) }};" for it in self.struct_names)
        dump = self.clang(probe, "-fsyntax-only", "-Xclang", "-fdump-record-layouts")
        structs = {}
        for name in self.struct_names:
            record = rf"Layout\n +0 \| {name}\n(.*?)\n +\| \[sizeof=(\d+)"
            lines, size = re.findall(record, dump, re.DOTALL)[0]
            fields = re.findall(r"(\d+) \|   (\S.*) (\w+)$", lines, re.MULTILINE)
            structs[name] = Struct(int(size), tuple(Field(n, t, int(at)) for at, t, n in fields))
        return structs


class Writer:
    """Turns structs into Rust, along with those that they hold or point to."""

    def __init__(self, structs: dict[str, Struct], enums: list[str], is_kernel: bool) -> None:
        self.structs, self.enums, self.is_kernel = structs, enums, is_kernel
        self.written: dict[str, str] = {}

    def name(self, c_name: str) -> str:
        """`zerun_remap_desc_t` is `RemapDesc`, and `zerun_brick_t` is `BrickDesc`."""
        if self.is_kernel:
            return c_name
        words = c_name.removeprefix("zerun_").removesuffix("_t").removesuffix("_desc").split("_")
        return "".join(word.capitalize() for word in words) + "Desc"

    def type(self, c_type: str) -> tuple[str, int]:
        """The Rust type and its size."""
        c_type = c_type.removeprefix("const ").strip()
        if array := re.fullmatch(r"(\w+)\[(\d+)\](.*)", c_type):
            element, size = self.type(array[1] + array[3])
            return f"[{element}; {array[2]}]", size * int(array[2])
        if c_type.endswith("*"):
            return f"*const {self.type(c_type[:-1])[0]}", 8
        if c_type in self.structs:
            self.add(c_type)
            return self.name(c_type), self.structs[c_type].size
        if vector := re.fullmatch(r"([a-z]+)(2|3|4|8|16)", c_type):
            # A vector of three takes the room of four.
            return self.type(f"{vector[1]}[{4 if vector[2] == '3' else vector[2]}]")
        return ("u32", 4) if c_type in self.enums else SCALARS[c_type]

    def add(self, c_name: str) -> None:
        struct, name = self.structs[c_name], self.name(c_name)
        fields, checks, end = "", "", 0
        for field in struct.fields:
            rust_type, size = self.type(field.c_type)
            snake = re.sub(r"[A-Z]", lambda letter: "_" + letter[0].lower(), field.name)
            snake = "r#type" if snake == "type" else snake
            fields += self.padding(end, field.offset) + f"    pub {snake}: {rust_type},\n"
            checks += f"    assert!(offset_of!({name}, {snake}) == {field.offset});\n"
            end = field.offset + size
        traits = "Pod, Zeroable" if self.is_kernel else "PartialEq"
        self.written[c_name] = (
            f"\n#[derive(Clone, Copy, Debug, {traits})]\n#[repr(C)]\n"
            f"pub struct {name} {{\n{fields}{self.padding(end, struct.size)}}}\n\n"
            f"const _: () = {{\n    assert!(size_of::<{name}>() == {struct.size});\n{checks}}};\n"
        )

    def padding(self, start: int, end: int) -> str:
        """A kernel's argument is passed as bytes, so none may be undefined."""
        is_needed = self.is_kernel and start < end
        return f"    pub padding_at_{start}: [u8; {end - start}],\n" if is_needed else ""


def constants(values: dict[str, int], indent: str = "") -> str:
    return "".join(f"{indent}pub const {name}: u32 = {value};\n" for name, value in values.items())


def agreed(family: Path, names: set[str], tables: Iterable[dict[str, T]]) -> dict[str, T]:
    """What a family's modules say of `names`, on which they must agree."""
    merged: dict[str, T] = {}
    for table in tables:
        for name in table.keys() & names:
            if merged.setdefault(name, table[name]) != table[name]:
                sys.exit(f"interfaces: the kernels of {family.name} disagree on {name}")
    return dict(sorted(merged.items()))


def family_interface(family: Path) -> str:
    sources = [path for path in family.glob("*.rs") if path.name != "interface.rs"]
    code = "".join(path.read_text() for path in sources)
    modules = sorted(set(re.findall(r'kernel_module!\("(\w+)"\)', code)))
    units = [Unit(ROOT / f"builtins/kernels/{module}.cl", OPENCL) for module in modules]
    wanted = set(re.findall(r"\binterface::([A-Z]\w*)", code))
    wanted_ids = set(re.findall(r"\bconstant::([A-Z]\w*)", code))

    ids = agreed(family, wanted_ids, (unit.constant_ids for unit in units))
    tables = (unit.numbers(sorted(wanted & {*unit.enumerators, *unit.macros})) for unit in units)
    numbers = agreed(family, wanted, tables)
    layouts = [unit.structs() for unit in units]
    structs = agreed(family, wanted, layouts)
    if missing := (wanted_ids - ids.keys()) | (wanted - numbers.keys() - structs.keys()):
        sys.exit(f"interfaces: the kernels of {family.name} lack {', '.join(sorted(missing))}")

    written: dict[str, str] = {}
    for layout in layouts:
        writer = Writer(layout, [], is_kernel=True)
        for name in structs.keys() & layout.keys():
            writer.add(name)
        written |= writer.written
    parts = [f"// @generated by builtins/interfaces.py from {'.cl, '.join(modules)}.cl.\n"]
    if written:
        parts.append("use std::mem::offset_of;\n\nuse bytemuck::{Pod, Zeroable};\n")
    if ids:
        parts.append(f"pub mod constant {{\n{constants(ids, '    ')}}}\n")
    if numbers:
        parts.append(constants(numbers))
    return "\n".join(parts) + "".join(text for _, text in sorted(written.items()))


def c_header() -> str:
    unit = Unit(ROOT / "runtime/c-api/include/zerun.h", ("-x", "c"))
    writer = Writer(unit.structs(), unit.enum_names, is_kernel=False)
    tags = ""
    for name, struct in writer.structs.items():
        writer.add(name)
        if struct.fields[0].name == "stype":
            stype = "ZERUN_STRUCTURE_TYPE_" + name.removeprefix("zerun_").removesuffix("_t").upper()
            tags += (
                f"\nimpl Tagged for {writer.name(name)} {{\n    const STYPE: u32 = {stype};\n}}\n"
            )
    return (
        "// @generated by builtins/interfaces.py from zerun.h.\n\n"
        "use std::mem::offset_of;\n\nuse crate::descriptor::Tagged;\n\n"
        + constants(unit.numbers(unit.enumerators))
        + "".join(writer.written.values())
        + tags
    )


def main() -> None:
    files = {ROOT / "runtime/c-api/src/header.rs": c_header()}
    for family in sorted((ROOT / "builtins/src").glob("*/")):
        if "mod interface;" in (family / "mod.rs").read_text():
            files[family / "interface.rs"] = family_interface(family)
    for path, text in files.items():
        if path.exists() and path.read_text() == text:
            continue
        if sys.argv[1:] == ["--check"]:
            sys.exit(f"interfaces: stale: {path.relative_to(ROOT)}; run builtins/regenerate")
        path.write_text(text)
        print(f"wrote {path.relative_to(ROOT)}")


if __name__ == "__main__":
    main()
