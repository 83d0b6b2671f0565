//! The metadata from which LLVM writes DWARF, so that a debugger knows lines and inlined calls.

use std::collections::HashMap;
use std::fmt::Write;

use crate::ir::Function;

/// The numbers of nodes. Lower ones are the writer's.
const UNIT: u32 = 10;
pub const KERNEL: u32 = 11;
const FIRST_LOCATION: u32 = 12;

/// The node of a [place](crate::ir::Place). That of an unknown one is line 0 of the kernel.
pub fn location(place: u32) -> u32 {
    FIRST_LOCATION + place
}

fn quoted(text: &str) -> String {
    let escaped: String = text.bytes().map(|byte| format!("\\{byte:02X}")).collect();
    format!("\"{escaped}\"")
}

fn file(path: &str) -> String {
    format!("!DIFile(filename: {}, directory: \"\")", quoted(path))
}

fn function(name: &str, path: &str) -> String {
    let (name, file) = (quoted(name), file(path));
    format!(
        "distinct !DISubprogram(name: {name}, linkageName: {name}, file: {file}, unit: !{UNIT}, \
         type: !DISubroutineType(types: !{{null}}), spFlags: DISPFlagDefinition | DISPFlagOptimized)"
    )
}

/// `f` has at least one place.
pub fn metadata(f: &Function, kernel: &str) -> String {
    let (first_file, root) = (&f.places[0].file, location(0));
    let mut text = format!(
        "!llvm.dbg.cu = !{{!{UNIT}}}\n!llvm.module.flags = !{{!8, !9}}\n\
         !8 = !{{i32 2, !\"Debug Info Version\", i32 3}}\n!9 = !{{i32 7, !\"Dwarf Version\", i32 4}}\n\
         !{UNIT} = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: {}, emissionKind: FullDebug)\n\
         !{KERNEL} = {}\n!{root} = !DILocation(line: 0, scope: !{KERNEL})\n",
        file(first_file),
        function(kernel, first_file),
    );
    let (mut next, mut functions) = (location(f.places.len() as u32) + 1, HashMap::new());
    for (number, place) in (1..).zip(&f.places) {
        let is_kernel =
            place.caller == 0 && (place.function == kernel || place.function.is_empty());
        let (scope, inlined) = match is_kernel {
            true => (KERNEL, String::new()),
            false => {
                let scope = *functions.entry(&place.function).or_insert_with(|| {
                    _ = writeln!(text, "!{next} = {}", function(&place.function, &place.file));
                    next += 1;
                    next - 1
                });
                (scope, format!(", inlinedAt: !{}", location(place.caller)))
            }
        };
        let scope = format!(
            "!DILexicalBlockFile(scope: !{scope}, file: {}, discriminator: 0)",
            file(&place.file)
        );
        _ = writeln!(
            text,
            "!{} = !DILocation(line: {}, scope: {scope}{inlined})",
            location(number),
            place.line
        );
    }
    text
}
