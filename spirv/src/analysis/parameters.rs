//! Which of its parameters a kernel needs.

use std::collections::HashSet;

use super::Cfg;
use crate::ir::{Function, Input, Op};
use crate::{Kernel, ParameterKind};

/// The indices of the pointers that `f` never loads from its arguments. It must have no dead code.
pub fn unused_pointers(f: &Function, kernel: &Kernel) -> Vec<usize> {
    let offset_read = |value| match f.view(value) {
        (Op::Load(_), &[pointer]) => {
            let (root, offset) = f.pointer_root(pointer);
            offset.filter(|_| f.op(root) == Op::Input(Input::Arguments))
        }
        _ => None,
    };
    let read: HashSet<_> = Cfg::new(f)
        .instructions(f)
        .filter_map(offset_read)
        .collect();
    let parameters = kernel.parameters.iter().enumerate();
    let pointers = parameters.filter(|(_, parameter)| parameter.kind == ParameterKind::Pointer);
    let unused = pointers.filter(|(_, parameter)| !read.contains(&parameter.offset.into()));
    unused.map(|(index, _)| index).collect()
}
